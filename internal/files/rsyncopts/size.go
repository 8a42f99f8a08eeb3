package rsyncopts

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	errNoSeconds = errors.New("want a whole number of seconds")
	errNoSize    = errors.New("want a size such as 500, 100k, 1.5m or 2gb")

	sizeForm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(?:([BKMGTP])(B|IB)?)?([-+]1)?$`)
)

// ParseSize reads a size as rsync does: "k" and "kib" are 1024, "kb" is 1000, and
// "+1" or "-1" may follow. A bare number counts in defaultUnit, such as 'B' or 'K'.
func ParseSize(text string, defaultUnit byte) (int64, error) {
	parts := sizeForm.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, errNoSize
	}
	number, _ := strconv.ParseFloat(parts[1], 64) // one that is too large reads as infinity
	unit, base := defaultUnit, 1024.0
	if parts[2] != "" {
		unit = parts[2][0]
	}
	if parts[3] == "B" {
		base = 1000
	}
	size := number * math.Pow(base, float64(strings.IndexByte("BKMGTP", unit)))
	offset, _ := strconv.ParseInt(parts[4], 10, 64) // 0 if there is none
	if size >= math.MaxInt64 || int64(size)+offset < 0 {
		return 0, errNoSize
	}
	return int64(size) + offset, nil
}

func parseLimit(text string) (*int64, error) {
	size, err := ParseSize(text, 'B')
	return &size, err
}
