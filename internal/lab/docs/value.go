package docs

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A value is what a piece of JSON means, apart from any spelling.
type value interface {
	// spell writes it in one of the many ways that mean the same.
	spell(s *speller)
	// changed returns a value that differs as little as can be.
	changed(r *rand.Rand) value
}

type (
	// A number is digits × 10^exponent. Its digits start with 0 only if that is all.
	number struct {
		negative bool
		digits   string
		exponent int
	}
	text    string
	literal string // true, false or null
	array   []value
	object  map[string]value
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// awkward are parts of strings, names, ids and routings.
var awkward = []string{
	"a", "A", "0", "1.0", " ", "\t", "\n", "\r", "\x01", "\x7f", `"`, `\`, `\u0041`, "/", "//", "/*", "?", "#", "%", "%2F", "+", "&", ",", ":", ".", "*",
	"{", "}", "[", "<", "\u00e9", "e\u0301", "ß", "日本", "😀", "\u2028", "\ufeff", "\ufffd", "null", `"_source":`, "_id",
}

func randomText(r *rand.Rand, parts int) (s string) {
	for range parts {
		s += pick(r, awkward...)
	}
	return s
}

func randomNumber(r *rand.Rand) number {
	digits := pick(r, "0", "1", "10", "9007199254740992", "9007199254740993", "9223372036854775807", "18446744073709551616",
		"30000000000000004", "123456789012345678901234567890123456789", strconv.Itoa(r.IntN(1000)), strconv.FormatUint(r.Uint64(), 10))
	return number{r.IntN(4) == 0, digits, pick(r, 0, 0, 0, -1, -2, -17, 3, 22, 400, -400)}
}

func randomValue(r *rand.Rand, depth int) value {
	switch kind := r.IntN(10); {
	case kind < 2 && depth > 0:
		return randomObject(r, depth-1)
	case kind < 4 && depth > 0:
		items := make(array, r.IntN(4))
		for i := range items {
			items[i] = randomValue(r, depth-1)
		}
		return items
	case kind < 5:
		return pick[literal](r, "true", "false", "null")
	case kind < 7:
		return text(randomText(r, r.IntN(5)))
	}
	return randomNumber(r)
}

func randomObject(r *rand.Rand, depth int) object {
	members := object{}
	for range r.IntN(6) {
		members[randomText(r, 1+r.IntN(2))] = randomValue(r, depth)
	}
	return members
}

func (o object) names() []string { return slices.Sorted(maps.Keys(o)) }

func (n number) changed(r *rand.Rand) value {
	switch how := r.IntN(6); {
	case how == 0:
		return text(n.digits)
	case n.digits == "0":
		return number{n.negative, "1", -400}
	case how == 1:
		n.negative = !n.negative
	case how == 2:
		n.exponent++
	case how == 3: // too little for a float64 to notice
		n.digits, n.exponent = n.digits+"00000000000000000001", n.exponent-20
	default:
		last := len(n.digits) - 1
		n.digits = n.digits[:last] + string(rune(n.digits[last]^1))
	}
	return n
}

func (t text) changed(r *rand.Rand) value {
	return pick[value](r, t+" ", " "+t, t+"\x00", t+"\u0301", array{t})
}

func (l literal) changed(r *rand.Rand) value {
	return pick[value](r, text(l), array{}, object{}, number{digits: "0"}, map[literal]literal{"true": "false", "false": "null", "null": "false"}[l])
}

func (a array) changed(r *rand.Rand) value {
	if len(a) == 0 {
		return pick[value](r, object{}, literal("null"), array{array{}})
	}
	a = slices.Clone(a)
	switch i, how := r.IntN(len(a)), r.IntN(6); {
	case how == 0:
		return append(a, a[i])
	case how == 1:
		return array{a[:i], a[i:]}
	case how < 4 && len(a) > 1 && unlike(a[0], a[1]):
		a[0], a[1] = a[1], a[0]
	default:
		a[i] = a[i].changed(r)
	}
	return a
}

// unlike is true only where two values are sure to differ.
func unlike(a, b value) bool {
	first, isText := a.(text)
	second, bothAre := b.(text)
	return isText != bothAre || first != second
}

func (o object) changed(r *rand.Rand) value {
	o, names := maps.Clone(o), o.names()
	if len(names) == 0 || r.IntN(10) == 0 {
		o["new"] = pick[value](r, literal("null"), array{}, object{}, text(""))
		return o
	}
	switch name, other, how := pick(r, names...), pick(r, names...), r.IntN(8); {
	case how == 0:
		delete(o, name)
	case how == 1:
		o[name+"x"] = o[name]
		delete(o, name)
	case how == 2 && unlike(o[name], o[other]):
		o[name], o[other] = o[other], o[name]
	default:
		o[name] = o[name].changed(r)
	}
	return o
}
