package main

import (
	"context"
	"net"
	"path/filepath"
	"strconv"
	"time"

	"syncpipe/internal/lab"
)

var remoteRows = []row{
	{name: "ssh-scan", memoryLimit: 64 * megabyte, prepare: sshScan},
	{name: "ssh-slow-scan", memoryLimit: 64 * megabyte, prepare: sshSlowScan},
	{name: "far-large", memoryLimit: 64 * megabyte, prepare: farLarge},
	{name: "far-delta", memoryLimit: 64 * megabyte, prepare: farDelta},
	{name: "far-small", memoryLimit: 64 * megabyte, prepare: farSmall},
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

// farSide starts an sshd behind a relay, and returns the remote shell that reaches it.
func (w *workspace) farSide(ctx context.Context, roundTrip time.Duration) (shell string, _ *relay, _ error) {
	sshd, err := lab.StartSSHD(ctx, filepath.Join(w.dir, "sshd"), lab.Self())
	if err != nil {
		return "", nil, err
	}
	w.onClose(func() error { sshd.Stop(); return nil })
	r, err := startRelay(net.JoinHostPort(lab.Loopback, strconv.Itoa(sshd.Port)), roundTrip)
	if err != nil {
		return "", nil, err
	}
	w.onClose(r.close)
	_, port, _ := net.SplitHostPort(r.listener.Addr().String())
	return "'" + sshd.ClientDir + "/ssh' -p " + port, r, nil
}

// overSSH puts the target of a scanContest behind an sshd.
func overSSH(ctx context.Context, w *workspace, c contest, speedup float64) (contest, error) {
	shell, r, err := w.farSide(ctx, 0)
	if err != nil {
		return c, err
	}
	local := c.ours.pipeline[0]
	program, source, target := local[0], local[1], local[2]
	operands := command{"-e", shell, source, lab.Loopback + ":" + target}
	c.work += ", over ssh"
	c.ours.pipeline = []command{append(command{program, "--remote-bin", program}, operands...)}
	c.peers = c.peers[:1]
	rsync := &c.peers[0]
	rsync.pipeline, rsync.speedup, rsync.aim = []command{append(command{"rsync", "-ani"}, operands...)}, speedup, 0
	c.sent = r.sent

	return c, notices(ctx, c.ours, target)
}
