package cli

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes above 0, as in 4096, 5MB or 1GiB.
type Size int64

// UnmarshalText reads a flag's value.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > math.MaxInt64 {
		return fmt.Errorf("want a size such as 4096, 5MB or 1GiB, got %q", text)
	}
	*s = Size(n)
	return nil
}

// A Duration is a time above 0, as in 500ms or 2m. A bare number is in seconds.
type Duration time.Duration

// UnmarshalText reads a flag's value.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if _, notNumber := strconv.ParseFloat(string(text), 64); notNumber == nil {
		parsed, err = time.ParseDuration(string(text) + "s")
	}
	if err != nil || parsed <= 0 {
		return fmt.Errorf("want a time above 0 such as 5, 500ms or 2m, got %q", text)
	}
	*d = Duration(parsed)
	return nil
}

// A Count is a whole number above 0. It is 0 only where its flag was left out.
type Count int

// UnmarshalText reads a flag's value.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || n < 1 {
		return fmt.Errorf("want a whole number from 1 to %d, got %q", math.MaxInt32, text)
	}
	*c = Count(n)
	return nil
}
