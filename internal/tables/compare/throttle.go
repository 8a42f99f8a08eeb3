package compare

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"syncpipe/internal/tables"
)

const (
	// A server's load is asked for at most this often, and its pause told of.
	loadInterval = 200 * time.Millisecond
	warnInterval = 30 * time.Second
)

// A throttle holds the scan back while a server is busy.
type throttle struct {
	servers [2]*tables.Server
	limits  []Load
	warn    func(string)

	mu             sync.Mutex
	passed, warned time.Time
}

func (t *throttle) wait(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for time.Since(t.passed) >= loadInterval {
		busy, err := t.busy(ctx)
		if err != nil {
			return fmt.Errorf("--max-load: %w", err)
		} else if busy == "" {
			t.passed = time.Now()
			break
		}
		if time.Since(t.warned) >= warnInterval {
			t.warned = time.Now()
			t.warn("pausing: " + busy)
		}
		select {
		case <-time.After(loadInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(ctx)
}

// busy tells of the first limit that is exceeded.
func (t *throttle) busy(ctx context.Context) (string, error) {
	for _, limit := range t.limits {
		for _, server := range t.servers {
			rows, err := server.Strings(ctx, tables.SQL("SHOW GLOBAL STATUS WHERE LOWER(Variable_name)=LOWER(").Bind(limit.variable).Add(")"))
			if err != nil {
				return "", err
			} else if len(rows) == 0 {
				return "", fmt.Errorf("%s has no status variable %q", server.Label, limit.variable)
			}
			if value, err := strconv.ParseFloat(rows[0][1], 64); err != nil {
				return "", fmt.Errorf("%s: %s is %q, which is no number", server.Label, rows[0][0], rows[0][1])
			} else if value > limit.most {
				return fmt.Sprintf("%s has %s=%s, above %v", server.Label, rows[0][0], rows[0][1], limit.most), nil
			}
		}
	}
	return "", nil
}
