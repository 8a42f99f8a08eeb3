//go:build linux

package faults

import (
	"bytes"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
)

// A tap copies a stream, keeps it, and can hold it or cut it inside a record.
type tap struct {
	in, out *os.File
	// passed may be read once the pipeline has stopped.
	passed bytes.Buffer

	count   atomic.Int64
	holdAt  atomic.Int64 // 0 for never
	held    atomic.Bool
	verdict chan bool // whether a held stream goes on
}

func newTap() *tap { return &tap{verdict: make(chan bool, 1)} }

// holdAfter lets at least so many more bytes pass, and holds the rest until decide.
func (p *tap) holdAfter(bytes int64) { p.holdAt.Store(p.count.Load() + bytes) }

// decide lets a held stream go on, or cuts it.
func (p *tap) decide(goesOn bool) {
	p.held.Store(false)
	p.verdict <- goesOn
}

// run closes both pipes after a failure, as the death of a stage would.
func (p *tap) run(ended func() bool) {
	defer p.in.Close()
	defer p.out.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := p.in.Read(buffer)
		if err != nil {
			return
		}
		chunk := buffer[:n]
		if at, found := p.placeToHold(chunk); found {
			if !p.pass(chunk[:at]) || !p.hold(ended) {
				return
			}
			chunk = chunk[at:]
		}
		if !p.pass(chunk) {
			return
		}
	}
}

func (p *tap) placeToHold(chunk []byte) (at int, found bool) {
	holdAt := p.holdAt.Load()
	if holdAt == 0 {
		return 0, false
	}
	for at = int(max(holdAt-p.count.Load(), 1)); at < len(chunk); at++ {
		// Between two lines, nothing can tell a cut from the end.
		if last := chunk[at-1]; last != '}' && last != '\n' {
			return at, true
		}
	}
	return 0, false
}

func (p *tap) pass(chunk []byte) bool {
	n, err := p.out.Write(chunk)
	p.passed.Write(chunk[:n])
	p.count.Add(int64(n))
	return err == nil
}

// hold reports whether the stream goes on.
func (p *tap) hold(ended func() bool) bool {
	p.holdAt.Store(0)
	// A stage that has read is past its start, and so catches signals.
	harness.Await(harness.Hung, func() bool { n, _ := unix.IoctlGetInt(int(p.out.Fd()), unix.TIOCINQ); return n == 0 || ended() })
	p.held.Store(true)
	harness.Await(2*harness.Hung, func() bool { return len(p.verdict) > 0 || ended() })
	return len(p.verdict) > 0 && <-p.verdict
}
