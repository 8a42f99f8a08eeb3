package report

import (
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
