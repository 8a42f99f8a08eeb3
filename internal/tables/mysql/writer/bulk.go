package writer

import (
	"math"
	"time"
)

const (
	// nearby is a round trip so short that more statements cost less than long ones.
	nearby = 500 * time.Microsecond
	// nearbyValues keeps a prepared INSERT small enough for the processor's cache: the server
	// has an object of some hundred bytes for each value, and passes over them all several times.
	nearbyValues = 2000
)

// BulkValues is the most values that an INSERT should have when many follow each other.
func (t *Target) BulkValues() int {
	if t.server.MariaDB && t.isNearby.Load() {
		return nearbyValues
	}
	return math.MaxUint16 // all that a prepared statement can have
}

// noteRoundTrip takes the time of a trivial statement. One quick answer is proof, whereas a slow one may be due to load.
func (t *Target) noteRoundTrip(took time.Duration) {
	if took < nearby {
		t.isNearby.Store(true)
	}
}

// BulkValues is the server's.
func (s *Script) BulkValues() int { return s.target.BulkValues() }
