package repair

import (
	"hash/maphash"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A forecast is how the target would differ by now, had the script so far been run.
type forecast struct {
	seed maphash.Seed
	// facts holds hashes of tokens. Those of rows are false for one that is deleted.
	facts map[uint64]bool
	// supposed holds those of the changes that are being tried together.
	supposed map[uint64]bool
	// keys holds the columns by which records name each table's rows.
	keys map[tables.Name][]*tables.Column
}

// maxFacts bounds the memory. Past it, the script's own checks have the last word.
const maxFacts = 400_000

func newForecast() *forecast {
	return &forecast{seed: maphash.MakeSeed(), facts: map[uint64]bool{}, keys: map[tables.Name][]*tables.Column{}}
}

func (f *forecast) hash(t token) uint64 { return maphash.Comparable(f.seed, t) }

func (f *forecast) has(t token) bool { return f.facts[f.hash(t)] || f.supposed[f.hash(t)] }

// overflowed reports that a token may hold though has denies it.
func (f *forecast) overflowed() bool { return len(f.facts) >= maxFacts }

func (f *forecast) row(t *table, key tables.Key) uint64 {
	return f.hash(token{table: t.id, tuple: key})
}

// learn takes note of a group that is being printed.
func (f *forecast) learn(group []*change) {
	if !f.overflowed() {
		f.note(f.facts, group)
	}
	for _, c := range group {
		row := f.row(c.table, c.key)
		if _, known := f.facts[row]; known || !f.overflowed() && (c.before == nil || c.op == wire.Delete || c.renames) {
			f.facts[row] = c.op != wire.Delete
		}
	}
}

// suppose takes changes as made, in place of those supposed before.
func (f *forecast) suppose(changes []*change) {
	f.supposed = map[uint64]bool{}
	for _, group := range groups(changes) {
		f.note(f.supposed, group)
	}
}

func (f *forecast) note(into map[uint64]bool, group []*change) {
	t := group[0].table
	f.keys[t.id] = group[0].keyColumns
	note := func(probes []probe, at place, r role) {
		for _, p := range probes {
			into[f.hash(at.token(r, blur(at.columns, p.tuple)))] = true
		}
	}
	move := func(columns []*tables.Column) (given, taken []probe) {
		given, taken = moves(group, columns, (*change).after)
		for _, p := range given {
			into[f.hash(t.place(columns).token(vacates, p.present()))] = true
		}
		return given, taken
	}
	for _, index := range t.Unique {
		if _, taken := move(index); !tables.Subset(index, group[0].keyColumns) {
			note(taken, t.place(index), offers)
		}
	}
	for _, l := range t.parents {
		_, taken := move(l.near)
		note(taken, l.far, refers)
	}
	for _, l := range t.children {
		given, taken := move(l.near)
		note(given, t.place(l.near), frees)
		note(taken, t.place(l.near), offers)
	}
}

// says returns a test of whether some change has done that with a probe's values.
func (f *forecast) says(r role, at place) func(probe) bool {
	return func(p probe) bool { return f.has(at.token(r, blur(at.columns, p.tuple))) }
}

// correct amends what locate has found for a row that the script has already made or deleted.
func (f *forecast) correct(c *change) {
	switch exists, known := f.facts[f.row(c.table, c.key)]; {
	case known && !exists && !c.renames:
		c.before = nil
	case exists && (c.before == nil || c.renames):
		c.before, c.renames = make(image, len(c.table.watched)), false
		if c.op != wire.Delete {
			c.before = c.after()
		}
	}
}

// blur drops the letter case that the columns' collations may ignore.
func blur(columns []*tables.Column, tuple tables.Key) tables.Key {
	var packed []byte
	for i, f := range tuple.Fields(columns) {
		if columns[i].Class == tables.Text {
			f.Text = strings.ToLower(f.Text)
		}
		packed = tables.AppendPacked(packed, f.Text)
	}
	return tables.Key(packed)
}
