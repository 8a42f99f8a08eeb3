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
	r := p.Target.round
	if err := r.findSources(ctx); err != nil {
		return nil, classify(err)
	}
	outcomes := make([]applier.Outcome, len(batch.Records))
	tasks, err := r.withoutExcluded(ctx, r.readBatch(batch, outcomes))
	if err != nil {
		return nil, classify(err)
	}
	var text []byte
	for _, task := range tasks {
		for _, path := range task.paths {
			text = append(text, wire.Escape(r.describe(task.record, path))...)
			text = append(text, '\n')
		}
	}
	_, err = p.Out.Write(text)
	return outcomes, classify(err)
}

// Settle implements applier.Target. Nothing has been changed, so it only starts a new round.
func (p Preview) Settle(context.Context) error {
	p.Target.round = p.Target.round.next()
	return nil
}

// describe says what a record would do to one of its paths.
func (r *round) describe(record wire.File, path string) string {
	to := r.options.Job.Target.Join(path)
	if record.Op == wire.Delete {
		return "delete " + to.String()
	}
	if r.isLoneFile() {
		to = r.options.Job.Target
	}
	return fmt.Sprintf("copy %s to %s", r.sources[record.From].operand.Base.Join(path), to)
}
