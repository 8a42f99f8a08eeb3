package repair

import (
	"bytes"
	"strconv"
	"sync/atomic"
)

const (
	// longDigits is the length of 2^53, past which a double skips integers.
	longDigits = 16
	// enoughRounded integers in a row are unlikely to be doubles by chance.
	enoughRounded = 8
)

// A roundingWatch notices a stream whose long integers have been through a double,
// as in jq 1.6. No one number proves that, but one that no double prints disproves it.
type roundingWatch struct {
	rounded atomic.Int64
	exact   atomic.Bool
}

func (w *roundingWatch) suspicious() bool {
	return !w.exact.Load() && w.rounded.Load() >= enoughRounded
}

// look goes through a document in steps, since a long integer must cover one of them.
func (w *roundingWatch) look(source []byte) {
	if w.exact.Load() {
		return
	}
	isDigit := func(i int) bool { return i >= 0 && i < len(source) && '0' <= source[i] && source[i] <= '9' }
	for at := longDigits - 1; at < len(source); at += longDigits {
		if !isDigit(at) {
			continue
		}
		start := at
		for isDigit(start - 1) {
			start--
		}
		for isDigit(at) {
			at++
		}
		if at-start >= longDigits && startsValue(source[:start]) && at < len(source) && bytes.IndexByte([]byte(",]}"), source[at]) >= 0 {
			w.judge(source[start:at])
		}
	}
}

func startsValue(before []byte) bool {
	before = bytes.TrimRight(before, "- ")
	return len(before) > 0 && bytes.IndexByte([]byte(":,["), before[len(before)-1]) >= 0
}

func (w *roundingWatch) judge(digits []byte) {
	number, err := strconv.ParseFloat(string(digits), 64)
	// Microseconds that are counted as nanoseconds look rounded, and are not.
	coarse := len(digits) > longDigits+1 && len(bytes.TrimRight(digits, "0")) <= longDigits
	switch {
	case err != nil || number < 1<<53:
	case strconv.FormatFloat(number, 'f', -1, 64) != string(digits):
		w.exact.Store(true)
	case !coarse:
		w.rounded.Add(1)
	}
}
