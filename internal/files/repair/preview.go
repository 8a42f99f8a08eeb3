package repair

import (
	"context"
	"fmt"
	"io"

	"syncpipe/internal/applier"
	"syncpipe/internal/wire"
)

// A Preview prints what a Target would do.
type Preview struct {
	Target *Target
	Out    io.Writer
}

// Apply implements applier.Target.
func (p Preview) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	t := p.Target
	if err := t.findSources(ctx); err != nil {
		return nil, classify(err)
	}
	outcomes := make([]applier.Outcome, len(batch.Records))
	var text []byte
	for _, task := range t.tasks(batch, outcomes) {
		for _, path := range task.paths {
			to := t.Job.Target.Join(path)
			if t.loneFile() {
				to = t.Job.Target
			}
			line := fmt.Sprintf("copy %s to %s", t.sources[task.From].Base.Join(path), to)
			if task.Op == wire.Delete {
				line = "delete " + t.Job.Target.Join(path).String()
			}
			text = append(append(text, wire.Escape(line)...), '\n')
		}
	}
	_, err := p.Out.Write(text)
	return outcomes, classify(err)
}

// Settle implements applier.Target.
func (Preview) Settle(context.Context) error { return nil }
