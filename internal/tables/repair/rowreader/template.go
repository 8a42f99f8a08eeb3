package rowreader

import "syncpipe/internal/wire"

// A template is a record with its values cut out. Most records differ from the one before
// only in their values, and the text between those can be compared instead of parsed.
type template struct {
	// gaps has the text before each value: the key's, then the row's, then the old ones.
	gaps []string
	// end is the text after the last value. While the template is being made, it is all that follows the last one so far.
	end string
	// row is the record that was read last. Its fields are overwritten with each record's values.
	row wire.Row
	// ready says that the template is whole.
	ready bool
}

// start begins the template of a record.
func (t *template) start(record string) {
	t.gaps, t.end, t.ready = t.gaps[:0], record, false
}

// cut takes out a value, given the rest of the record from its start and from its end.
func (t *template) cut(fromStart, fromEnd string) {
	t.gaps = append(t.gaps, t.end[:len(t.end)-len(fromStart)])
	t.end = fromEnd
}

// readAlike reads a record into the template's row. It returns false if the record doesn't match.
func (r *Reader) readAlike(rec wire.Record) bool {
	row := &r.template.row
	return r.readKeyAlike(rec) &&
		r.fill(row.Row, len(row.Key)) && r.fill(row.Old, len(row.Key)+len(row.Row)) && r.rest == r.template.end
}

// readKeyAlike is readAlike up to the key's last value.
func (r *Reader) readKeyAlike(rec wire.Record) bool {
	r.rest = textOf(rec)
	return r.template.ready && rec.Op == r.template.row.Op && r.fill(r.template.row.Key, 0)
}

// fill reads a value for each of the fields.
func (r *Reader) fill(fields wire.Fields, firstGap int) bool {
	rest := r.rest
	for i := range fields {
		gap := r.template.gaps[firstGap+i]
		if len(rest) < len(gap) || rest[:len(gap)] != gap {
			return false
		}
		var ok bool
		if fields[i].Value, rest, ok = cutValue(rest[len(gap):]); !ok {
			return false
		}
	}
	r.rest = rest
	return true
}
