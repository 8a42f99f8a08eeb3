package cli

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "0.5": 500 * time.Millisecond, "2m": 2 * time.Minute, "0": 0, "-1s": 0, "NaN": 0} {
		var got Duration
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestASignalCountsThoughItsEffectWasSeenFirst(t *testing.T) {
	var log strings.Builder
	env := &Env{Log: slog.New(newTextHandler("find-diff", slog.LevelInfo, &log, func() int { return 0 }))}
	signals := make(chan os.Signal, 1)
	signals <- syscall.SIGINT
	status := env.conclude(errors.New("ssh failed"), nil, signals)
	if want := "find-diff: ssh failed\nfind-diff: interrupted by SIGINT\n"; status != 130 || log.String() != want {
		t.Errorf("got status %d and %q, want 130 and %q", status, log.String(), want)
	}
	if status := env.conclude(errors.New("ssh failed"), nil, signals); status != exitTrouble {
		t.Errorf("with no signal, got status %d", status)
	}
}
