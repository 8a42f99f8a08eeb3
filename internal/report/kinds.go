package report

import (
	"fmt"
	"log/slog"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/wire"
)

// Definitions are the records among Counts that stand for no row or document: people want those counted apart.
type Definitions struct {
	Tables, Indices int64
	// Objects has a number for each of wire.Ops.
	Objects [len(wire.Ops)]int64
}

// phrases spells counts with a format for each of wire.Ops, as "2 tables and 30 rows created", "0 updated".
func (c Counts) phrases(formats ...string) []string {
	var phrases, objects []string
	for i, all := range []int64{c.Create, c.Update, c.Delete} {
		items := all - c.Definitions.Objects[i]
		number := humanize.Comma(items)
		if tables := c.Definitions.Tables; wire.Ops[i] == wire.Create && tables > 0 {
			number = Plural(tables, "table", "tables") + andAny(items-tables, "row", "rows")
		}
		if indices := c.Definitions.Indices; wire.Ops[i] == wire.Create && indices > 0 {
			number = Plural(indices, "index", "indices") + andAny(items-indices, "document", "documents")
		}
		phrases = append(phrases, fmt.Sprintf(formats[i], number))
		if n := c.Definitions.Objects[i]; n > 0 {
			objects = append(objects, fmt.Sprintf(formats[i], Plural(n, "object", "objects")))
		}
	}
	return append(phrases, objects...)
}

func andAny(n int64, one, many string) string {
	if n == 0 {
		return ""
	}
	return " and " + Plural(n, one, many)
}

func (d Definitions) attrs() []slog.Attr {
	var attrs []slog.Attr
	if d.Tables > 0 {
		attrs = append(attrs, slog.Int64("create_tables", d.Tables))
	}
	if d.Indices > 0 {
		attrs = append(attrs, slog.Int64("create_indices", d.Indices))
	}
	for i, n := range d.Objects {
		if n > 0 {
			attrs = append(attrs, slog.Int64(string(wire.Ops[i])+"_objects", n))
		}
	}
	return attrs
}
