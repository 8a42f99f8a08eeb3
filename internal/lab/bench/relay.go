package main

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/lab"
)

// A relay delays TCP connections as a long link does, and counts their bytes: both
// ways, with the login and ssh's own framing. It loses nothing, and limits no rate.
type relay struct {
	listener  net.Listener
	roundTrip time.Duration
	bytes     atomic.Int64
	running   sync.WaitGroup
}

func startRelay(server string, roundTrip time.Duration) (*relay, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(lab.Loopback, "0"))
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, roundTrip: roundTrip}
	r.running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			r.running.Go(func() { r.connect(client, server) })
		}
	})
	return r, nil
}

// connect leaves it to the two ends to complain of a broken connection.
func (r *relay) connect(client net.Conn, server string) {
	time.Sleep(r.roundTrip) // TCP's handshake
	upstream, err := net.Dial("tcp", server)
	if err != nil {
		_ = client.Close()
		return
	}
	r.running.Go(func() { r.pass(upstream, client) })
	r.pass(client, upstream)
}

// A packet is on its way until it is due.
type packet struct {
	data []byte
	due  time.Time
}

// packetsUnderWay is more than the windows of ssh let through.
const packetsUnderWay = 1 << 14

const packetSize = 128 << 10

// packetBuffers keeps the relay's garbage collector from taking processor time from what is measured.
var packetBuffers = sync.Pool{New: func() any { return new([packetSize]byte) }}

func newPacketBuffer() []byte {
	buffer, _ := packetBuffers.Get().(*[packetSize]byte)
	return buffer[:]
}

func (r *relay) pass(to, from net.Conn) {
	underWay := make(chan packet, packetsUnderWay)
	defer close(underWay)
	r.running.Go(func() {
		defer to.Close()
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
			if cap(p.data) == packetSize {
				packetBuffers.Put((*[packetSize]byte)(p.data[:packetSize]))
			}
		}
	})
	buffer := newPacketBuffer()
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		r.bytes.Add(int64(n))
		data := buffer[:n]
		if n < packetSize/8 {
			data = bytes.Clone(data)
		} else {
			buffer = newPacketBuffer()
		}
		underWay <- packet{data, time.Now().Add(r.roundTrip / 2)}
	}
}

func (r *relay) sent() (int64, error) { return r.bytes.Load(), nil }

func (r *relay) close() error {
	defer r.running.Wait()
	return r.listener.Close()
}
