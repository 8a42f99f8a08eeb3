package rsynccopier

import (
	"context"
	"sync"

	"syncpipe/internal/files/repair"
)

// early is the work that is done while the finder has yet to print anything.
type early struct {
	cancel  context.CancelFunc // nil unless it was started
	running sync.WaitGroup

	mu       sync.Mutex
	operands map[int]repair.Operand
}

// StartEarly logs in to a remote side, and looks at remote sources, without waiting
// for a record. Whatever fails here is tried again, and reported, when it is needed.
func (c *Copier) StartEarly(ctx context.Context) {
	ctx, c.early.cancel = context.WithCancel(ctx)
	c.early.operands = map[int]repair.Operand{}
	c.early.running.Go(func() {
		c.client.LogInEarly(ctx, c.job.Target)
		for from, source := range c.job.Sources {
			// What a wildcard matches may change before the finder has looked.
			if !c.client.LogInEarly(ctx, source.Place) || source.Wildcard {
				continue
			}
			if operand, err := c.lookAtOperand(ctx, from); err == nil {
				c.early.operands[from] = operand
			}
		}
	})
}

// takeOperand returns what was seen of a source. It does so once, since each round must look again.
func (e *early) takeOperand(from int) (repair.Operand, bool) {
	e.running.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	operand, found := e.operands[from]
	delete(e.operands, from)
	return operand, found
}

func (e *early) stop() {
	if e.cancel != nil {
		e.cancel()
	}
	e.running.Wait()
}
