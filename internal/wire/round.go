package wire

import (
	"bytes"
	"strconv"
)

// A RoundEnd is the record with which a finder that follows closes a round.
type RoundEnd struct {
	Number int64 `json:"number"`
	// Incomplete says that something couldn't be compared in this round, so that it may lack records.
	Incomplete bool `json:"incomplete"`
	// Confirmed says that the finder has seen every item equal that it has reported so far.
	Confirmed bool `json:"confirmed"`
}

// Line returns the record, with its line end.
func (e RoundEnd) Line() []byte {
	line := strconv.AppendInt([]byte(`{"kind":"round","number":`), e.Number, 10)
	if e.Incomplete {
		line = append(line, `,"incomplete":true`...)
	}
	if e.Confirmed {
		line = append(line, `,"confirmed":true`...)
	}
	return append(line, "}\n"...)
}

// InRound is a difference as a finder that follows prints it.
type InRound struct {
	Difference
	Round int64
	// Restated says that the sides look equal. The record only overrules an earlier one that may still be on its way.
	Restated bool
}

const roundLabel = `,"round":`

// AppendJSON implements Difference.
func (r InRound) AppendJSON(dst []byte) []byte {
	dst = reopen(r.Difference.AppendJSON(dst))
	if r.Restated {
		dst = append(dst, `,"restated":true`...)
	}
	return append(strconv.AppendInt(append(dst, roundLabel...), r.Round, 10), '}')
}

// Restated reports whether a record was printed as InRound.Restated.
func (r Record) Restated() bool {
	rec, err := decode[struct {
		Restated bool `json:"restated"`
	}](r.Raw)
	return err == nil && rec.Restated
}

// A RoundReader tells which round each line of one stream belongs to.
type RoundReader struct {
	// hasRounds and started spare an ordinary stream the decoding of each line.
	hasRounds, started bool
}

// Read returns the number of a line's round, or 0 if it has none. end is set if the line closes that round.
func (r *RoundReader) Read(line []byte) (number int64, end *RoundEnd) {
	_, isItem := knownHead(line)
	if number := lastFieldAsRound(line); isItem && number > 0 {
		r.hasRounds = true
		return number, nil
	}
	mayBeInRound := r.hasRounds || !r.started || !isItem
	r.started = true
	if !mayBeInRound || !bytes.Contains(line, []byte(`"round"`)) {
		return 0, nil
	}
	rec, err := decode[struct {
		RoundEnd
		Kind  Kind  `json:"kind"`
		Round int64 `json:"round"`
	}](line)
	switch {
	case err != nil:
		return 0, nil
	case rec.Kind == KindRound && rec.Number > 0:
		r.hasRounds = true
		return rec.Number, &rec.RoundEnd
	case rec.Kind.differs() && rec.Round > 0:
		r.hasRounds = true
		return rec.Round, nil
	}
	return 0, nil
}

// lastFieldAsRound finds the number where InRound has put it, in a record that no filter has rearranged.
func lastFieldAsRound(line []byte) int64 {
	fields, closed := bytes.CutSuffix(line, []byte("}"))
	beforeNumber := fields
	for n := len(fields); n > 0 && '0' <= fields[n-1] && fields[n-1] <= '9'; n-- {
		beforeNumber = fields[:n-1]
	}
	if !closed || !bytes.HasSuffix(beforeNumber, []byte(roundLabel)) {
		return 0
	}
	number, _ := strconv.ParseInt(string(fields[len(beforeNumber):]), 10, 64) // none gives 0
	return number
}
