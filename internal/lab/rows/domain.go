package rows

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"

	"syncpipe/internal/lab/mysqld"
)

// A domain is a column's type on each side, and the values that fit both.
type domain struct {
	types      [2]string
	collations [2]collation
	draw       func() string
	// canonical gives all spellings of a value the same text.
	canonical func(string) string
	// literal spells a value in SQL, and read is a format that selects one.
	literal func(string) string
	read    string
}

// A generator makes every random choice.
type generator struct {
	*rand.Rand
	flavours [2]mysqld.Flavour
}

func (g generator) isMariaDB(side Side) bool { return g.flavours[side] == mysqld.MariaDB }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// domain gives the target the source's type, or now and then one that holds the same values.
func (g generator) domain(sourceType string, others ...string) domain {
	d := domain{types: [2]string{sourceType, sourceType}, canonical: asIs, literal: textLiteral, read: "%s"}
	if len(others) > 0 && g.oneIn(3) {
		d.types[g.IntN(2)] = pick(g, others...)
	}
	return d
}

func asIs(text string) string { return text }

func textLiteral(text string) string { return fmt.Sprintf("_utf8mb4 X'%x'", text) }

func bytesLiteral(text string) string { return fmt.Sprintf("X'%x'", text) }

func (g generator) keyDomain() domain {
	return pick(g, g.integer, g.integer, g.bits, g.decimal, g.float, g.time, g.keyText, g.keyText, g.keyText, g.shortBytes, g.enum, g.set)()
}

func (g generator) valueDomain() domain {
	return pick(g, g.integer, g.bits, g.decimal, g.float, g.float, g.time, g.time, g.stamp, g.text, g.text, g.text,
		g.shortBytes, g.blob, g.enum, g.set, g.json, g.geometry)()
}

func (g generator) integer() domain {
	type shape struct {
		name, other string
		least       int64
		most        uint64
	}
	s := pick(g,
		shape{"tinyint(1)", "smallint", math.MinInt8, math.MaxInt8},
		shape{"mediumint unsigned", "int", 0, 1<<24 - 1},
		shape{"int", "bigint", math.MinInt32, math.MaxInt32},
		shape{"int(8) unsigned zerofill", "int unsigned", 0, math.MaxUint32},
		shape{"bigint", "bigint", math.MinInt64, math.MaxInt64},
		shape{"bigint unsigned", "bigint unsigned zerofill", 0, math.MaxUint64})
	d := g.domain(s.name, s.other, s.other, "decimal(22,2)")
	d.literal, d.canonical, d.read = asIs, trimFraction, "CAST(%s AS DECIMAL(20))"
	d.draw = func() string {
		// Neighbours at the ends of the range are one and the same as doubles.
		n := pick(g, g.Uint64N(100), s.most-g.Uint64N(20), g.Uint64N(s.most), g.Uint64N(s.most)>>g.IntN(40))
		if s.least < 0 && g.oneIn(2) {
			return fmt.Sprint(-int64(n) - 1)
		}
		return fmt.Sprint(n)
	}
	return d
}

func (g generator) bits() domain {
	width := pick(g, 1, 13, 64)
	d := g.domain(fmt.Sprintf("bit(%d)", width), "bit(64)", "bigint unsigned")
	d.draw = func() string { return fmt.Sprint(pick(g, g.Uint64(), ^g.Uint64N(9), g.Uint64N(99)) & (1<<width - 1)) }
	if g.oneIn(3) {
		d = g.domain("year", "smallint")
		d.draw = func() string { return fmt.Sprint(pick(g, 0, 2000, 1901+g.IntN(255), 1901+g.IntN(255))) }
	}
	d.literal, d.read = asIs, "CAST(%s AS UNSIGNED)"
	return d
}

func (g generator) decimal() domain {
	size := pick(g, [2]int{8, 2}, [2]int{22, 0}, [2]int{35, 30})
	whole, scale := size[0], size[1]
	d := g.domain(fmt.Sprintf("decimal(%d,%d)", whole+scale, scale), "decimal(65,30)")
	d.literal = asIs
	d.canonical = func(text string) string {
		if n, ok := new(big.Rat).SetString(text); ok {
			return trimFraction(n.FloatString(65))
		}
		return text
	}
	digits := func(n int) string {
		text := []byte(strings.Repeat(pick(g, "0", "9"), n))
		for i := max(0, n-pick(g, 0, 1, 2, n)); i < n; i++ {
			text[i] = byte('0' + g.IntN(10))
		}
		return string(text)
	}
	d.draw = func() string { return pick(g, "", "-") + digits(whole) + "." + digits(scale) + "0" }
	return d
}

