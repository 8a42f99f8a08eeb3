package wire

import "strings"

// A RowTemplate spells row records that differ only in their values.
type RowTemplate struct {
	// gaps has the text before each value, and then the text after the last.
	gaps []string
}

// NewRowTemplate returns the template of a record, whose values it ignores. They must all be in its Key and Row.
func NewRowTemplate(sample Row) RowTemplate {
	const mark = "\x00" // which JSON has nowhere else
	marked := func(fields Fields) (out Fields) {
		for _, f := range fields {
			out = append(out, Field{f.Name, Value{Number, mark}})
		}
		return out
	}
	sample.Key, sample.Row = marked(sample.Key), marked(sample.Row)
	return RowTemplate{gaps: strings.Split(string(sample.AppendJSON(nil))+"\n", mark)}
}

// AppendLine appends a record and its line end. values has those of the key, and then those of the row.
func (t RowTemplate) AppendLine(dst []byte, values []Value) []byte {
	for i, v := range values {
		dst = v.appendJSON(append(dst, t.gaps[i]...))
	}
	return append(dst, t.gaps[len(values)]...)
}
