package repair

import (
	"bytes"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	// longDigits is the length of 2^53, past which a double skips integers.
	longDigits = 16
	// enoughRounded integers in a row are unlikely to fit a double by chance.
	enoughRounded = 8
)

// A roundingWatch notices a stream whose long integers have been through a double,
// as in jq 1.6. No single number proves that. But it is disproved by a single one
// that would not come back from a double with the same digits.
type roundingWatch struct {
	rounded   atomic.Int64
	disproved atomic.Bool
}

func (w *roundingWatch) suspicious() bool {
	return !w.disproved.Load() && w.rounded.Load() >= enoughRounded
}

// inspect finds the long integers of a document without parsing it. It looks
// only at every 16th byte, since a run of 16 digits must cover one of those.
func (w *roundingWatch) inspect(document []byte) {
	if w.disproved.Load() {
		return
	}
	for at := longDigits - 1; at < len(document); at += longDigits {
		if !isDigit(document[at]) {
			continue
		}
		start, end := digitsAround(document, at)
		if end-start >= longDigits && endsBeforeValue(document[:start]) && startsAfterValue(document[end:]) {
			w.judge(string(document[start:end]))
		}
		at = end
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func digitsAround(text []byte, at int) (start, end int) {
	start, end = at, at
	for start > 0 && isDigit(text[start-1]) {
		start--
	}
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return start, end
}

// endsBeforeValue and startsAfterValue tell an integer from the digits of a string or a fraction.
func endsBeforeValue(text []byte) bool {
	text = bytes.TrimRight(text, "- ")
	return len(text) > 0 && strings.IndexByte(":,[", text[len(text)-1]) >= 0
}

func startsAfterValue(text []byte) bool {
	return len(text) > 0 && strings.IndexByte(",]}", text[0]) >= 0
}

func (w *roundingWatch) judge(digits string) {
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || number < 1<<53 {
		return
	}
	if strconv.FormatFloat(number, 'f', -1, 64) != digits {
		w.disproved.Store(true)
		return
	}
	// A time in nanoseconds from a clock that counts microseconds ends in zeros. It looks rounded, and is not.
	paddedWithZeros := len(digits) > longDigits+1 && len(strings.TrimRight(digits, "0")) <= longDigits
	if !paddedWithZeros {
		w.rounded.Add(1)
	}
}
