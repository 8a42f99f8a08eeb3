package proxy

import (
	"sync"

	"github.com/Shopify/toxiproxy/v2/toxics"
)

func init() { toxics.Register("gate", new(gate)) }

// A fault is what a gate does once its allowance is spent.
type fault int

const (
	pass fault = iota
	stall
	dropOne
	dropAll
)

// A gate is a toxic that counts bytes over all connections, so that a fault
// strikes at a point of the client's work and not of the clock. toxiproxy's
// own toxics count for each connection, and its stall loses data.
type gate struct {
	mu          sync.Mutex
	sent, limit int64
	fault       fault
	changed     chan struct{} // not nil while a connection waits for set
}

func (g *gate) set(f fault, after int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fault, g.limit = f, g.sent+after
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

func (g *gate) count() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.sent
}

func (g *gate) holding() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.changed != nil
}

// admit waits out a stall, and reports whether the connection lives on.
func (g *gate) admit(bytes int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.fault != pass && g.sent+int64(bytes) > g.limit {
		g.limit = g.sent // a smaller chunk must not slip through
		if g.fault != stall {
			if g.fault == dropOne {
				g.fault = pass
			}
			return false
		}
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		changed := g.changed
		g.mu.Unlock()
		<-changed
		g.mu.Lock()
	}
	g.sent += int64(bytes)
	return true
}

// Pipe implements toxics.Toxic.
func (g *gate) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil || !g.admit(len(chunk.Data)) {
				stub.Close()
				return
			}
			stub.Output <- chunk
		}
	}
}
