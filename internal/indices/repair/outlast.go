package repair

import (
	"context"
	"errors"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
)

// Outlast implements applier.Outlaster. After a wait in vain, more tries would only prolong --timeout.
func (t *Target) Outlast(ctx context.Context, try func() error) error {
	err := t.cluster.Outlast(ctx, try)
	if errors.Is(err, indices.ErrGaveUp) {
		return applier.Permanent(err)
	}
	return err
}
