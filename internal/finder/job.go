package finder

import (
	"context"
	"errors"

	"syncpipe/internal/wire"
)

// An Item names a file, a row or a document. Both parts are the Job's own spelling, and may hold any bytes.
type Item struct {
	Unit string
	// Key is "" for the whole unit. The zero Item is the whole job.
	Key string
}

// A Suspect is an item to look at.
type Suspect struct {
	Item
	// SourceChanged and TargetChanged say which feeds have named it since it was last seen equal.
	SourceChanged, TargetChanged bool
	// Restate says that a record for it may still be on its way. If the sides look equal,
	// the Job must give Sink.Restate the record that says so: the source's item, or a delete if neither has it.
	Restate bool
	// LastState is what Identify gave for its last record, or 0 if that is not known.
	LastState uint64
}

// ErrOutside is for a record that the operands or the narrowing flags leave out.
var ErrOutside = errors.New("outside this job")

// A Job is a comparison that can be done piece by piece, and again and again. It gives its results to the Sink.
//
// Compare, Recheck and Definitions are called one at a time. An error of theirs is taken
// to pass, as a lost connection does, unless it is Fatal; so each call must be able to start afresh.
// Definitions may have changed between any two calls.
type Job interface {
	// Compare does what a plain run does, for these units, or with none for all that the operands
	// reach by now. A unit that the operands no longer reach is no error.
	Compare(ctx context.Context, units []string) error
	// Recheck gives suspects their second look. They are distinct, in order of unit and key, and all have a key.
	// One counts as equal unless the Sink is told of it. Other items may be reported too, such as the rows that
	// a delete cascades to: the records of one call must be safe to apply without those of the next.
	Recheck(ctx context.Context, suspects []Suspect) error
	// Definitions reports the table, index and object records that Compare would, and compares no items.
	Definitions(ctx context.Context) error

	// Identify returns the item of a record that is no definition. state is a hash of what the record makes
	// the item, the same for a create, an update and a restatement. It may be called from several goroutines.
	Identify(d wire.Difference) (item Item, state uint64)
	// ItemsOf returns the items that a saved record names, or ErrOutside. The record is no definition.
	ItemsOf(ctx context.Context, record wire.Record) ([]Item, error)
	// Describe names an item for people. It may be called while the other methods run.
	Describe(item Item) string

	// Watch opens a side's feed at a position that Changes.Reached was given, or with "" at the present.
	// If that position is lost, it tells of a gap and starts at the present. A Compare that starts after it has
	// returned must see every change that the feed won't give. A side without a log gives a nil Feed,
	// after Changes.Blind. It is called again after a feed has failed, while the other methods run.
	Watch(ctx context.Context, side Side, position string, changes Changes) (Feed, error)
}

// A Side is the source or the target.
type Side int

// The sides.
const (
	Source Side = iota
	Target
)

func (s Side) String() string { return [...]string{"source", "target"}[s] }

// A Feed gives one side's changes to the Changes that it was opened with.
type Feed interface {
	// Run reads changes until ctx ends or the feed fails, and then frees all that the feed holds. It is called once.
	Run(ctx context.Context) error
	// CatchUp returns when every change that was made before the call has been given.
	// It is called while Run runs, and its ctx ends when Run has returned.
	CatchUp(ctx context.Context) error
}

// Changes take what a feed has read. The methods don't wait for the comparison, and may be called at the same time.
type Changes interface {
	// Add names items that may have changed. A look at them from now on must see the change.
	Add(items ...Item)
	// Gap says that a unit, or with "" any unit, may have changed in ways that the feed can't name.
	// The user is told why, unless that is "".
	Gap(unit, why string)
	// Redefined says that a definition may have changed, and no item with it.
	Redefined()
	// Blind says that the feed never sees some changes of a unit, the whole job or an item
	// such as a mounted directory. It is then compared repeatedly. why says what would make that needless.
	Blind(item Item, why string)
	// Owed reports whether a comparison of the unit will start later. The target's
	// feed may then pass over the unit's changes up to a position that it took before it asked.
	Owed(unit string) bool
	// Reached says that every change before a position has been given. A feed that can't resume never calls it.
	Reached(position string)
}
