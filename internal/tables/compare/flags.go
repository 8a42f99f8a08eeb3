package compare

import (
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/cli"
)

// Flags say what to compare, and how hard to work the servers.
type Flags struct {
	Columns          []string `narrows:"" short:"c" group:"What to compare:" placeholder:"COLUMN" help:"Sync only these columns, and the key."`
	IgnoreColumns    []string `short:"i" group:"What to compare:" placeholder:"COLUMN" help:"Neither compare nor copy these."`
	Comparison       []string `short:"C" group:"What to compare:" placeholder:"COLUMN" help:"Compare only these, and the key. The rest are still copied."`
	IgnoreComparison []string `short:"I" group:"What to compare:" placeholder:"COLUMN" help:"Copy these, but don't compare them."`
	Key              []string `group:"What to compare:" placeholder:"COLUMN" help:"The columns that identify a row (default: the primary key, or a unique NOT NULL index)."`
	Where            string   `narrows:"" group:"What to compare:" placeholder:"SQL" help:"Take only the rows that meet this condition, on both sides."`
	TargetWhere      string   `narrows:"" name:"target.where" group:"What to compare:" placeholder:"SQL" help:"The condition on the target, if another."`
	TargetTable      string   `narrows:"" name:"target.table" group:"What to compare:" placeholder:"DB.TABLE" help:"The table's name on the target, if another; DB.* for another database."`

	Jobs         cli.Count `short:"j" default:"4" group:"How hard:" placeholder:"JOBS" help:"Compare this many blocks at a time (default: ${default})."`
	BlockSize    cli.Count `short:"b" group:"How hard:" placeholder:"ROWS" help:"The most rows in a block (default: what a server hashes in half a second, up to 50,000)."`
	TransferSize cli.Count `short:"s" default:"8" group:"How hard:" placeholder:"ROWS" help:"Split a block into parts no smaller than this (default: ${default})."`
	Hash         Hash      `short:"H" default:"sha256" group:"How hard:" placeholder:"sha256|sha1|md5|crc32" help:"The checksum (default: ${default})."`
	MaxLoad      []Load    `group:"How hard:" placeholder:"Threads_running=N" help:"Pause while a status variable of either server is above N."`
}

// A Load is a ceiling for one of a server's status variables.
type Load struct {
	variable string
	most     float64
}

// UnmarshalText reads a flag's value.
func (l *Load) UnmarshalText(text []byte) error {
	variable, limit, _ := strings.Cut(string(text), "=")
	most, err := strconv.ParseUint(strings.TrimSpace(limit), 10, 64)
	if err != nil || variable == "" {
		return fmt.Errorf("want a status variable and its limit, as in Threads_running=25, got %q", text)
	}
	*l = Load{strings.TrimSpace(variable), float64(most)}
	if strings.EqualFold(l.variable, "Threads_running") && most == 0 {
		return fmt.Errorf("%s would wait for ever: the query that asks is a running thread", text)
	}
	return nil
}
