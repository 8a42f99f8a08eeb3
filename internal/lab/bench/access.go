package main

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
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

func (w *workspace) tblhash(a access, l layout) contender {
	return contender{name: "tblhash", pipeline: []command{
		slices.Concat(command{w.program("tblhash")}, a.flags(), command{a.source, a.target, l.name()}),
	}}
}

func (w *workspace) applyMySQL(a access) command {
	return slices.Concat(command{w.program("apply"), "mysql"}, a.flags(), command{a.target})
}

func percona(a access, differing int, options ...string) contender {
	dsn := func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		return fmt.Sprintf("F=%s,h=%s,P=%s,D=%s,t=%s", a.defaultsFile, host, port, database, integerKey.table)
	}
	peer := contender{
		name: strings.Join(append([]string{"pt-table-sync --print"}, options...), " "),
		pipeline: []command{
			slices.Concat(command{"pt-table-sync", "--print", "--no-version-check"}, options, command{dsn(a.source), dsn(a.target)}),
		},
		version: command{"pt-table-sync", "--no-version-check", "--version"},
	}
	if differing > 0 {
		peer.status = 2 // its word for rows to update
	}
	return peer
}
