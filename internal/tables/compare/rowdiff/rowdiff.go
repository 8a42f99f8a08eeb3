// Package rowdiff finds the rows in which two tables differ.
//
// It works in three steps, each of which reads less than the one before:
//
//   - walk.go cuts the keys into blocks.
//   - bisect.go narrows a block down to its suspects: the keys whose hashes have no match.
//   - second_look.go reads the suspects again on both sides. Only what differs then is reported,
//     since the tables may be written to meanwhile.
//
// On a replica, replica.go comes before the last step, and sorts out what is only lag.
package rowdiff

import (
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Table is a table of the source, with its counterpart in the target.
type Table struct {
	// Name is the target's, as the records have it.
	Name           string
	Source, Target Side
	// Keys is the range to compare.
	Keys tables.Span
	// SortsAlike says that the two sides are sure to sort keys in the same order.
	SortsAlike bool
	// Replica is nil unless the target may lag behind the source.
	Replica *Replica
}

// A Side is one of the two tables.
type Side struct {
	// Label names its server in messages.
	Label     string
	Selection tables.Selection
	Reader    tables.Reader
}

// Options say how hard to work the servers.
type Options struct {
	// Jobs is how many blocks are compared at a time.
	Jobs int
	// BlockSize is the most rows in a block, or 0 to follow the servers' speed.
	BlockSize int
	// TransferSize is the fewest rows in a bucket.
	TransferSize int
	// Throttle is called before each block, and returns once the servers can take more work.
	Throttle func(context.Context) error
	Log      *slog.Logger
}

// An Output takes the results. Its methods are called from several goroutines.
type Output interface {
	// Wants reports whether differences of this op are asked for.
	Wants(op wire.Op) bool
	// Found must not keep the record's fields. No query is open during the call, so it may wait.
	Found(ctx context.Context, d Difference) error
	// Scanned counts rows of the source.
	Scanned(rows int)
	// Fault tells of a row that can't be compared or copied. The comparison goes on.
	Fault(err error)
	// SawWrites tells that a row has changed between the first look and the second.
	SawWrites()
}

// A Difference is a record, with what it does to foreign keys.
type Difference struct {
	Record wire.Row
	// These say whether an update changes the Selection's columns of the same name.
	// They are not known for an update with an old key.
	ChangesReferenced, ChangesReferring bool
	// Restated says that the sides look equal, and that Recheck was asked for the record all the same.
	Restated bool
}

// A RowError is a fault that concerns one row alone.
type RowError struct {
	// Key is as a record would have it.
	Key wire.Fields
	Err error
}

func (e RowError) Error() string { return e.Err.Error() }
func (e RowError) Unwrap() error { return e.Err }

// Compare reports the rows that are missing, changed or extra in the target.
func Compare(ctx context.Context, table Table, options Options, out Output) error {
	look := lookFor(table, out)
	defer look.close()
	blockPace := newPace(options.BlockSize, options.TransferSize)
	sides := readers{source: table.Source.Reader, target: table.Target.Reader}
	w := &walker{
		readers: sides, sortsAlike: table.SortsAlike, pace: blockPace, jobs: options.Jobs, throttle: options.Throttle,
		bisector: &bisector{table: table.Name, readers: sides, pace: blockPace, look: look, out: out, log: options.Log},
	}
	if err := w.walk(ctx, wholeBlock(table)); err != nil {
		return err
	}
	return look.finish(ctx)
}

// A looker takes the suspects of a table, and reports those that differ by the end of finish.
type looker interface {
	at(ctx context.Context, found suspects) error
	finish(ctx context.Context) error
	close()
}

func lookFor(table Table, out Output) looker {
	if table.Replica != nil {
		return newReplicaLook(table, out)
	}
	return newSecondLook(table, out)
}

// The sides, as places in an array.
const (
	source = 0
	target = 1
)

func otherSide(side int) int { return 1 - side }

type readers [2]tables.Reader

// onBoth runs read for the two sides at once.
func (r readers) onBoth(ctx context.Context, read func(ctx context.Context, side int, reader tables.Reader) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for side, reader := range r {
		group.Go(func() error { return read(ctx, side, reader) })
	}
	return group.Wait()
}
