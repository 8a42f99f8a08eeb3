// Package httpfault is an HTTP proxy that stands before a cluster, logs what
// passes, and injects faults into chosen requests.
package httpfault

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"syncpipe/internal/lab"
)

// Options are fixed for a proxy's life.
type Options struct {
	// Certificates is a folder filled by lab.WriteCertificates. With it the proxy
	// speaks TLS, and with Mutual it demands a certificate of the client.
	Certificates string
	Mutual       bool
	// Prefix is the path under which the cluster is shown, as "/search".
	Prefix string
}

// A Rule says which requests meet a fault.
type Rule struct {
	// Pattern is matched against Request.String. Nil matches all.
	Pattern *regexp.Regexp
	// First and Last count the matches from 1. A Last of 0 sets no end.
	First, Last int
	Fault       Fault

	matched int
}

// A Proxy listens on a free port of lab.Loopback.
type Proxy struct {
	URL string // without a trailing slash

	upstream, addr string
	claim          io.Closer // keeps the port from others while the proxy is down
	prefix         string
	tls            *tls.Config
	transport      http.Transport
	server         *http.Server
	serving        sync.WaitGroup

	mu      sync.Mutex
	rules   []*Rule
	log     []string
	scrolls scrolls
}

// Start starts a proxy for the cluster at the URL, which may hold an account.
func Start(upstream string, options Options) (*Proxy, error) {
	p := &Proxy{upstream: upstream, prefix: options.Prefix}
	p.transport.DisableCompression = true
	scheme := "http"
	if dir := options.Certificates; dir != "" {
		certificate, certificateErr := tls.LoadX509KeyPair(filepath.Join(dir, "server.pem"), filepath.Join(dir, "server-key.pem"))
		authority, authorityErr := os.ReadFile(filepath.Join(dir, "ca.pem"))
		if err := cmp.Or(certificateErr, authorityErr); err != nil {
			return nil, err
		}
		scheme, p.tls = "https", &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: x509.NewCertPool()}
		if p.tls.ClientCAs.AppendCertsFromPEM(authority); options.Mutual {
			p.tls.ClientAuth = tls.RequireAndVerifyClientCert
		}
	}
	_, claim, err := lab.ClaimPort(context.Background(), func(addr string) error {
		p.addr = addr
		return p.Up()
	})
	if err != nil {
		return nil, err
	}
	p.claim, p.URL = claim, scheme+"://"+p.addr+p.prefix
	return p, nil
}

// Up listens again after Close, on the same port.
func (p *Proxy) Up() error {
	if p.server != nil {
		return errors.New("the proxy is up")
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", p.addr)
	if err != nil {
		return err
	}
	if p.tls != nil {
		listener = tls.NewListener(listener, p.tls)
	}
	server := &http.Server{Handler: http.StripPrefix(p.prefix, http.HandlerFunc(p.serve)), ErrorLog: log.New(io.Discard, "", 0)}
	p.server = server
	p.serving.Go(func() { _ = server.Serve(listener) }) // it ends with Close
	return nil
}

// Close drops every connection and refuses new ones.
func (p *Proxy) Close() {
	if p.server != nil {
		_ = p.server.Close() // the listener is gone either way
	}
	p.server = nil
	p.serving.Wait()
	p.transport.CloseIdleConnections()
}

// Add puts a rule behind the others: its fault is nearer to the cluster.
func (p *Proxy) Add(rule Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, &rule)
}

// Heal removes every rule.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = nil
}

// Log returns a line for each request that was answered since the last call:
// the status that the client got, or 0 for none, and Request.String.
func (p *Proxy) Log() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := p.log
	p.log = nil
	return lines
}

// handlerFor wraps the cluster in the faults that are due.
func (p *Proxy) handlerFor(line string) Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	handler := Handler(p.forward)
	for _, rule := range slices.Backward(p.rules) {
		if rule.Pattern != nil && !rule.Pattern.MatchString(line) {
			continue
		}
		if rule.matched++; rule.matched >= rule.First && (rule.Last == 0 || rule.matched <= rule.Last) {
			pass := handler
			handler = func(r Request) Answer { return rule.Fault(r, pass) }
		}
	}
	return handler
}
