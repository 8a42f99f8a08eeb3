package proxy

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"syncpipe/internal/lab"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startEcho returns a proxy in front of a server that repeats what it is told.
func startEcho(t *testing.T) *Proxy {
	listener, err := net.Listen("tcp", net.JoinHostPort(lab.Loopback, "0"))
	check(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn) // the tests break connections
			})
		}
	})
	p, err := Start(listener.Addr().String())
	check(t, err)
	t.Cleanup(func() {
		p.Close()
		check(t, listener.Close())
		serving.Wait()
	})
	return p
}

// echoes reports whether four bytes come back over a new connection.
func echoes(p *Proxy) bool {
	conn, err := net.Dial("tcp", p.Addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, "ping"); err != nil {
		return false
	}
	answer, _ := io.ReadAll(io.LimitReader(conn, 4))
	return string(answer) == "ping"
}

func expectEchoes(t *testing.T, p *Proxy, want ...bool) {
	t.Helper()
	for i := range want {
		if got := echoes(p); got != want[i] {
			t.Fatalf("connection %d: answered is %v, want %v", i+1, got, want[i])
		}
	}
}

func TestFaultsCountBytesOverAllConnections(t *testing.T) {
	p := startEcho(t)
	p.ResetAfter(8)
	expectEchoes(t, p, true, true, false, true)
	p.LoseAfter(4)
	expectEchoes(t, p, true, false, false)
	if p.Sent() != 16 {
		t.Errorf("counted %d bytes, want 16", p.Sent())
	}
}

func TestStallLosesNothing(t *testing.T) {
	p := startEcho(t)
	p.StallAfter(0)
	answered := make(chan bool)
	go func() { answered <- echoes(p) }()
	for !p.Stalled() {
		time.Sleep(time.Millisecond)
	}
	if p.Sent() != 0 {
		t.Errorf("%d bytes passed the stall", p.Sent())
	}
	check(t, p.Heal(t.Context()))
	if !<-answered {
		t.Error("the answer was lost")
	}
}

func TestHealReopensTheSameAddress(t *testing.T) {
	p := startEcho(t)
	check(t, p.Latency(time.Hour))
	check(t, p.Bandwidth(1))
	p.Close()
	expectEchoes(t, p, false)
	check(t, p.Heal(t.Context()))
	expectEchoes(t, p, true)
	check(t, p.Reset())
	expectEchoes(t, p, true)
}

// Among 500 ports that the system chose, some would be the same.
func TestAProxyThatIsDownKeepsItsPort(t *testing.T) {
	down := map[string]*Proxy{}
	for range 500 {
		p, err := Start("127.0.0.1:1")
		check(t, err)
		p.Close()
		if down[p.Addr] != nil {
			t.Fatalf("%s was given out twice", p.Addr)
		}
		down[p.Addr] = p
	}
}
