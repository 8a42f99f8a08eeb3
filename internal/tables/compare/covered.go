package compare

import (
	"fmt"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// covered says what the options have a scan compare. What only the servers can tell is left to coverage.
func (o Options) covered(sink *finder.Sink, tableCount int64) finder.Coverage {
	c := finder.Coverage{UnlessSeen: []string{"the schema"}}
	tables := report.Plural(tableCount, "table", "tables")
	switch {
	case tableCount == 0: // as under --state, when nothing has changed
		c.Note(true, "no rows")
	case sink.Wants(wire.Update):
		c.Note(true, fmt.Sprintf("the rows of %s by %s", tables, o.Hash))
	default:
		c.Note(true, "the keys of "+tables)
	}
	c.Note(o.Schema, "the schema")
	c.Omit(o.Where != "", "rows outside --where")
	c.Omit(o.TargetWhere != "", "the target's rows outside --target.where")
	for _, only := range [][]string{o.Columns.Synced, o.Columns.Compared} {
		c.Omit(len(only) > 0, "columns other than the key and "+strings.Join(only, " and "))
	}
	for _, names := range [][]string{o.Columns.Ignored, o.Columns.NotCompared} {
		for _, name := range names {
			c.Note(false, "column "+strings.TrimSpace(name))
		}
	}
	return c
}
