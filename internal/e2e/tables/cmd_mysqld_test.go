package tables

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/mysqld"
	"syncpipe/internal/lab/proxy"
)

func cmdMysqld(ts *testscript.TestScript, args []string) {
	for _, s := range sidesOf(ts, args) {
		switch rest := args[1:]; {
		case !s.private && len(rest) > 0 && rest[0] == "log":
			s.startPrivate(ts, mysqld.PlainLog, rest[1:])
		case !s.private:
			s.startPrivate(ts, mysqld.NoLog, rest)
		case slices.Equal(rest, []string{"stop"}):
			s.server.Stop()
		case slices.Equal(rest, []string{"restart"}):
			ts.Check(s.server.Restart(context.Background()))
		default:
			ts.Fatalf("usage: mysqld SIDE [log] [tls] [FLAG...], once; then mysqld SIDE stop|restart")
		}
	}
}

func (s *side) startPrivate(ts *testscript.TestScript, log mysqld.Log, flags []string) {
	sc := scenario.Of(ts)
	if s.server.Socket == "" {
		sc.Lacks(ts, errors.New("it needs a server of its own, not the given ones"))
	}
	options := mysqld.Options{TimeZone: timeZones[s.role], Log: log, Flags: flags}
	if len(flags) > 0 && flags[0] == "tls" {
		options.Certificates, options.Flags = ts.MkAbs("tls"), flags[1:]
		if _, err := os.Stat(options.Certificates); err != nil {
			ts.Check(lab.WriteCertificates(options.Certificates))
		}
	}
	server, err := mysqld.Start(context.Background(), s.server.Flavour, options)
	ts.Check(err)
	ts.Defer(func() {
		if err := server.Close(); err != nil {
			sc.T.Fatal(err)
		}
	})
	s.server, s.private = server, true
	ts.Check(s.open(tablesOf(ts).database, ts.MkAbs(".home"), ts.Setenv))
}

func cmdProxy(ts *testscript.TestScript, args []string) {
	for _, s := range sidesOf(ts, args) {
		if s.proxy == nil {
			var err error
			s.proxy, err = proxy.Start(s.server.Addr)
			ts.Check(err)
			ts.Defer(s.proxy.Close)
			ts.Setenv(strings.ToUpper(s.role), s.proxy.Addr)
		}
		if len(args) > 1 {
			s.steerProxy(ts, args[1], args[2:])
		}
	}
}

func (s *side) steerProxy(ts *testscript.TestScript, verb string, args []string) {
	number := func() int64 {
		n, err := strconv.ParseInt(strings.Join(args, " "), 10, 64)
		ts.Check(err)
		return n
	}
	switch p := s.proxy; verb {
	case "latency":
		ts.Check(p.Latency(time.Duration(number()) * time.Millisecond))
	case "bandwidth":
		ts.Check(p.Bandwidth(number()))
	case "stall-after":
		p.StallAfter(number())
	case "stalled":
		scenario.Eventually(ts, p.Stalled)
	case "reset-after":
		p.ResetAfter(number())
	case "lose-after":
		p.LoseAfter(number())
	case "reset":
		ts.Check(p.Reset())
	case "down":
		p.Close()
	case "heal":
		ts.Check(p.Heal(context.Background()))
	case "sent-under":
		if p.Sent() >= number() {
			ts.Fatalf("the %s has sent %d bytes", s.role, p.Sent())
		}
	default:
		ts.Fatalf("a proxy cannot %q", verb)
	}
}
