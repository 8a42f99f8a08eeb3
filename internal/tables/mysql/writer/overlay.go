package writer

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
)

const overlayMemory = 8 << 20

// An overlay is how the target would differ by now, had the script so far been run.
type overlay struct {
	// facts maps two kinds of thing to a number. For a value of a constraint, that is how many more rows
	// have it than on the server. For a row, it is untouched, deleted, or 1 + the number of its entry in images.
	facts  *spill.Map
	images *spill.Log
	// undo holds the earlier state of each fact that the open transaction has set.
	undo *spill.Log
	err  error
}

// The states of a row that has no image.
const (
	untouched = 0
	deleted   = -1
)

func newOverlay() *overlay {
	return &overlay{facts: spill.NewMap(overlayMemory), images: spill.NewLog(overlayMemory), undo: spill.NewLog(overlayMemory / 8)}
}

func (o *overlay) close() {
	o.facts.Close()
	o.images.Close()
	o.undo.Close()
}

// failure returns the first error of the temporary files.
func (o *overlay) failure() error {
	return tables.WithCause(tables.Fatal, cmp.Or(o.err, o.facts.Err()))
}

func (o *overlay) keepError(err error) { o.err = cmp.Or(o.err, err) }

func (o *overlay) set(fact spill.Hash, value int64) {
	earlier, _ := o.facts.Get(fact)
	_, err := o.undo.Add(binary.BigEndian.AppendUint64(fact.Append(nil), uint64(earlier)))
	o.keepError(err)
	o.facts.Put(fact, value)
}

func (o *overlay) commit() {
	o.undo.Close()
	o.undo = spill.NewLog(overlayMemory / 8)
}

func (o *overlay) rollback() {
	for number := o.undo.Len() - 1; number >= 0; number-- {
		entry, err := o.undo.Get(number)
		if err != nil {
			o.keepError(err)
			break
		}
		o.facts.Put(spill.ReadHash(entry), int64(binary.BigEndian.Uint64(entry[spill.HashSize:])))
	}
	o.commit()
}

// A scope is a prefix that keeps apart the facts about different tables and columns.
type scope string

// rowScope takes in the watched columns, since an image means nothing once they have changed.
func rowScope(table *tables.LinkedTable, keyColumns []*tables.Column) scope {
	return "row " + valueScope(tables.Place{Table: table.ID, Columns: keyColumns}) + scope(tables.NameList(table.Watched)) + "\x00"
}

// valueScope ignores the letter case of the columns, as the server does.
func valueScope(in tables.Place) scope {
	return scope(in.Table.Quoted() + strings.ToLower(tables.NameList(in.Columns)) + fmt.Sprint(in.Prefixes) + "\x00")
}

func (s scope) fact(key tables.Key) spill.Hash { return spill.HashOf([]byte(string(s) + string(key))) }

// row returns a row as the script has left it, and whether the script has touched it.
func (o *overlay) row(rows scope, key tables.Key) (row tables.Image, touched bool) {
	state, _ := o.facts.Get(rows.fact(key))
	if state == untouched || state == deleted {
		return nil, state == deleted
	}
	packed, err := o.images.Get(state - 1)
	o.keepError(err)
	return tables.UnpackImage(packed), true
}

func (o *overlay) setRow(rows scope, key tables.Key, row tables.Image) {
	if row == nil {
		o.set(rows.fact(key), deleted)
		return
	}
	number, err := o.images.Add(row.Pack())
	o.keepError(err)
	o.set(rows.fact(key), number+1)
}

// countChange is how many more rows have a folded value than on the server.
func (o *overlay) countChange(values scope, value tables.Key) int64 {
	count, _ := o.facts.Get(values.fact(value))
	return count
}

func (o *overlay) addToCount(values scope, value tables.Key, count int64) {
	o.set(values.fact(value), o.countChange(values, value)+count)
}
