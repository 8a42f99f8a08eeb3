package compare

import (
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/wire"
)

var _ rowdiff.LineOutput = (*job)(nil)

// CreateTemplate implements rowdiff.LineOutput.
func (j *job) CreateTemplate(sample wire.Row) (wire.RowTemplate, bool) {
	return wire.NewRowTemplate(j.complete(sample)), j.sink.TakesLines() && j.sink.Wants(wire.Create)
}

// FoundCreates implements rowdiff.LineOutput. No create is deferred, since none can cascade.
func (j *job) FoundCreates(lines []byte, count int) error {
	return j.sink.FoundLines(&j.tally, wire.Create, lines, count)
}
