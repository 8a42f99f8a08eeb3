package scan

import (
	"context"
	"time"

	"syncpipe/internal/wire"
)

// An Engine scans one job any number of times, one scan at a time. It keeps its
// connections in between, and makes them again when they have failed.
type Engine interface {
	// Scan reports the differences. Each report must want the same ops.
	Scan(ctx context.Context, focus Focus, report Report) error
	Close()
}

// A Focus says what one scan looks at, and how closely. The zero value is a plain scan of everything.
type Focus struct {
	// Paths are the entries to compare, or nil for all. The directories above them are not
	// compared. A directory that must go from the target is compared with all that it holds.
	Paths []string
	// Subtrees adds all that is below the Paths.
	Subtrees bool
	// Following says that what is written during the scan will have a look of its own.
	Following bool
	// ComparesContent, if set, picks the source's files for which an equal size and time are not enough.
	ComparesContent func(path string, size int64, modified time.Time) bool
	// Equal, if set, takes the entries that need no record: an update for one that both
	// sides have, and a delete for one of the Paths that neither has. A record that the scan reports overrules it.
	Equal func(record wire.File)
}

// A PathError is a fault that concerns only one path, and what is below it.
type PathError struct {
	Path string
	Err  error
}

func (e PathError) Error() string { return e.Err.Error() }
func (e PathError) Unwrap() error { return e.Err }
