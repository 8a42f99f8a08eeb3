package compare

import "sync"

// A taskPool runs tasks that add further tasks. The newest goes first, so a
// walk goes deep before it goes wide, and holds little.
type taskPool struct {
	mu      sync.Mutex
	changed sync.Cond
	queued  []func()
	running int
	// threads has a place for each task that may work at a time. It is nil if
	// no task ever waits, since the number of goroutines is then the limit.
	threads chan struct{}
}

func newTaskPool() *taskPool {
	p := &taskPool{}
	p.changed.L = &p.mu
	return p
}

func (p *taskPool) push(task func()) {
	p.mu.Lock()
	p.queued = append(p.queued, task)
	p.mu.Unlock()
	p.changed.Signal()
}

// run returns when no task is left. So many workers may be busy at a time, and
// up to maxWaiting more tasks may be in whileWaiting.
func (p *taskPool) run(workers, maxWaiting int) {
	if maxWaiting > 0 {
		p.threads = make(chan struct{}, workers)
	}
	var group sync.WaitGroup
	for range workers + maxWaiting {
		group.Go(p.work)
	}
	group.Wait()
}

// whileWaiting lets another task work in place of the calling one, until wait returns.
func (p *taskPool) whileWaiting(wait func()) {
	p.freeThread()
	wait()
	p.takeThread()
}

func (p *taskPool) takeThread() {
	if p.threads != nil {
		p.threads <- struct{}{}
	}
}

func (p *taskPool) freeThread() {
	if p.threads != nil {
		<-p.threads
	}
}

func (p *taskPool) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A task that is running may still queue more.
	for len(p.queued) > 0 || p.running > 0 {
		if len(p.queued) == 0 {
			p.changed.Wait()
			continue
		}
		task := p.popNewest()
		p.running++
		p.mu.Unlock()

		p.takeThread()
		task()
		p.freeThread()

		p.mu.Lock()
		p.running--
	}
	p.changed.Broadcast()
}

func (p *taskPool) popNewest() func() {
	last := len(p.queued) - 1
	task := p.queued[last]
	p.queued[last] = nil // so that what it refers to can be freed
	p.queued = p.queued[:last]
	return task
}
