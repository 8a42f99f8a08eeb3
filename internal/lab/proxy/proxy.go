// Package proxy stands between a client and a server, counts what the server
// sends, and makes the network fail on demand.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"syncpipe/internal/lab"
)

// A Proxy forwards TCP connections. Its faults act on what the server sends.
type Proxy struct {
	Addr string

	claim  io.Closer // keeps the port from others while the proxy is down
	inner  *toxiproxy.Proxy
	gate   *gate
	faults []string // the toxics that Heal removes
}

// Start listens on a free port of lab.Loopback until Close.
func Start(server string) (*Proxy, error) {
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{inner: toxiproxy.NewProxy(api, "lab", "", server)}
	added, err := p.inner.Toxics.AddToxicJson(strings.NewReader(`{"type":"gate"}`))
	if err != nil {
		return nil, err
	}
	p.gate = added.Toxic.(*gate)
	_, p.claim, err = lab.ClaimPort(context.Background(), func(addr string) error {
		p.Addr, p.inner.Listen = addr, addr
		return p.inner.Start()
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Close drops every connection and refuses new ones, until Heal.
func (p *Proxy) Close() {
	p.inner.Stop()
	p.gate.set(pass, 0)
}

// Reset drops the open connections; new ones work.
func (p *Proxy) Reset() error {
	p.Close()
	return p.inner.Start()
}

// Sent returns how many bytes the server has sent through the proxy.
func (p *Proxy) Sent() int64 { return p.gate.count() }

// StallAfter lets so many more bytes pass, and holds the rest until Heal.
func (p *Proxy) StallAfter(bytes int64) { p.gate.set(stall, bytes) }

// Stalled reports whether bytes are being held.
func (p *Proxy) Stalled() bool { return p.gate.holding() }

// ResetAfter lets so many more bytes pass, and drops the one connection that brings the next.
func (p *Proxy) ResetAfter(bytes int64) { p.gate.set(dropOne, bytes) }

// LoseAfter lets so many more bytes pass, and until Heal drops every connection that brings more.
func (p *Proxy) LoseAfter(bytes int64) { p.gate.set(dropAll, bytes) }

// Latency delays every answer.
func (p *Proxy) Latency(delay time.Duration) error {
	return p.add("latency", "latency", delay.Milliseconds())
}

// Bandwidth limits each connection.
func (p *Proxy) Bandwidth(kilobytesPerSecond int64) error {
	return p.add("bandwidth", "rate", kilobytesPerSecond)
}

func (p *Proxy) add(toxic, attribute string, value int64) error {
	added, err := p.inner.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":%q,"attributes":{%q:%d}}`, toxic, attribute, value)))
	if err == nil {
		p.faults = append(p.faults, added.Name)
	}
	return err
}

// Heal ends every fault.
func (p *Proxy) Heal(ctx context.Context) error {
	p.gate.set(pass, 0)
	var errs []error
	for _, name := range p.faults {
		errs = append(errs, p.inner.Toxics.RemoveToxic(ctx, name))
	}
	p.faults = nil
	if err := p.inner.Start(); !errors.Is(err, toxiproxy.ErrProxyAlreadyStarted) {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
