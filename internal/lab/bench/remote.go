package main

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"syncpipe/internal/lab"
)

var remoteRows = []row{
	{name: "ssh-scan", memoryLimit: 64 * megabyte, prepare: sshScan},
	{name: "ssh-slow-scan", memoryLimit: 64 * megabyte, prepare: sshSlowScan},
}

func sshScan(ctx context.Context, w *workspace) (contest, error) {
	c, err := localScan(ctx, w)
	if err != nil {
		return c, err
	}
	c.peers[0].thrift = 10
	return overSSH(ctx, w, c, 0)
}

func sshSlowScan(ctx context.Context, w *workspace) (contest, error) {
	c, err := slowScan(ctx, w)
	if err != nil {
		return c, err
	}
	return overSSH(ctx, w, c, 15)
}

// overSSH puts the target of a scanContest behind an sshd. The bytes are those of
// the TCP stream both ways, with the login and ssh's own framing.
func overSSH(ctx context.Context, w *workspace, c contest, speedup float64) (contest, error) {
	sshd, err := lab.StartSSHD(ctx, filepath.Join(w.dir, "sshd"), lab.Self())
	if err != nil {
		return c, err
	}
	w.onClose(func() error { sshd.Stop(); return nil })
	r, err := startRelay(net.JoinHostPort(lab.Loopback, strconv.Itoa(sshd.Port)))
	if err != nil {
		return c, err
	}
	w.onClose(r.close)

	local := c.ours.pipeline[0]
	program, source, target := local[0], local[1], local[2]
	_, port, _ := net.SplitHostPort(r.listener.Addr().String())
	operands := command{"-e", "'" + sshd.ClientDir + "/ssh' -p " + port, source, lab.Loopback + ":" + target}
	c.work += ", over ssh"
	c.ours.pipeline = []command{append(command{program, "--remote-bin", program}, operands...)}
	c.peers = c.peers[:1]
	rsync := &c.peers[0]
	rsync.pipeline, rsync.speedup, rsync.aim = []command{append(command{"rsync", "-ani"}, operands...)}, speedup, 0
	c.sent = func() (int64, error) { return r.bytes.Load(), nil }

	return c, notices(ctx, c.ours, target)
}

// A relay counts the bytes of TCP connections, both ways.
type relay struct {
	listener net.Listener
	bytes    atomic.Int64
	running  sync.WaitGroup
}

func startRelay(server string) (*relay, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(lab.Loopback, "0"))
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener}
	r.running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				_ = client.Close() // and ssh says so
				continue
			}
			r.running.Go(func() { r.pass(upstream, client) })
			r.running.Go(func() { r.pass(client, upstream) })
		}
	})
	return r, nil
}

// pass leaves it to the two ends to complain of a broken connection.
func (r *relay) pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, io.TeeReader(from, r))
}

func (r *relay) Write(p []byte) (int, error) {
	r.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (r *relay) close() error {
	defer r.running.Wait()
	return r.listener.Close()
}
