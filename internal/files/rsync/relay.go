package rsync

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// keepAliveSize is that of the empty message with which a waiting rsync fills a lull.
const keepAliveSize = 4

// A relay carries one run's connection to a daemon, as its RSYNC_PROXY, and so
// sees it fall silent.
type relay struct {
	listener net.Listener
	secret   string // keeps the machine's other users out
	timeout  time.Duration
	// mayIdle is for a run that may rightly be silent once the daemon has
	// greeted. TCP's probes still notice a dead host or route.
	mayIdle bool
	fail    context.CancelCauseFunc

	signs   atomic.Int64 // counts signs of life; only its change matters
	paused  atomic.Bool
	greeted atomic.Bool
	stop    context.CancelFunc
	running sync.WaitGroup
}

// startRelay calls fail if the daemon can't be reached or goes silent.
func startRelay(ctx context.Context, timeout time.Duration, mayIdle bool, fail context.CancelCauseFunc) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, secret: "rsync:" + rand.Text(), timeout: timeout, mayIdle: mayIdle, fail: fail}
	ctx, r.stop = context.WithCancel(ctx)
	r.running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = near.Close() })
			r.running.Go(func() { r.serve(ctx, near.(*net.TCPConn)) }) //nolint:forcetypeassert // it is a TCP listener
		}
	})
	return r, nil
}

func (r *relay) variable() string {
	return "RSYNC_PROXY=" + r.secret + "@" + r.listener.Addr().String()
}

func (r *relay) close() {
	r.stop()
	_ = r.listener.Close()
	r.running.Wait()
}

// pausedDuring wraps a callback, so that the time spent in it doesn't count as the daemon's silence.
func (r *relay) pausedDuring(each func(Item) error) func(Item) error {
	return func(item Item) error {
		r.paused.Store(true)
		defer r.paused.Store(false)
		defer r.signs.Add(1)
		return each(item)
	}
}

func (r *relay) serve(ctx context.Context, near *net.TCPConn) {
	defer near.Close()
	request, err := http.ReadRequest(bufio.NewReader(near)) // rsync sends no more until it is answered
	if err != nil || request.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(r.secret)) {
		return
	}
	probe := max(r.timeout/4, time.Second)
	dialer := net.Dialer{Timeout: r.timeout, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: probe, Interval: probe, Count: 3}}
	far, err := dialer.DialContext(ctx, "tcp", request.Host)
	if err != nil {
		r.fail(lostDaemon(err.Error()))
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	r.running.Go(func() { r.watch(ctx, request.Host) })
	// Of a failure on either connection, rsync learns by the end of its input.
	_, _ = io.WriteString(near, "HTTP/1.0 200 OK\r\n\r\n")
	r.running.Go(func() {
		_, _ = io.Copy(near, observedReader{far, func(int) { r.signs.Add(1); r.greeted.Store(true) }})
		_ = near.CloseWrite()
	})
	_, _ = io.Copy(far, observedReader{near, func(n int) {
		if n > keepAliveSize {
			r.signs.Add(1)
		}
	}})
	// A daemon that has hung up may have said why, which rsync must still get.
	_, _ = io.Copy(io.Discard, near)
}

// watch fails the run once it has checked for a whole timeout, and seen no sign of life.
func (r *relay) watch(ctx context.Context, daemon string) {
	const checksPerTimeout = 8
	var lastSigns int64
	for quietChecks := 0; quietChecks < checksPerTimeout; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.timeout / checksPerTimeout):
		}
		signs := r.signs.Load()
		mayBeSilent := r.paused.Load() || r.mayIdle && r.greeted.Load()
		if signs != lastSigns || mayBeSilent {
			lastSigns, quietChecks = signs, 0
		} else {
			quietChecks++
		}
	}
	r.fail(lostDaemon(fmt.Sprintf("%s was silent for longer than --timeout", daemon)))
}

func lostDaemon(why string) error {
	return &ExitError{program: "rsync", state: "no daemon", Code: exitSocket, Problems: []Message{Message(why)}}
}

// An observedReader is a reader that tells of each read that brings something.
type observedReader struct {
	from io.Reader
	note func(bytes int)
}

func (n observedReader) Read(p []byte) (int, error) {
	count, err := n.from.Read(p)
	if count > 0 {
		n.note(count)
	}
	return count, err
}
