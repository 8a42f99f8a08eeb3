package mysqlflags

import (
	"fmt"
	"slices"
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare"
)

// Compare has tblhash's flags that say what to compare, and how hard to work the servers.
type Compare struct {
	Exclude          []string `narrows:"" group:"What to compare:" placeholder:"PATTERN" help:"Leave out these tables: table or db.table, with * and ? as wildcards."`
	Columns          []string `narrows:"" short:"c" group:"What to compare:" placeholder:"COLUMN" help:"Sync only these columns, and the key. Here and in -i, -C and -I, table.column is for one table."`
	IgnoreColumns    []string `short:"i" group:"What to compare:" placeholder:"COLUMN" help:"Neither compare nor copy these."`
	Comparison       []string `short:"C" group:"What to compare:" placeholder:"COLUMN" help:"Compare only these, and the key. The rest are still copied."`
	IgnoreComparison []string `short:"I" group:"What to compare:" placeholder:"COLUMN" help:"Copy these, but don't compare them."`
	Key              []string `group:"What to compare:" placeholder:"COLUMN" help:"The columns that identify a row (default: the primary key, or a unique NOT NULL index)."`
	Where            string   `narrows:"" group:"What to compare:" placeholder:"SQL" help:"Take only the rows that meet this condition, on both sides."`
	TargetWhere      string   `narrows:"" name:"target.where" group:"What to compare:" placeholder:"SQL" help:"The condition on the target, if another."`
	TargetTable      string   `narrows:"" name:"target.table" group:"What to compare:" placeholder:"DB.TABLE" help:"The table's name on the target, if another; DB.* for another database."`
	Schema           bool     `group:"What to compare:" help:"Also compare definitions: columns, indexes, counters, views, routines, triggers and so on."`

	Jobs         cli.Count      `short:"j" default:"4" group:"How hard:" placeholder:"JOBS" help:"Compare this many blocks at a time (default: ${default})."`
	BlockSize    cli.Count      `short:"b" group:"How hard:" placeholder:"ROWS" help:"The most rows in a block (default: what a server hashes in half a second, up to 50,000)."`
	TransferSize cli.Count      `short:"s" default:"8" group:"How hard:" placeholder:"ROWS" help:"Split a block into parts no smaller than this (default: ${default})."`
	Hash         tables.Hash    `short:"H" default:"sha256" group:"How hard:" placeholder:"sha256|sha1|md5|crc32" help:"The checksum (default: ${default})."`
	MaxLoad      []compare.Load `group:"How hard:" placeholder:"Threads_running=N" help:"Pause while a status variable of either server is above N."`
	MaxLag       cli.Duration   `group:"How hard:" placeholder:"TIME" help:"Pause while either server is a replica that lags by more than this."`
}

// Options returns what a scan of these tables is to do.
func (c Compare) Options(operands []string) compare.Options {
	return compare.Options{
		Tables:      operands,
		Excluded:    c.Exclude,
		TargetTable: c.TargetTable,
		Where:       c.Where,
		TargetWhere: c.TargetWhere,
		Columns: compare.ColumnOptions{
			Key:         c.Key,
			Synced:      c.Columns,
			Ignored:     c.IgnoreColumns,
			Compared:    c.Comparison,
			NotCompared: c.IgnoreComparison,
		},
		Schema:       c.Schema,
		Jobs:         int(c.Jobs),
		BlockSize:    int(c.BlockSize),
		TransferSize: int(c.TransferSize),
		Hash:         c.Hash,
		MaxLoad:      c.MaxLoad,
		MaxLag:       time.Duration(c.MaxLag),
	}
}

// Selection spells the flags that say what is compared, each after a space.
func (c Compare) Selection() string {
	var text string
	add := func(flag string, values ...string) {
		if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			text += fmt.Sprintf(" --%s %q", flag, values)
		}
	}
	add("exclude", c.Exclude...)
	add("columns", c.Columns...)
	add("ignore-columns", c.IgnoreColumns...)
	add("comparison", c.Comparison...)
	add("ignore-comparison", c.IgnoreComparison...)
	add("key", c.Key...)
	add("where", c.Where)
	add("target.where", c.TargetWhere)
	add("target.table", c.TargetTable)
	if c.Schema {
		text += " --schema"
	}
	return text
}
