package main

import (
	"errors"
	"net"
	"time"

	"syncpipe/internal/lab/proxy"
)

// An access is how the contenders reach a pair of servers.
type access struct {
	source, target string // host:port
	defaultsFile   string // holds the account
}

// behindLinks returns the way to the same servers over slow links.
func (a access) behindLinks(w *workspace, roundTrip time.Duration, kilobytesPerSecond int64) (access, error) {
	for _, address := range []*string{&a.source, &a.target} {
		link, err := proxy.Start(*address)
		if err != nil {
			return access{}, err
		}
		w.onClose(func() error { link.Close(); return nil })
		if err := errors.Join(link.Latency(roundTrip), link.Bandwidth(kilobytesPerSecond)); err != nil {
			return access{}, err
		}
		*address = link.Addr
	}
	return a, nil
}

// flags log our programs in, and keep the user's own settings out of the measurement.
func (a access) flags() command {
	return command{"--config-file=/dev/null", "--defaults-file=" + a.defaultsFile}
}

func (a access) client(program, address string, args ...string) command {
	host, port, _ := net.SplitHostPort(address)
	return append(command{program, "--defaults-file=" + a.defaultsFile, "--host=" + host, "--port=" + port}, args...)
}
