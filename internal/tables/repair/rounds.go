package repair

import (
	"context"
	"errors"
	"sync"
)

// A roundStart marks the time between the end of one round and the first batch of the next.
type roundStart struct {
	mu      sync.Mutex
	pending bool
}

// Settle implements applier.Target. What the round's records have claimed, and which of them
// have failed, says nothing of the next round: a finder repeats what is still to be done.
func (t *Target) Settle(ctx context.Context) error {
	t.nextRound.mu.Lock()
	defer t.nextRound.mu.Unlock()
	t.nextRound.pending = true
	if t.cascades != nil {
		t.cascades.claims.forget()
		t.cascades.failedUpdates.forget()
	}
	return errors.Join(t.indexes.settle(ctx), forApplier(t.store.Settle()))
}

// beginRound has the schemas and the account's privileges read again, unless they
// can't have changed. Rounds may come twenty a second, which is too often to read them for each.
func (t *Target) beginRound(ctx context.Context) {
	t.nextRound.mu.Lock()
	defer t.nextRound.mu.Unlock()
	if t.nextRound.pending && t.store.Redefined(ctx) {
		t.catalogs.Expire()
		t.hidden.forget()
	}
	t.nextRound.pending = false
}
