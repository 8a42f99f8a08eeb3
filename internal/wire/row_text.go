package wire

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ShortValue is the most bytes of a value in a row's "old", and in the text view.
const ShortValue = 128

// describeChanges spells what an update does to each column outside the key, as "total: 1.00 -> 2.00".
func (r Row) describeChanges() string {
	var changes []string
	for _, column := range r.Why {
		if _, inKey := r.Key.find(column); inKey {
			continue
		}
		before, knowsBefore := r.Old.find(column)
		after, knowsAfter := r.Row.find(column)
		if knowsBefore && knowsAfter {
			changes = append(changes, column+": "+before.describe()+" -> "+after.describe())
		} else {
			changes = append(changes, column+" differs")
		}
	}
	return strings.Join(changes, ", ")
}

func (fields Fields) find(name string) (Value, bool) {
	at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
	if at < 0 {
		return Value{}, false
	}
	return fields[at].Value, true
}

// plainNumber matches the decimals and large integers that a record holds as strings.
var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

func (v Value) describe() string {
	switch {
	case v.Form == Null:
		return "NULL"
	case len(v.Text) > ShortValue:
		return "(" + strconv.Itoa(len(v.Text)) + " bytes)"
	case v.Form == Number || plainNumber.MatchString(v.Text):
		return v.Text
	}
	return strconv.Quote(v.Text)
}
