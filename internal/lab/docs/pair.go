// Package docs makes random documents, and two indices of them with planted differences.
package docs

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Properties maps the two fields of every document: a "level" of info or warn,
// which is the same on both sides, and "data" of any shape.
const Properties = `"level":{"type":"keyword"},"data":{"type":"object","enabled":false}`

// A Doc is a document as it is sent.
type Doc struct {
	ID, Routing, Level, Source string
}

// A Difference is a planted one. From is nil for an extra document, and To for a missing one.
type Difference struct {
	From, To *Doc
	// Changed says that the content differs, and not just the routing.
	Changed bool
}

// A Pair is the documents of two indices, each in an order of its own. Those
// that are in no Difference mean the same, but may be spelt otherwise.
type Pair struct {
	Source, Target []Doc
	Differences    []Difference
}

// Random makes documents under n ids. So many of them are spread over several lines.
func Random(r *rand.Rand, n, multiline int) Pair {
	var p Pair
	// With few respellings a finder may look each one up, and with many it must change its ways.
	respelt := pick(r, 2, 30, 100)
	for i, id := range randomIDs(r, n) {
		gaps := pick(r, []string{""}, []string{""}, []string{"", " ", "\t", "  "})
		if i < multiline {
			gaps = []string{"", "\n  ", "\r\n"}
		}
		level, data := pick(r, "info", "warn"), randomObject(r, 3)
		write := func(data value) string { return spell(r, object{"level": text(level), "data": data}, gaps...) }
		from := &Doc{id, randomRouting(r, id), level, write(data)}
		to := new(*from)
		if r.IntN(100) < respelt {
			to.Source = write(data)
		}
		// Every kind comes in turn, so that a few documents have them all.
		fate := (i + 1) % 24
		changed := slices.Contains([]int{1, 2, 3, 4}, fate)
		if changed {
			to.Source = write(data.changed(r))
		}
		for (fate == 4 || fate == 5 || fate == 6) && to.Routing == from.Routing {
			to.Routing = randomRouting(r, id)
		}
		if fate == 7 {
			from = nil
		} else {
			p.Source = append(p.Source, *from)
		}
		if fate == 8 {
			to = nil
		} else {
			p.Target = append(p.Target, *to)
		}
		if 1 <= fate && fate <= 8 {
			p.Differences = append(p.Differences, Difference{from, to, changed})
		}
	}
	r.Shuffle(len(p.Target), func(i, j int) { p.Target[i], p.Target[j] = p.Target[j], p.Target[i] })
	return p
}

const longestID = 512

// A server packs numbers and base64 in ways of their own, so some ids are nearly such.
func randomIDs(r *rand.Rand, n int) (ids []string) {
	for seen := map[string]bool{}; len(ids) < n; {
		serial, odd := strconv.Itoa(r.IntN(n)), randomText(r, 1+r.IntN(3))
		id := pick(r, serial, "00"+serial, serial+" ", "AbC-_"+serial, "abc-_"+serial, "a/b?c#"+serial, odd, odd+serial,
			strings.Repeat("x", longestID-len(odd))+odd)
		if !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// The id as a routing picks the same shard as none, and yet is another routing.
func randomRouting(r *rand.Rand, id string) string {
	return pick(r, "", "", "", id, "u"+strconv.Itoa(r.IntN(5)), randomText(r, 1+r.IntN(2)))
}
