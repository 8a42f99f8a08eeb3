package rowdiff

import (
	"crypto/sha256"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// An explainer says in which columns two rows differ. Its pairs are the source's.
type explainer struct {
	compared tables.Pairs
	// byValue says, for each of those, whether it is compared by value.
	byValue []bool
}

func newExplainer(compared tables.Pairs) explainer {
	e := explainer{compared: compared}
	for _, p := range compared {
		e.byValue = append(e.byValue, p.ComparedByValue())
	}
	return e
}

// why returns the target's names for the columns that differ.
func (e explainer) why(row, old rowState) []string {
	var names []string
	for i, p := range e.compared {
		if row.cutSum(e.byValue[i]) != old.cutSum(e.byValue[i]) {
			names = append(names, p.Other.Name)
		}
	}
	return names
}

// cutSum takes off what stands for the next column of one kind.
func (s *rowState) cutSum(byValue bool) (sum string) {
	if byValue {
		sum, s.valueDigest = s.valueDigest[:sha256.Size], s.valueDigest[sha256.Size:]
	} else {
		sum, s.columnSums, _ = strings.Cut(s.columnSums, ",")
	}
	return sum
}

// appendChanges packs the names of the columns that differ, each with the target's value if that is short.
func appendChanges(dst []byte, why []string, short wire.Fields) []byte {
	for _, name := range why {
		dst = tables.AppendPacked(dst, name)
		var old []byte
		if at := slices.IndexFunc(short, func(f wire.Field) bool { return f.Name == name }); at >= 0 {
			old = append([]byte{byte(short[at].Form)}, short[at].Text...)
		}
		dst = tables.AppendPacked(dst, old)
	}
	return dst
}

// unpackChanges sets a record's Why and Old.
func unpackChanges(packed string, record *wire.Row) {
	record.Why, record.Old = record.Why[:0], record.Old[:0]
	for packed != "" {
		var name, old string
		name, packed = tables.CutPacked(packed)
		old, packed = tables.CutPacked(packed)
		record.Why = append(record.Why, name)
		if old != "" {
			record.Old = append(record.Old, wire.Field{Name: name, Value: wire.Value{Form: wire.Form(old[0]), Text: old[1:]}})
		}
	}
}
