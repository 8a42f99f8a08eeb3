package compare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/duplex"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

func listing(names ...string) (a answer) {
	for _, name := range names {
		a.Items = append(a.Items, item{Name: name, Mode: unix.S_IFREG})
	}
	return a
}

// answers are what a broken far side says of the directory that holds the source "top".
var answers = map[string]answer{
	"sound":         listing("top"),
	"slash":         listing("top/x"),
	"parent":        listing(".."),
	"self":          listing("."),
	"empty":         listing(""),
	"NUL":           listing("top\x00x"),
	"twice":         listing("top", "top"),
	"beside":        listing("other"),
	"huge":          listing(strings.Repeat("x", maxAnswer)),
	"typeless":      {Items: []item{{Name: "top"}}},
	"unasked-match": {Same: true},
	"stray-links":   {Links: []linksAt{{At: 3}}},
	"backward-cuts": {Cuts: []string{"b", "a"}},
}

// TestMain lets the test binary be the remote shell, with an answer's name for the host.
func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[3] != FarSideArg {
		os.Exit(m.Run())
	}
	fmt.Println(greeting + version)
	c := duplex.New[question, answer]()
	go func() { _ = c.Write(context.Background(), os.Stdout, time.Minute) }()
	_ = c.Read(os.Stdin, maxAnswer, func(q *question, reply func(answer)) error {
		if q.Span != nil {
			reply(answers[os.Args[1]])
		} else if q.Leave == 0 {
			reply(listing("top"))
		}
		return nil
	})
}

type collected struct {
	found []wire.Difference
}

func (*collected) Wants(wire.Op) bool { return true }
func (*collected) Scanned(int64)      {}
func (*collected) Fault(error)        {}
func (*collected) Warn(string)        {}
func (*collected) NotCompared(string) {}

func (c *collected) Found(d wire.Difference) error {
	c.found = append(c.found, d)
	return nil
}

func TestAnswersAreChecked(t *testing.T) {
	for name := range answers {
		job, err := files.ParseJob([]string{name + ":dir/top", t.TempDir() + "/missing"}, false)
		if err != nil {
			t.Fatal(err)
		}
		scan := &Scan{
			Job: job, Engine: "auto", RemoteBin: "find-diff", Log: slog.New(slog.DiscardHandler), AtExit: t.Cleanup,
			Rsync: rsync.Settings{Shell: "'" + os.Args[0] + "'", Timeout: time.Minute},
		}
		var report collected
		err = scan.Run(t.Context(), &report)
		if name == "sound" && (err != nil || len(report.found) != 1) || name != "sound" && (!errors.Is(err, duplex.ErrGarbled) || report.found != nil) {
			t.Errorf("%s: got %v, and the error %v", name, report.found, err)
		}
	}
}

// An ordinary user's copy has other owners than its source, and must still match.
func TestDigestsMatchOnlyWhereNothingDiffers(t *testing.T) {
	for _, u := range []user{{}, {UID: 1, GID: 1, Groups: []int{2}}} {
		l := &lister{Scan: &Scan{}, updates: true, user: u}
		for n := range uint32(4 * 4 * 4 * 4) {
			source, target := item{Name: "a", UID: n & 3, GID: n >> 2 & 3}, item{Name: "a", UID: n >> 4 & 3, GID: n >> 6}
			ours, _ := l.digest(&tree{}, files.Root, []item{source})
			theirs, _ := l.digest(&tree{from: -1}, files.Root, []item{target})
			a, b := source.entry(), target.entry()
			differs := l.attributes(nil, &a, &b, u) != nil
			isCopy := !differs && (u.UID == 0 || target.UID == u.UID && (target.GID == u.GID || target.GID == source.GID && u.inGroup(source.GID)))
			if differs && ours == theirs || isCopy && ours != theirs {
				t.Errorf("as %v, %d:%d and %d:%d: equal digests is %v", u, a.uid, a.gid, b.uid, b.gid, ours == theirs)
			}
		}
	}
}
