package harness

import (
	"crypto/rand"
	"strings"
)

// UniqueName returns a name for a database, or a start for the names of indices, that no other test has.
func UniqueName() string { return "lab" + strings.ToLower(rand.Text()[:8]) }
