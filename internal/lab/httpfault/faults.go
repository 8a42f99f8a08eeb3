package httpfault

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

func failure(status int, reason string) Answer {
	quoted, _ := json.Marshal(reason) // a string always can be
	return Answer{Status: status, Body: fmt.Appendf(nil, `{"error":{"type":"proxy_exception","reason":%s},"status":%d}`, quoted, status)}
}

// Refuse answers with the status, and the cluster sees nothing.
func Refuse(status int) Fault {
	return func(Request, Handler) Answer { return failure(status, "refused by the proxy") }
}

// Lose lets the cluster do the work, and then answers with the status.
func Lose(status int) Fault {
	return func(r Request, pass Handler) Answer {
		pass(r)
		return failure(status, "the answer was lost")
	}
}

// Cut drops the connection in the midst of the answer.
func Cut(r Request, pass Handler) Answer {
	answer := pass(r)
	answer.Cut = true
	return answer
}

// Rewrite replaces each match in the answer, as Regexp.ReplaceAll does.
func Rewrite(pattern *regexp.Regexp, replacement string) Fault {
	return func(r Request, pass Handler) Answer {
		answer := pass(r)
		answer.Body = pattern.ReplaceAll(answer.Body, []byte(replacement))
		return answer
	}
}

// Limit answers 413 to a body of more than so many bytes.
func Limit(bytes int) Fault {
	return func(r Request, pass Handler) Answer {
		if len(r.Body) > bytes {
			return Answer{Status: http.StatusRequestEntityTooLarge}
		}
		return pass(r)
	}
}

// Demand answers 401 to a request without the header.
func Demand(name, value string) Fault {
	return func(r Request, pass Handler) Answer {
		if !slices.Contains(r.Header.Values(name), value) {
			return failure(http.StatusUnauthorized, "unable to authenticate")
		}
		return pass(r)
	}
}

// A Gate holds requests or answers back until it is opened, which is for good.
type Gate struct {
	Open   func()
	opened chan struct{}
	held   atomic.Bool
}

// NewGate returns a shut gate.
func NewGate() *Gate {
	opened := make(chan struct{})
	return &Gate{opened: opened, Open: sync.OnceFunc(func() { close(opened) })}
}

// Held reports whether anything has come to the gate.
func (g *Gate) Held() bool { return g.held.Load() }

func (g *Gate) wait(r Request) (opened bool) {
	g.held.Store(true)
	select {
	case <-g.opened:
		return true
	case <-r.Gone:
		return false
	}
}

// HoldRequest is a Fault. The cluster never sees a request whose client has left.
func (g *Gate) HoldRequest(r Request, pass Handler) Answer {
	if !g.wait(r) {
		return Answer{}
	}
	return pass(r)
}

// HoldAnswer is a Fault.
func (g *Gate) HoldAnswer(r Request, pass Handler) Answer {
	answer := pass(r)
	if !g.wait(r) {
		return Answer{}
	}
	return answer
}
