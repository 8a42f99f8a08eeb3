package scenario

import (
	"context"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab"
)

func cmdSSHD(ts *testscript.TestScript, args []string) {
	Require(ts, []string{"sshd"})
	startOrStop(ts, "sshd", args, func(dir string, account lab.Account) *lab.Server {
		sshd, err := lab.StartSSHD(context.Background(), dir, account)
		ts.Check(err)
		ts.Setenv("PATH", sshd.ClientDir+":"+ts.Getenv("PATH"))
		ts.Setenv("SSHD_LOG", sshd.Log)
		return sshd.Server
	})
}

func cmdRsyncd(ts *testscript.TestScript, args []string) {
	startOrStop(ts, "rsyncd", args, func(dir string, account lab.Account) *lab.Server {
		daemon, err := lab.StartRsyncd(context.Background(), dir, ts.Getenv("WORK"), account)
		ts.Check(err)
		ts.Setenv("RSYNCD", daemon.URL)
		return daemon.Server
	})
}

// startOrStop gives a server its folder and ties its life to the scenario's.
func startOrStop(ts *testscript.TestScript, name string, args []string, start func(dir string, account lab.Account) *lab.Server) {
	s := Of(ts)
	switch started := s.servers[name]; {
	case started == nil && len(args) == 0:
		server := start(ts.Getenv("WORK")+"/."+name, s.account)
		s.servers[name] = server
		ts.Defer(server.Stop)
	case started != nil && slices.Equal(args, []string{"stop"}):
		started.Stop()
	default:
		ts.Fatalf("usage: %s, once; then %[1]s stop", name)
	}
}
