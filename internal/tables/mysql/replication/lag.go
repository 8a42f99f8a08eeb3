package replication

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"syncpipe/internal/tables/mysql"
)

const (
	// lagInterval is how often the lag is asked for, at most.
	lagInterval = 200 * time.Millisecond
	// warnInterval is how often a pause is told of, at most.
	warnInterval = 30 * time.Second
)

// A LagLimit holds work back while a replica is too far behind.
type LagLimit struct {
	most time.Duration
	warn func(string)
	// watched are the replicas.
	watched []*mysql.Server

	mu                     sync.Mutex
	lastPassed, lastWarned time.Time
}

// NewLagLimit watches those of the servers that are replicas, and warns if none is.
func NewLagLimit(ctx context.Context, most time.Duration, servers []*mysql.Server, warn func(string)) (*LagLimit, error) {
	limit := &LagLimit{most: most, warn: warn}
	var hidden error
	for _, server := range servers {
		channels, visible, err := readChannels(ctx, server)
		if err != nil {
			return nil, err
		}
		if len(channels) > 0 {
			limit.watched = append(limit.watched, server)
		}
		if visible {
			continue
		}
		hidden = fmt.Errorf("--max-lag: the account needs %s to see the lag of %s", statusPrivilege(server), server.Label)
		replicates, err := seemsToReplicate(ctx, server)
		if err != nil {
			return nil, err
		} else if replicates {
			return nil, hidden
		}
	}
	if len(limit.watched) == 0 && hidden != nil {
		return nil, hidden
	}
	if len(limit.watched) == 0 {
		warn("--max-lag has no effect: there is no replica to watch")
	}
	return limit, nil
}

// Wait returns once no replica lags too much, and fails at the timeout. One caller asks the servers, and the others wait behind it.
func (l *LagLimit) Wait(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.watched) == 0 || time.Since(l.lastPassed) < lagInterval {
		return nil
	}
	var excess string
	timeout := l.watched[0].Timeout
	err := poll(ctx, timeout, lagInterval, func() (done bool, err error) {
		excess, err = l.firstExcess(ctx)
		if excess != "" && time.Since(l.lastWarned) >= warnInterval {
			l.lastWarned = time.Now()
			l.warn("pausing: " + excess)
		}
		return excess == "", err
	})
	if errors.Is(err, errTimeout) {
		return fmt.Errorf("--max-lag: gave up after a pause of %s (--timeout): %s", timeout, excess)
	} else if err != nil {
		return fmt.Errorf("--max-lag: %w", err)
	}
	l.lastPassed = time.Now()
	return nil
}

// firstExcess describes the first channel that lags too much, or whose lag is not known. It returns "" if there is none.
func (l *LagLimit) firstExcess(ctx context.Context) (string, error) {
	for _, server := range l.watched {
		channels, _, err := readChannels(ctx, server)
		if err != nil {
			return "", err
		}
		for _, c := range channels {
			if trouble := c.trouble(); trouble != "" {
				return server.Label + ": " + trouble, nil
			}
			if lag := time.Duration(c.number("seconds_behind_source")) * time.Second; lag > l.most {
				return fmt.Sprintf("%s is %s behind, above %s", server.Label, lag, l.most), nil
			}
		}
	}
	return "", nil
}

// ReplicaAddresses returns host:port for each replica that is connected to a server.
func ReplicaAddresses(ctx context.Context, server *mysql.Server) ([]string, error) {
	replicas, visible, err := readReplicas(ctx, server)
	if err != nil {
		return nil, err
	}
	if !visible {
		return nil, fmt.Errorf("the account may not list the replicas of %s", server.Label)
	}
	var addresses []string
	for _, replica := range replicas {
		host := replica["host"]
		if host == "" { // MySQL knows it only from the replica's report_host
			if host, err = soleReplicaHost(ctx, server); err != nil {
				return nil, err
			}
		}
		if strings.Contains(host, "/") { // it would be taken for the path of a socket
			return nil, fmt.Errorf("a replica of %s reports %q, which is no host", server.Label, host)
		}
		addresses = append(addresses, net.JoinHostPort(host, replica["port"]))
	}
	return addresses, nil
}

// soleReplicaHost returns the host from which a server's log is read. With several, nothing says which has which port.
func soleReplicaHost(ctx context.Context, server *mysql.Server) (string, error) {
	readers, err := logReaders(ctx, server)
	if err != nil {
		return "", err
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(readers)))
	if len(hosts) != 1 {
		return "", fmt.Errorf("a replica of %s doesn't report its host", server.Label)
	}
	return hosts[0], nil
}

// logReaders returns the host of each connection that reads a server's log and is not ours, as far as the account may see them.
func logReaders(ctx context.Context, server *mysql.Server) ([]string, error) {
	rows, _, err := show(ctx, server, "SELECT host FROM information_schema.PROCESSLIST WHERE command LIKE 'Binlog Dump%' AND NOT (db<=>'"+FeedDatabase+"')")
	var hosts []string
	for _, row := range rows {
		host := row["host"]
		if colon := strings.LastIndexByte(host, ':'); colon >= 0 {
			host = host[:colon]
		}
		hosts = append(hosts, host)
	}
	return hosts, err
}
