package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == meterArg {
		os.Exit(meter(os.Args[2:]))
	}
	m.Run()
}

func TestPeaksLeaveOutOurOwnMemory(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 200*megabyte)
	got, err := runPipeline(t.Context(), []command{{"echo", "abc"}, {"tr", "a-z", "A-Z"}}, 0)
	runtime.KeepAlive(ballast)
	if err != nil || string(got.stdout) != "ABC\n" || len(got.peaks) != 2 {
		t.Fatalf("got %+v, error %v", got, err)
	}
	for _, peak := range got.peaks {
		if peak <= 0 || peak >= int64(len(ballast)) {
			t.Errorf("peak of a tiny program is %d bytes", peak)
		}
	}
}

func TestAFailedStageFailsThePipeline(t *testing.T) {
	_, err := runPipeline(t.Context(), []command{{"sh", "-c", "echo broken >&2; exit 1"}, {"cat"}}, 0)
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("error is %v, want the stage's message", err)
	}
}

func TestAWrongResultFailsTheRow(t *testing.T) {
	wrong := errors.New("wrong")
	r := row{prepare: func(context.Context, *workspace) (contest, error) {
		return contest{ours: contender{pipeline: []command{{"true"}}}, check: func([]byte) error { return wrong }}, nil
	}}
	if _, err := r.measure(t.Context(), flags{Runs: 1, Scale: 1}, &sharedServers{}, io.Discard); !errors.Is(err, wrong) {
		t.Errorf("error is %v, want the check's", err)
	}
}

func TestVerdict(t *testing.T) {
	scored := func(peak int64, times ...time.Duration) score {
		return score{contender: contender{pipeline: []command{{"x"}}, speedup: 2}, times: times, peaks: []int64{peak}}
	}
	talkative := scored(megabyte, 10)
	talkative.sent = 4 * megabyte
	for name, c := range map[string]struct {
		ours   score
		judged bool
		want   string
	}{
		"median ignores an outlier": {scored(megabyte, 900, 40, 50), true, "| yes |"},
		"too slow":                  {scored(megabyte, 50, 52), true, "| **no** |"},
		"too large":                 {scored(64*megabyte, 10), true, "| **no** |"},
		"too much sent":             {talkative, true, "| **no** |"},
		"scaled down":               {scored(megabyte, 10), false, "| not judged |"},
	} {
		res := result{row: row{memoryLimit: 64 * megabyte, sentLimit: 4 * megabyte}, ours: c.ours, peers: []score{scored(megabyte, 100)}}
		if got := table([]result{res}, c.judged); !strings.HasSuffix(got, c.want+"\n") {
			t.Errorf("%s: got\n%swant it to end in %s", name, got, c.want)
		}
	}
}

func TestRoundTripsAreJudged(t *testing.T) {
	link := &linkTarget{roundTrip: 20 * time.Millisecond, most: 150, aim: 50}
	for took, want := range map[time.Duration]string{3 * time.Second: "| yes |", 3100 * time.Millisecond: "| **no** |"} {
		res := result{ours: score{times: []time.Duration{took}}, link: link}
		if got := res.lines(true); !strings.HasSuffix(got, want+"\n") {
			t.Errorf("%s: got %swant it to end in %s", took, got, want)
		}
	}
}

func TestHeadlineRowsExist(t *testing.T) {
	if _, err := selectRows(headline); err != nil {
		t.Error(err)
	}
}

func TestOnlyThePlantedRowsPass(t *testing.T) {
	planted := []string{"row-00000001", "row-00000002"}
	for stdout, right := range map[string]bool{
		"b row-00000002\na row-00000001\n":   true,
		"":                                   false,
		"row-00000001 -1.37\nrow-00000002\n": false,
		"row-00000001\nrow-00000001\n":       false,
		"row-00000001\nrow-00000002\nrow-00000003\n": false,
		"row-00000001\nrow-00000002\nan error\n":     false,
	} {
		if err := namesExactly([]byte(stdout), planted); (err == nil) != right {
			t.Errorf("%q: error is %v", stdout, err)
		}
	}
}

func TestOnlyAWholeDumpPasses(t *testing.T) {
	line := func(id, source int) string {
		return fmt.Sprintf(`{"id":%q,"source":%s}`+"\n", documentID(id), document(source))
	}
	if text := document(499_999); len(text) != documentBytes || !json.Valid(text) {
		t.Fatalf("a document is %s", text)
	}
	path := filepath.Join(t.TempDir(), "dump")
	for dump, right := range map[string]bool{
		line(1, 1) + line(0, 0): true,
		line(0, 0):              false,
		line(0, 0) + line(0, 0): false,
		line(0, 0) + line(1, 0): false,
		line(0, 0) + line(2, 2): false,
	} {
		if err := os.WriteFile(path, []byte(dump), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := dumpedAll(path, 2); (err == nil) != right {
			t.Errorf("%q: error is %v", dump, err)
		}
	}
}
