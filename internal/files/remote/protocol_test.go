package remote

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
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/tree"
)

func itemsNamed(names ...string) (a answer) {
	for _, name := range names {
		a.Items = append(a.Items, listing.Item{Name: name, Mode: unix.S_IFREG})
	}
	return a
}

// answers are what a broken far side says of the directory that holds the source "top".
var answers = map[string]answer{
	"sound":         itemsNamed("top"),
	"slash":         itemsNamed("top/x"),
	"parent":        itemsNamed(".."),
	"self":          itemsNamed("."),
	"empty":         itemsNamed(""),
	"NUL":           itemsNamed("top\x00x"),
	"twice":         itemsNamed("top", "top"),
	"beside":        itemsNamed("other"),
	"huge":          itemsNamed(strings.Repeat("x", maxAnswer)),
	"typeless":      {Items: []listing.Item{{Name: "top"}}},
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
			reply(itemsNamed("top"))
		}
		return nil
	})
}

// listTop lists the directory that holds the source "top", on a far side that gives the named answer.
func listTop(t *testing.T, answerName string) ([]listing.Item, error) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	host, err := Dial(ctx, files.ParsePlace(answerName+":dir/top"),
		Settings{Program: "find-diff", Shell: "'" + os.Args[0] + "'", Timeout: time.Minute},
		Caller{Stop: stop, WhileWaiting: func(wait func()) { wait() }, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	operand, err := host.OpenSource(0, files.Source{Base: files.Place{Path: "dir/"}, Top: "top"}, tree.Listed)
	if err != nil {
		t.Fatal(err)
	}
	items, _, err := operand.Dir.List(listing.Span{}, listing.Digest{})
	if err != nil && ctx.Err() == nil {
		t.Errorf("%s: the scan goes on after %v", answerName, err)
	}
	return items, err
}

func TestAnswersAreChecked(t *testing.T) {
	for name := range answers {
		items, err := listTop(t, name)
		accepted := err == nil && len(items) == 1
		refused := errors.Is(err, duplex.ErrGarbled) && items == nil
		if name == "sound" && !accepted || name != "sound" && !refused {
			t.Errorf("%s: got %v, and the error %v", name, items, err)
		}
	}
}
