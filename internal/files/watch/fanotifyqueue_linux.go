package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/unix"
)

const (
	// maxBacklog is how many bytes of events may wait while the Watcher is busy: some 200,000 events.
	maxBacklog = 24 << 20
	// calmGathering is the break between readings while a trickle of events concerns only other trees.
	// The kernel's queue of 16,384 events lasts that long at 200,000 a second.
	calmGathering = 80 * time.Millisecond
	trickle       = 1000
)

// A fanotifyQueue empties the kernel's short queue at all times.
type fanotifyQueue struct {
	// stop is an eventfd that ends the pump.
	group, stop int
	pumping     sync.WaitGroup
	// calm says that no event has been about the roots lately.
	calm atomic.Bool

	mu                 sync.Mutex
	buffer, compressed []byte
	backlog            backlog
}

// A backlog is what has been read.
type backlog struct {
	// chunks hold whole events. They are compressed, since one event is much like the next.
	chunks [][]byte
	// size is that of the events themselves.
	size       int
	overflowed bool
	failure    error
}

func openFanotifyQueue(ready chan<- struct{}) (*fanotifyQueue, error) {
	const flags = unix.FAN_CLASS_NOTIF | unix.FAN_CLOEXEC | unix.FAN_NONBLOCK | unix.FAN_REPORT_DFID_NAME | unix.FAN_REPORT_FID
	group, err := unix.FanotifyInit(flags, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		_ = unix.Close(group)
		return nil, err
	}
	q := &fanotifyQueue{group: group, stop: stop, buffer: make([]byte, 64<<10)}
	q.pumping.Go(func() { q.pump(ready) })
	return q, nil
}

func (q *fanotifyQueue) close() {
	_, _ = unix.Write(q.stop, binary.NativeEndian.AppendUint64(nil, 1))
	q.pumping.Wait()
	_, _ = unix.Close(q.stop), unix.Close(q.group)
}

// pump doesn't use Go's poller, which would wake for each event of the file system, even while we gather them.
func (q *fanotifyQueue) pump(ready chan<- struct{}) {
	for {
		fds := []unix.PollFd{{Fd: int32(q.stop), Events: unix.POLLIN}, {Fd: int32(q.group), Events: unix.POLLIN}}
		_, _ = unix.Poll(fds, -1) // an interruption costs one idle reading
		if fds[0].Revents != 0 {
			return
		}
		events := q.fill()
		signal(ready)
		if events < trickle && q.calm.Load() {
			time.Sleep(calmGathering)
		} else {
			time.Sleep(gathering)
		}
	}
}

// fill reads all the events that are queued by now, and ends even if more keep coming. It returns how many there were.
func (q *fanotifyQueue) fill() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	// FIONREAD, which Go knows as TIOCINQ, counts only the fixed part of each event.
	queued, err := unix.IoctlGetUint32(q.group, unix.TIOCINQ)
	events := int(queued / unix.FAN_EVENT_METADATA_LEN)
	for left := events; left > 0 && err == nil; {
		var size int
		size, err = unix.Read(q.group, q.buffer)
		chunk := q.buffer[:max(size, 0)]
		for rest := chunk; len(rest) > 0; left-- {
			rest = rest[binary.NativeEndian.Uint32(rest):]
		}
		if q.backlog.size >= maxBacklog {
			q.backlog.overflowed = true
			continue
		}
		q.compressed = s2.Encode(q.compressed[:cap(q.compressed)], chunk)
		q.backlog.chunks = append(q.backlog.chunks, bytes.Clone(q.compressed))
		q.backlog.size += len(chunk)
	}
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		q.backlog.failure = fmt.Errorf("fanotify: %w", err)
	}
	return events
}

func (q *fanotifyQueue) take() backlog {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := q.backlog
	q.backlog = backlog{}
	return taken
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
