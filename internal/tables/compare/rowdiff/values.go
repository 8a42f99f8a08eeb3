package rowdiff

import (
	"crypto/sha256"

	"syncpipe/internal/tables"
)

// digestValues stands for the values of the columns that are compared by value, however a server spells them.
// It is the SHA-256 of each, end to end.
func digestValues(columns tables.Pairs, values [][]byte) string {
	var digests []byte
	for i, p := range columns {
		var digest [sha256.Size]byte // which stands for NULL
		if values[i] != nil {
			digest = sha256.Sum256(p.Canonical(values[i]))
		}
		digests = append(digests, digest[:]...)
	}
	return string(digests)
}