func trimFraction(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func (g generator) float() domain {
	d, size := g.domain("double"), 64
	edges := []float64{0, 0.1, 0.30000000000000004, 0.3, 1e15, 1e21, 1e-7, math.MaxFloat64, 2.2250738585072014e-308, 1<<53 + 2}
	if g.oneIn(2) {
		d, size = g.domain("float", "double"), 32
		edges = []float64{0, 0.1, 16777215, 16777214, 1.0000001, 1, math.MaxFloat32, 1.17549435e-38}
	}
	d.literal = asIs
	d.canonical = func(text string) string {
		if f, err := strconv.ParseFloat(text, size); err == nil {
			return strconv.FormatFloat(f, 'e', -1, 64)
		}
		return text
	}
	d.draw = func() string {
		f := pick(g, pick(g, edges...), g.Float64()*math.Pow10(g.IntN(50)-25), float64(g.IntN(999))/10)
		if f != 0 && g.oneIn(2) {
			f = -f
		}
		return fmt.Sprint(f)
	}
	return d
}

func (g generator) time() domain {
	digits := pick(g, 0, 3, 6)
	clock := func(hours int) string {
		fraction := fmt.Sprintf("%06d", pick(g, 0, 1, 500000, g.IntN(1e6)))[:digits]
		return pick(g, "00:00:00", "10:00:10", fmt.Sprintf("%02d:%02d:%02d", g.IntN(hours), g.IntN(60), g.IntN(60))) + "." + fraction
	}
	day := func(first, years int) string {
		return fmt.Sprintf("%d-%02d-%02d", first+g.IntN(years), 1+g.IntN(12), 1+g.IntN(28))
	}
	anyDay := func() string {
		return pick(g, day(1000, 9000), day(2020, 1), pick(g, "0000-00-00", "2024-00-00", "2023-02-30", "9999-12-31"))
	}
	base := pick(g, "date", "datetime", "timestamp", "time")
	d := g.domain(fmt.Sprintf("%s(%d)", base, digits), base+"(6)")
	switch base {
	case "date":
		d = g.domain(base, "datetime", "datetime(3)")
		d.draw = anyDay
	case "datetime":
		d.draw = func() string { return anyDay() + " " + clock(24) }
	case "timestamp":
		d = g.domain(fmt.Sprintf("timestamp(%d)", digits), "timestamp(6)", "datetime(6)")
		// The two dates are those on which clocks in Europe skip and repeat an hour.
		d.draw = func() string {
			return pick(g, day(1971, 66)+" "+clock(24), pick(g, "2024-03-31 ", "2024-10-27 ")+clock(4), "0000-00-00")
		}
	case "time":
		d.draw = func() string {
			text := clock(838)
			if strings.Trim(text, "0:.") != "" && g.oneIn(2) {
				return "-" + text
			}
			return text
		}
	}
	d.read = "CAST(%s AS CHAR)"
	d.canonical = func(text string) string { return strings.TrimSuffix(trimFraction(text), " 00:00:00") }
	return d
}

// stamp is a column that the server would set by itself in an UPDATE that doesn't name it.
func (g generator) stamp() domain {
	d := g.domain("datetime DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP")
	d.read = "CAST(%s AS CHAR)"
	d.draw = func() string { return fmt.Sprintf("2020-01-01 10:00:%02d", g.IntN(60)) }
	return d
}

func (g generator) json() domain {
	d := g.domain("json", "longtext")
	d.canonical = func(text string) string {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var document any
		if decoder.Decode(&document) != nil {
			return text
		}
		sorted, _ := json.Marshal(document) // it was JSON a moment ago
		return string(sorted)
	}
	scalar := func() string {
		return pick(g, "null", "true", "1", `"1"`, "0.5", "9007199254740992", "9007199254740993", `"é😀"`, `"a\"\\\n<"`, `"a, b: c"`, "[]", "{}")
	}
	d.draw = func() string {
		return pick(g, scalar(), "["+scalar()+","+scalar()+"]", `{"aa":`+scalar()+`,"b":{"c":`+scalar()+"}}")
	}
	return d
}

func (g generator) geometry() domain {
	d := g.domain("point", "geometry")
	d.literal = bytesLiteral
	d.draw = func() string {
		point := binary.LittleEndian.AppendUint32(nil, pick[uint32](g, 0, 4326))
		point = append(point, 1, 1, 0, 0, 0) // WKB: little-endian, a point
		for range 2 {
			point = binary.LittleEndian.AppendUint64(point, math.Float64bits(pick(g, 2, g.Float64()*90)))
		}
		return string(point)
	}
	return d
}
