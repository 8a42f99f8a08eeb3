package live

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

func TestAStateFileLimitsACheckToWhatHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, options := newModel(), Options{StateFile: filepath.Join(t.TempDir(), "state"), JobName: "job"}
		m.fill(100)
		wantEqual(t, m, m.check(t, options, always))
		wantEqual(t, m, m.check(t, options, always))
		m.write(finder.Source, key(1), "")
		m.write(finder.Target, key(2), "tampered")
		// What isn't repaired is found again, though the logs have moved on.
		for _, apply := range []func(wire.Difference) bool{never, always} {
			got := m.check(t, options, apply)
			if got.err != nil || len(got.printed) != 2 || m.compares != 0 || m.looks != 2 || len(got.ends) > 0 {
				t.Fatalf("error %v, %d records, %d comparisons, %d looks", got.err, len(got.printed), m.compares, m.looks)
			}
		}
		const want = "no differences; only what has changed was compared; last full comparison 2000-01-01 00:00:00 UTC" +
			"; not compared: what has not changed since the last run (--state)"
		if got := m.check(t, options, never).summary.Text(); !strings.HasSuffix(got, want) {
			t.Errorf("the summary is %q", got)
		}
	})
}

// release1State is a state file as the first release with --state wrote it. Later ones must still take it.
const release1State = `{"syncpipe_state":1,"job":"job","last_full":"2000-01-01T00:00:00Z","source":"0","target":"0",
 "outstanding":[{"unit":"dTE=","keys":["MQ=="]}],"checksum":"14684476747091885431"}`

func TestWhatAStateFileMayHold(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		// refusal and warning are parts of messages.
		refusal, warning string
		compares         int
	}{
		"as written":   {content: release1State},
		"as edited":    {content: "\uFEFF" + strings.ReplaceAll(release1State, "\n", "\r\n") + "\r\n\r\n"},
		"empty":        {compares: 1},
		"cut":          {content: release1State[:60], warning: "damaged", compares: 1},
		"changed":      {content: strings.Replace(release1State, "MQ==", "Mg==", 1), warning: "checksum is wrong", compares: 1},
		"foreign":      {content: `{"password":"x"}`, refusal: "not a state file"},
		"later format": {content: `{"syncpipe_state":2,"source":{}}`, refusal: "a later release"},
	} {
		t.Run(name, func(t *testing.T) {
			m, options := newModel(), Options{StateFile: filepath.Join(t.TempDir(), "state"), JobName: "job"}
			m.items[finder.Source][key(1)] = "missing"
			if err := os.WriteFile(options.StateFile, []byte(c.content), 0o600); err != nil {
				t.Fatal(err)
			}
			got := m.check(t, options, always)
			if c.refusal != "" {
				after, _ := os.ReadFile(options.StateFile)
				if !strings.Contains(fmt.Sprint(got.err), c.refusal) || string(after) != c.content {
					t.Errorf("got %v, and the file is %q", got.err, after)
				}
				return
			}
			wantEqual(t, m, got)
			if m.compares != c.compares || !strings.Contains(got.log, c.warning) {
				t.Errorf("%d comparisons; log: %s", m.compares, got.log)
			}
		})
	}
}

func TestAnotherJobsStateIsRefused(t *testing.T) {
	m, file := newModel(), filepath.Join(t.TempDir(), "state")
	wantEqual(t, m, m.check(t, Options{StateFile: file, JobName: "a b"}, always))
	if got := m.check(t, Options{StateFile: file, JobName: "a c"}, always); !strings.Contains(fmt.Sprint(got.err), "another job, a b,") {
		t.Errorf("got %v", got.err)
	}
}

func TestAStateFileServesOneRunAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, link := filepath.Join(t.TempDir(), "state"), filepath.Join(t.TempDir(), "link")
		if err := os.Symlink(file, link); err != nil {
			t.Fatal(err)
		}
		first, second := newModel(), newModel()
		var following sync.WaitGroup
		following.Go(func() { first.follow(interruptAfter(t, time.Minute), t, Options{StateFile: file}, always) })
		time.Sleep(30 * time.Second) // the file has been replaced by now
		for _, name := range []string{file, link} {
			got := second.check(t, Options{StateFile: name}, always)
			if !strings.Contains(fmt.Sprint(got.err), "--state "+name+": another run is using it") || second.compares > 0 {
				t.Errorf("got %v after %d comparisons", got.err, second.compares)
			}
		}
		following.Wait()
		wantEqual(t, second, second.check(t, Options{StateFile: file}, always))
	})
}

func TestARecheckComparesOnlyWhatIsListed(t *testing.T) {
	listed := func(index, id string) string {
		return `{"kind":"doc","op":"delete","index":"` + index + `","id":"` + id + `"}` + "\n"
	}
	for name, c := range map[string]struct {
		list, err, summary string
		records            int
	}{
		"a plan":      {list: listed("u0", "0") + "\n" + listed("u0", "0") + listed("u0", "8"), records: 1, summary: "only what list names"},
		"an object":   {list: `{"kind":"object","op":"create","type":"trigger","name":"audit"}` + "\n", records: 1},
		"not this":    {list: `{"kind":"object","op":"create","type":"view","name":"v"}` + "\n"},
		"some others": {list: listed("other", "1") + listed("u1", "1"), records: 1, summary: "(--recheck), 1 listed item outside this job"},
		"all others":  {list: listed("other", "1"), err: "all that it names is outside"},
		"incomplete":  {list: listed("u0", "0") + `{"kind":"error","message":"cut"}` + "\n", records: 1, err: "the list is incomplete: cut"},
		"malformed":   {list: listed("u0", "0") + "nonsense\n", err: "--recheck list: line 2: not a record"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newModel()
				m.fill(4)
				m.trigger[finder.Source] = true
				got := m.pipeline(t, false, never, func(*slog.Logger) error {
					return Recheck(t.Context(), m, m.sink, "list", wire.NewScanner(strings.NewReader(c.list), wire.Lines, 1000))
				})
				if (got.err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(got.err), c.err) || len(got.printed) != c.records {
					t.Errorf("error %v, printed %v", got.err, got.printed)
				}
				if text := got.summary.Text(); !strings.Contains(text, c.summary) {
					t.Errorf("the summary is %q", text)
				}
			})
		})
	}
}
