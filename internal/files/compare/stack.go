package compare

import "sync"

// A stack runs tasks that add further tasks. The newest goes first, so a walk
// goes deep before it goes wide, and holds little.
type stack struct {
	mu      sync.Mutex
	changed sync.Cond
	tasks   []func()
	running int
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

// run returns when no task is left.
func (s *stack) run(workers int) {
	var group sync.WaitGroup
	for range workers {
		group.Go(s.work)
	}
	group.Wait()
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
		task()
		s.mu.Lock()
		s.running--
	}
	s.changed.Broadcast()
}
