// Package pool keeps a client working within a server's limit on connections.
package pool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	// maxSpareTime is how long a shared pool keeps a connection that nobody uses.
	maxSpareTime = 20 * time.Millisecond
	// After a refusal the server is asked again soon if we have no connection, and seldom if we have.
	retryWithNone = 50 * time.Millisecond
	retryWithSome = 2 * time.Second
	// maxTurn is how long a shared pool keeps a busy connection: the next stage may be waiting for it.
	maxTurn = 10 * time.Second
)

// Options say how a Pool gets its connections.
type Options struct {
	Connect func(context.Context) (driver.Conn, error)
	// IsOverLimit reports whether Connect has failed only because the server has too many connections.
	IsOverLimit func(error) bool
	// Patience is how long a statement waits while no connection comes free, or 0 for no end.
	Patience time.Duration
	Warn     func(string)
}

// A Pool lies under database/sql. Until it meets the server's limit, it only opens and closes
// connections for it. From then on it is shared: statements take turns on the connections that
// there are, and none is kept idle, since the other stage of the pipeline may need it.
type Pool struct {
	options Options
	db      *sql.DB

	mu     sync.Mutex
	shared bool
	closed bool
	// open counts the connections, and spare holds those that nobody uses.
	open  int
	spare []*connection
	// freed is closed and replaced whenever a connection comes back.
	freed chan struct{}
	// refusal is the server's latest, and nextDial is when it may be asked again.
	refusal  error
	nextDial time.Time
	// checker is the driver's conversion of arguments, which needs no live connection.
	checker driver.NamedValueChecker
}

// driverConn is what the driver's connections can do.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

type connection struct {
	driver driverConn
	opened time.Time
	expiry *time.Timer // runs while it is spare
}

// New returns a Pool without any connection.
func New(options Options) *Pool {
	p := &Pool{options: options, freed: make(chan struct{})}
	p.db = sql.OpenDB(p)
	return p
}

// DB runs statements on the pool's connections. Closing it closes the pool.
func (p *Pool) DB() *sql.DB { return p.db }

// Connect implements driver.Connector.
func (p *Pool) Connect(context.Context) (driver.Conn, error) { return &lease{pool: p}, nil }

// Driver implements driver.Connector.
func (*Pool) Driver() driver.Driver { return mysql.MySQLDriver{} }

// Close is called by the Close of db.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	spare := slices.Clone(p.spare)
	p.mu.Unlock()
	for _, c := range spare {
		p.expire(c)
	}
	return nil
}

// Share makes the pool a shared one: database/sql then hands back each connection after use.
func (p *Pool) Share() {
	p.mu.Lock()
	p.shared = true
	p.mu.Unlock()
	p.db.SetMaxIdleConns(0)
}

// errNoRoom says that there is no connection at the moment.
var errNoRoom = errors.New("no connection is free")

// take waits for a connection.
func (p *Pool) take(ctx context.Context) (*connection, error) {
	waitingSince := time.Now()
	for {
		p.mu.Lock()
		freed, refusal := p.freed, p.refusal
		p.mu.Unlock()
		c, err := p.tryTake(ctx)
		if !errors.Is(err, errNoRoom) {
			return c, err
		}
		timedOut := p.options.Patience > 0 && time.Since(waitingSince) > p.options.Patience
		if refusal != nil && timedOut {
			return nil, fmt.Errorf("no connection came free within --timeout: %w", refusal)
		}
		select {
		case <-freed:
			waitingSince = time.Now()
		case <-time.After(retryWithNone):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryTake returns a spare connection, a new one, or errNoRoom.
func (p *Pool) tryTake(ctx context.Context) (*connection, error) {
	for c := p.takeSpare(); c != nil; c = p.takeSpare() {
		if c.driver.ResetSession(ctx) == nil {
			return c, nil
		}
		p.giveBack(c, false)
	}
	if !p.mayDial() {
		return nil, errNoRoom
	}
	conn, err := p.options.Connect(ctx)
	if p.options.IsOverLimit(err) {
		p.noteRefusal(err)
		return nil, errNoRoom
	} else if err != nil {
		return nil, err
	}
	c := &connection{driver: conn.(driverConn), opened: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open++
	p.checker, p.nextDial = c.driver, time.Time{}
	return c, nil
}

func (p *Pool) takeSpare() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spare) == 0 {
		return nil
	}
	c := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	c.expiry.Stop()
	return c
}

// mayDial lets one caller at a time try a server that has refused.
func (p *Pool) mayDial() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.nextDial) {
		return false
	}
	if p.refusal != nil {
		p.postponeDial()
	}
	return true
}

// postponeDial is called with the mutex held.
func (p *Pool) postponeDial() {
	p.nextDial = time.Now().Add(retryWithNone)
	if p.open > 0 {
		p.nextDial = time.Now().Add(retryWithSome)
	}
}

func (p *Pool) noteRefusal(err error) {
	p.mu.Lock()
	first := p.refusal == nil
	p.refusal = err
	p.postponeDial()
	p.mu.Unlock()
	if first {
		p.options.Warn(fmt.Sprintf("allows no more connections, so statements wait their turn: %v", err))
		p.Share()
	}
}

// giveBack keeps a connection for the next statement, or closes it.
func (p *Pool) giveBack(c *connection, reusable bool) {
	p.mu.Lock()
	turnIsOver := p.shared && time.Since(c.opened) > maxTurn
	keep := reusable && p.shared && !p.closed && !turnIsOver
	switch {
	case keep:
		p.spare = append(p.spare, c)
		c.expiry = time.AfterFunc(maxSpareTime, func() { p.expire(c) })
	case turnIsOver:
		p.open--
		p.nextDial = time.Now().Add(3 * retryWithNone) // lets in whoever else is trying
	default:
		p.open--
		p.nextDial = time.Time{}
	}
	close(p.freed)
	p.freed = make(chan struct{})
	p.mu.Unlock()
	if !keep {
		_ = c.driver.Close() // no work is outstanding on it
	}
}

// expire closes a connection if it is still spare.
func (p *Pool) expire(c *connection) {
	p.mu.Lock()
	i := slices.Index(p.spare, c)
	if i >= 0 {
		p.spare = slices.Delete(p.spare, i, i+1)
	}
	p.mu.Unlock()
	if i >= 0 {
		p.giveBack(c, false)
	}
}
