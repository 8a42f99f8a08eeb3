package disk

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/files"
)

const (
	// So many entries in a row that each take slowEntry show storage that makes
	// its callers wait. Fewer may be the doing of a busy processor.
	slowStreak = 3
	slowEntry  = 700 * time.Microsecond
	// After so many quick entries in a row, a worker beyond the cores only adds to the contention.
	quickStreak = 16
	// Slow storage gets up to workersPerCall for one request, and maxWorkers for all together.
	workersPerCall = 64
	maxWorkers     = 256
	// More than maxLargeFiles at a time would only make a disk seek.
	maxLargeFiles = 8
	// maxRanges bounds the memory for ranges that are being hashed or written, however many have been asked for.
	maxRanges = 8
)

// A pool spreads entries over workers: one for each core while the storage is
// quick, and many once it has proved slow. Creates in one directory contend for
// its lock, so two workers share a directory only when no other is left.
type pool struct {
	running atomic.Int32
	// large has a place for each large file that may be read at a time.
	large chan struct{}
	// ranges has one for each range.
	ranges chan struct{}
}

func newPool() *pool {
	return &pool{large: make(chan struct{}, maxLargeFiles), ranges: make(chan struct{}, maxRanges)}
}

// awaitRange waits until one more range may be worked on.
func (p *pool) awaitRange() (done func()) {
	p.ranges <- struct{}{}
	return func() { <-p.ranges }
}

// awaitLarge waits until one more large file may be read.
func (p *pool) awaitLarge() (done func()) {
	p.large <- struct{}{}
	return func() { <-p.large }
}

// A worker handles entries one after another, by their index.
type worker struct {
	do    func(i int)
	close func()
}

// A shift is one call of pool.run.
type shift struct {
	ctx   context.Context //nolint:containedctx // it lasts for that call
	pool  *pool
	cores int
	start func(addWorker func()) worker
	group sync.WaitGroup

	mu      sync.Mutex
	dirs    []*dirQueue
	next    int // of dirs, the one that the next idle worker takes
	waiting int // entries that no worker has taken
	workers int
}

// A dirQueue is the entries of one directory that no worker has taken.
type dirQueue struct {
	indexes []int
}

// run has workers handle each path. start makes one; that calls addWorker
// before an entry that will keep it for long. Only the end of ctx is an error.
func (p *pool) run(ctx context.Context, paths []string, start func(addWorker func()) worker) error {
	s := &shift{ctx: ctx, pool: p, cores: runtime.GOMAXPROCS(0), start: start, waiting: len(paths), workers: 1}
	byDir := map[string]*dirQueue{}
	for i, path := range paths {
		dir := files.Parent(path)
		if byDir[dir] == nil {
			byDir[dir] = &dirQueue{}
			s.dirs = append(s.dirs, byDir[dir])
		}
		byDir[dir].indexes = append(byDir[dir].indexes, i)
	}
	idleCores := s.cores - int(p.running.Add(1))
	s.addWorkers(min(idleCores, len(s.dirs)-1))
	s.work()
	s.group.Wait()
	return context.Cause(ctx)
}

func (s *shift) addWorkers(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range min(n, s.waiting, workersPerCall-s.workers, maxWorkers-int(s.pool.running.Load())) {
		s.workers++
		s.pool.running.Add(1)
		s.group.Go(s.work)
	}
}

func (s *shift) work() {
	w := s.start(func() { s.addWorkers(1) })
	defer w.close()
	queue := &dirQueue{}
	var slow, quick int // entries in a row
	for s.ctx.Err() == nil {
		var i int
		queue, i = s.take(queue)
		if queue == nil {
			break
		}
		began := time.Now()
		w.do(i)
		if time.Since(began) > slowEntry {
			slow, quick = slow+1, 0
		} else {
			slow, quick = 0, quick+1
		}
		if slow >= slowStreak {
			s.addWorkers(workersPerCall / 2)
		}
		if quick >= quickStreak && s.isCrowded() {
			if left := s.leave(); left {
				return
			}
		}
	}
	s.pool.running.Add(-1)
}

func (s *shift) isCrowded() bool { return int(s.pool.running.Load()) > s.cores }

// leave counts a worker out, unless it is the last.
func (s *shift) leave() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workers == 1 {
		return false
	}
	s.workers--
	s.pool.running.Add(-1)
	return true
}

// take returns the next entry of a queue, or else of another. The queue is nil when all are empty.
func (s *shift) take(queue *dirQueue) (from *dirQueue, index int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == 0 {
		return nil, 0
	}
	for len(queue.indexes) == 0 {
		queue = s.dirs[s.next]
		s.next = (s.next + 1) % len(s.dirs)
	}
	index, queue.indexes = queue.indexes[0], queue.indexes[1:]
	s.waiting--
	return queue, index
}

// each is run for work that needs only a cursor.
func (p *pool) each(ctx context.Context, paths []string, open func() *cursor, do func(c *cursor, i int)) error {
	return p.run(ctx, paths, func(func()) worker {
		c := open()
		return worker{do: func(i int) { do(c, i) }, close: c.close}
	})
}
