package compare

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables/mysql/replication"
)

const (
	// loadInterval is how often the servers' load is asked for, at most.
	loadInterval = 200 * time.Millisecond
	// warnInterval is how often a pause is told of, at most.
	warnInterval = 30 * time.Second
)

// A Load is a ceiling for one of a server's status variables.
type Load struct {
	variable string
	ceiling  float64
}

// UnmarshalText reads a Load that is written as Threads_running=25.
func (l *Load) UnmarshalText(text []byte) error {
	variable, number, _ := strings.Cut(string(text), "=")
	ceiling, err := strconv.ParseUint(strings.TrimSpace(number), 10, 64)
	if err != nil || variable == "" {
		return fmt.Errorf("want a status variable and its limit, as in Threads_running=25, got %q", text)
	}
	*l = Load{variable: strings.TrimSpace(variable), ceiling: float64(ceiling)}
	if strings.EqualFold(l.variable, "Threads_running") && ceiling == 0 {
		return fmt.Errorf("%s would wait for ever: the query that asks is a running thread", text)
	}
	return nil
}

// A throttle holds the scan back while a server is busy, or lags.
type throttle struct {
	servers Servers
	limits  []Load
	warn    func(string)
	// lag is nil without a limit.
	lag *replication.LagLimit

	mu                     sync.Mutex
	lastPassed, lastWarned time.Time
}

// wait returns once no limit is exceeded. One caller asks the servers, and the others wait behind it.
func (t *throttle) wait(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lag != nil {
		if err := t.lag.Wait(ctx); err != nil {
			return finder.Fatal(err) // each further table would wait as long
		}
	}
	if time.Since(t.lastPassed) < loadInterval {
		return context.Cause(ctx)
	}
	for {
		excess, err := t.firstExcess(ctx)
		if err != nil {
			return fmt.Errorf("--max-load: %w", err)
		}
		if excess == "" {
			t.lastPassed = time.Now()
			return context.Cause(ctx)
		}
		if time.Since(t.lastWarned) >= warnInterval {
			t.lastWarned = time.Now()
			t.warn("pausing: " + excess)
		}
		select {
		case <-time.After(loadInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// firstExcess describes the first limit that is exceeded, or returns "".
func (t *throttle) firstExcess(ctx context.Context) (string, error) {
	for _, limit := range t.limits {
		for _, server := range t.servers.both() {
			name, text, err := server.Status(ctx, limit.variable)
			if err != nil {
				return "", err
			}
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return "", fmt.Errorf("%s: %s is %q, which is no number", server.Label, name, text)
			}
			if value > limit.ceiling {
				return fmt.Sprintf("%s has %s=%s, above %v", server.Label, name, text, limit.ceiling), nil
			}
		}
	}
	return "", nil
}
