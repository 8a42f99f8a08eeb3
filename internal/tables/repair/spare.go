package repair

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

// roominess ranks columns by how easily a spare value is found.
func roominess(c *tables.Column) int {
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

// spare proposes a value that a column may hold for a moment, and likely holds
// nowhere. above is a number past all in the column.
func spare(c *tables.Column, old string, above int64, try int) wire.Value {
	if c.Nullable && try == 0 {
		return wire.Value{}
	}
	var text string
	switch {
	case c.Numeric() && c.Scale > 0 && c.Length-c.Scale < 4 && c.Base != "float": // too few whole numbers
		_, high := bounds(c)
		digits := min(c.Scale, 9)
		text = fmt.Sprintf("%d.%0*d", random.Int64N(high+1), digits, random.Int64N(int64(math.Pow10(digits))))
	case c.Numeric():
		low, high := bounds(c)
		// Just past the highest suits most CHECKs, and hardly moves an AUTO_INCREMENT.
		if above < low || above > high || try >= maxSpares/2 {
			above = low + random.Int64N(high-low+1)
		}
		text = strconv.FormatInt(above, 10)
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

// spareText keeps what it can of the old value, for the sake of CHECKs. The
// random part comes first, because an index may cover only a prefix.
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

// bounds returns whole numbers that a column can hold, though not always all of them.
func bounds(c *tables.Column) (low, high int64) {
	bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "float": 24, "double": 53}[c.Base]
	switch {
	case c.Base == "year":
		return 1901, 2155
	case c.Base == "bit":
		return 0, 1<<min(c.Length, 61) - 1
	case c.Class != tables.Integer && c.Length > 0 && c.Scale >= 0:
		high = int64(math.Pow10(min(c.Length-c.Scale, 15))) - 1
	case bits == 0:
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
