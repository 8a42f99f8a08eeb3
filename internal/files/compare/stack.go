package compare

import "sync"

// A stack runs tasks that add further tasks. The newest goes first, so a walk
// goes deep before it goes wide, and holds little.
type stack struct {
	mu      sync.Mutex
	changed sync.Cond
	tasks   []func()
	running int
	// threads, unless nil, has a place for each task that isn't aside.
	threads chan struct{}
}

func newStack() *stack {
	s := &stack{}
	s.changed.L = &s.mu
	return s
}

func (s *stack) push(task func()) {
	s.mu.Lock()
	s.tasks = append(s.tasks, task)
	s.mu.Unlock()
	s.changed.Signal()
}

// run returns when no task is left. Beside the workers, so many tasks may be aside.
func (s *stack) run(workers, aside int) {
	if aside > 0 {
		s.threads = make(chan struct{}, workers)
	}
	var group sync.WaitGroup
	for range workers + aside {
		group.Go(s.work)
	}
	group.Wait()
}

// aside lets another task work while the calling one waits.
func (s *stack) aside(wait func()) {
	if s.threads != nil {
		<-s.threads
		defer func() { s.threads <- struct{}{} }()
	}
	wait()
}

func (s *stack) work() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.tasks) > 0 || s.running > 0 {
		if len(s.tasks) == 0 {
			s.changed.Wait()
			continue
		}
		last := len(s.tasks) - 1
		task := s.tasks[last]
		s.tasks[last], s.tasks = nil, s.tasks[:last]
		s.running++
		s.mu.Unlock()
		if s.threads == nil {
			task()
		} else {
			s.threads <- struct{}{}
			task()
			<-s.threads
		}
		s.mu.Lock()
		s.running--
	}
	s.changed.Broadcast()
}
