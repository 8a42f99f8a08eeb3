package report

import (
	"strings"
	"testing"
	"time"
)

func TestMeterFollowsTheRecentPace(t *testing.T) {
	start := time.Now()
	m := NewMeter(start)
	m.Line(start.Add(10*time.Second), Progress{Items: 1_000_000})
	got := m.Line(start.Add(20*time.Second), Progress{Text: "x", Items: 1_020_000, Done: 0.25})
	if want := "x, 2,000/s, 25%, ETA 1m0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoDifferencesIsSaidOnlyOfAWholeComparison(t *testing.T) {
	const zeros = "0 to create, 0 to update, 0 to delete"
	for want, summary := range map[string]Summary{
		"no differences":                       {Complete: true, Scan: &Scan{}},
		"no differences in part 1/2":           {Complete: true, Scan: &Scan{Part: "1/2"}},
		"no differences; not compared: 1 view": {Complete: true, Scan: &Scan{NotCompared: []string{"1 view"}}},
		zeros:                                  {Complete: true, Scan: &Scan{SomeOps: true}},
		zeros + " so far (incomplete)":         {Scan: &Scan{}},
		"0 records":                            {Complete: true, Scan: &Scan{Dump: true}},
	} {
		if got := summary.Text(); got != "0 scanned in 1ms: "+want {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

func TestMeterGoesByBytesWhereThereAreAny(t *testing.T) {
	for want, p := range map[string]Progress{
		"x, 0/s; 100 MB of 400 MB, 10 MB/s, 25%, ETA 30s":         {Left: 300e6, Done: 1},
		"x, 0/s; 100 MB of about 800 MB, 10 MB/s, 12%, ETA 1m10s": {Left: 300e6, Done: 0.5},
		"x, 0/s; 100 MB of at least 400 MB, 10 MB/s":              {Left: 300e6},
		"x, 0/s; 100 MB, 10 MB/s, 50%, ETA 10s":                   {SizesUnknown: true, Done: 0.5},
	} {
		start := time.Now()
		p.Text, p.Copied = "x", 100e6
		if got := NewMeter(start).Line(start.Add(10*time.Second), p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFileThatIsPassedOverIsNotLeftToCopy(t *testing.T) {
	var b Bytes
	b.Expect(100)
	b.Expect(50)
	b.Add(30)
	if b.Left() != 120 {
		t.Errorf("%d bytes are left within the first file, want 120", b.Left())
	}
	b.Add(70)
	b.Settle(100)
	b.Settle(50)
	if b.Left() != 0 || b.Copied() != 100 {
		t.Errorf("%d bytes are left and %d copied, want 0 and 100", b.Left(), b.Copied())
	}
}

func TestSummariesReadAsSentences(t *testing.T) {
	tables := Counts{Create: 4, Delete: 1, Definitions: Definitions{Tables: 4}}
	for want, summary := range map[string]Summary{
		"4 tables created, 0 updated, 1 deleted in 1ms":                                         {Counts: tables, Repair: &Repair{}},
		"dry run, nothing was changed: would create 4 tables, update 0, delete 1, 2 would fail": {Counts: tables, Repair: &Repair{DryRun: true, Failed: 2}},
		"1 to delete in 11 rounds so far (incomplete); stopped":                                 {Counts: tables, Scan: &Scan{Scope: &Scope{Followed: true, Rounds: 11}}},
	} {
		if got := summary.Text(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
