package tables

import (
	"strconv"
	"strings"
)

// Seen stands for a row of a replica as it was at one moment: a checksum of the table's
// columns, a dash, and a hash of all their values. A record carries it from the finder to apply.
type Seen string

// SeenAbsent says that there was no such row.
const SeenAbsent Seen = "absent"

// Comparable reports whether both were taken from the same columns, so that a difference means another row.
func (s Seen) Comparable(other Seen) bool {
	columns, _, _ := strings.Cut(string(s), "-")
	otherColumns, _, _ := strings.Cut(string(other), "-")
	return columns == otherColumns || s == SeenAbsent || other == SeenAbsent
}

// SeenCopies is the Seen of a row without a key, which can only gain or lose copies.
func SeenCopies(count int64) Seen {
	if count == 0 {
		return SeenAbsent
	}
	return Seen("copies-" + strconv.FormatInt(count, 10))
}

// A finder tells drift from lag by waiting for the replica to catch up, and reading the row again.
const (
	// StillWaits is how many waits a row must outlast unchanged. One would be fooled by a row that
	// changes and changes back, or by a transaction that shows in the table before it does in the position.
	StillWaits = 2
	// MaxWaits is when a row that keeps changing is given up.
	MaxWaits = 12
)
