package reader

import (
	"math"
	"testing"

	"syncpipe/internal/tables"
)

func TestAListOfMarksHasOnlySignedNumbers(t *testing.T) {
	got := hasMark("crc", "hash", []tables.Mark{{CRC: 1, Hash: 7}, {CRC: 2, Hash: math.MaxUint64}})
	if want := "IF(crc IN (1,2),((hash)>>1) IN (3,9223372036854775807),FALSE)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
