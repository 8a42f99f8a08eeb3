package cli

import (
	"testing"
	"time"
)

func TestMeterFollowsTheRecentPace(t *testing.T) {
	start := time.Now()
	m := newMeter(start)
	m.line(start.Add(10*time.Second), Progress{Items: 1_000_000})
	got := m.line(start.Add(20*time.Second), Progress{Text: "x", Items: 1_020_000, Done: 0.25})
	if want := "x, 2,000/s, 25%, ETA 1m0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "0.5": 500 * time.Millisecond, "2m": 2 * time.Minute, "0": 0, "-1s": 0, "NaN": 0} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
