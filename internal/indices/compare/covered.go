package compare

import (
	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Cover has the summary say what the options have a scan compare or, in a dump, read.
// What only the clusters can tell is left to the caveats.
func (o Options) Cover(sink *finder.Sink, isDump bool) {
	sink.Covers(func(indexCount int64) finder.Coverage {
		var c finder.Coverage
		indices := report.Plural(indexCount, "index", "indices")
		switch {
		case indexCount == 0: // as under --state, when nothing has changed
			c.Note(true, "no documents")
		case isDump || sink.Wants(wire.Update):
			c.Note(true, "the _source of the documents of "+indices)
		default:
			c.Note(true, "the ids of the documents of "+indices)
		}
		if isDump && o.Definition && !o.Schema {
			c.Note(true, "mappings and settings")
		} else if o.Schema || !isDump {
			c.Note(o.Schema, "definitions (--schema)")
		}
		c.Omit(o.Query != "", "documents outside the query")
		c.Omit(len(o.IDs) > 0, "documents outside the list of ids")
		for _, field := range o.IgnoreFields {
			c.Omit(!isDump, "field "+field)
		}
		c.Omit(o.AllowPartialSource, "any fields that _source doesn't keep")
		c.Omit(o.NoRefresh, "writes since the last refresh")
		return c
	})
}
