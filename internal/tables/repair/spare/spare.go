// Package spare proposes values that a row can hold for a moment, while another row takes its unique value.
package spare

import (
	"crypto/rand"
	"fmt"
	"math"
	random "math/rand/v2"
	"strconv"
	"strings"
	"time"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// MaxTries is how many values are worth trying for one row.
const MaxTries = 40

// Ease ranks columns: the higher, the easier it is to find a spare value.
func Ease(c *tables.Column) int {
	switch {
	case c.Nullable:
		return 3
	case c.Listed():
		return 0
	case c.Base == "tinyint" || c.Base == "bit":
		return 1
	}
	return 2
}

// Value proposes a value that fits a column, and that probably no row has. old is the row's present
// value, aboveHighest is a number greater than all in the column, and try counts from 0.
func Value(c *tables.Column, old string, aboveHighest int64, try int) wire.Value {
	if c.Nullable && try == 0 {
		return wire.Value{}
	}
	digitsBeforePoint := c.Length - c.Scale
	hasFewWholeNumbers := c.Numeric() && c.Scale > 0 && digitsBeforePoint < 4
	var text string
	switch {
	case hasFewWholeNumbers && c.Base != "float": // a FLOAT would round the fraction
		_, high := bounds(c)
		digits := min(c.Scale, 9)
		text = fmt.Sprintf("%d.%0*d", random.Int64N(high+1), digits, random.Int64N(int64(math.Pow10(digits))))
	case c.Numeric():
		low, high := bounds(c)
		// A number just past the highest passes most CHECKs, and hardly moves an AUTO_INCREMENT.
		number := aboveHighest
		outOfRange := number < low || number > high
		keepsFailing := try >= MaxTries/2
		if outOfRange || keepsFailing {
			number = low + random.Int64N(high-low+1)
		}
		text = strconv.FormatInt(number, 10)
	case c.Class == tables.Time:
		layout := map[string]string{"date": time.DateOnly, "time": time.TimeOnly}[c.Base]
		if layout == "" {
			layout = time.DateTime
		}
		text = time.Unix(1+random.Int64N(math.MaxInt32), 0).UTC().Format(layout)
	case c.Listed():
		members := c.Members()
		text = members[random.IntN(len(members))]
	case c.Base == "uuid":
		text = fmt.Sprintf("%08x-0000-4000-8000-%012x", random.Uint32(), random.Uint32())
	case c.Base == "inet4":
		text = fmt.Sprintf("240.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256))
	case c.Base == "inet6":
		text = fmt.Sprintf("100::%x:%x", random.IntN(1<<16), random.IntN(1<<16))
	default:
		text = spareText(c, old)
	}
	return wire.Value{Form: wire.String, Text: text}
}

// spareText keeps as much of the old value as fits, so that a CHECK is likely to pass.
// The random part comes first, because an index may cover only a prefix.
func spareText(c *tables.Column, old string) string {
	const randomPart, longest = 8, 60
	length := c.Length
	if length < 0 {
		length = longest
	}
	text := rand.Text()[:randomPart] + old
	if c.Class == tables.Binary {
		return text[:min(len(text), length)]
	}
	runes := []rune(text)
	return string(runes[:min(len(runes), length)])
}

// bounds returns a range of whole numbers that a column can hold. It may be narrower than the column's own.
func bounds(c *tables.Column) (low, high int64) {
	bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "float": 24, "double": 53}[c.Base]
	hasDeclaredDigits := c.Class != tables.Integer && c.Length > 0 && c.Scale >= 0 // as in DECIMAL(5,2)
	switch {
	case c.Base == "year":
		return 1901, 2155
	case c.Base == "bit":
		return 0, 1<<min(c.Length, 61) - 1
	case hasDeclaredDigits:
		high = int64(math.Pow10(min(c.Length-c.Scale, 15))) - 1
	case bits == 0: // BIGINT
		high = 1<<61 - 1
	case strings.Contains(c.Type, "unsigned"):
		high = 1<<bits - 1
	default:
		high = 1<<(bits-1) - 1
	}
	if strings.Contains(c.Type, "unsigned") {
		return 0, high
	}
	return -high, high
}
