// Package parts cuts a job into ranges that can run apart. The ranges are of
// names and keys, not of what exists, so together they cover whatever comes to be.
package parts

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
)

// A Position is a path through a store: the names down to a file, or a table
// and a key. What holds others comes after them, so the empty one is the end.
type Position []string

// Compare orders positions.
func Compare(a, b Position) int {
	n := min(len(a), len(b))
	return cmp.Or(slices.Compare(a[:n], b[:n]), cmp.Compare(len(b), len(a)))
}

// Below returns the rest of p if it lies under top, and else nothing.
func (p Position) Below(top Position) Position {
	if len(p) <= len(top) || !slices.Equal(p[:len(top)], top) {
		return nil
	}
	return p[len(top):]
}

// A Part is the positions after one, up to and with another. An empty After is
// the start. The zero Part is the whole job.
type Part struct {
	Finder      string
	Number, Of  int
	After, UpTo Position
}

// Whole reports whether nothing is left to other parts.
func (p Part) Whole() bool { return len(p.After) == 0 && len(p.UpTo) == 0 }

// Has reports whether a position is this part's, and so no other's.
func (p Part) Has(at Position) bool {
	return (len(p.After) == 0 || Compare(at, p.After) > 0) && Compare(at, p.UpTo) <= 0
}

// Reaches reports whether the part has a position, or anything below it.
func (p Part) Reaches(at Position) bool { return p.Has(at) || p.UpTo.Below(at) != nil }

// Name is as in "3of8".
func (p Part) Name() string { return fmt.Sprintf("%dof%d", p.Number, p.Of) }

// String spells the part as one word that no shell acts on. It ends with a
// checksum, for a bound that is cut short would leave a gap.
func (p Part) String() string {
	line := strings.Join([]string{p.Finder, p.Name(), p.After.String(), p.UpTo.String()}, ":")
	return fmt.Sprintf("%s:%08x", line, crc32.ChecksumIEEE([]byte(line)))
}

func (p Position) String() string {
	steps := make([]string, len(p))
	for i, step := range p {
		steps[i] = strings.ReplaceAll(url.QueryEscape(step), "~", "%7E")
	}
	return strings.Join(steps, "/")
}

func parsePosition(text string) (p Position) {
	for step := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		step, _ = url.QueryUnescape(step) // the checksum tells of any damage
		p = append(p, step)
	}
	return p
}

// UnmarshalText reads what String writes.
func (p *Part) UnmarshalText(text []byte) error {
	line := strings.Trim(string(text), "\ufeff \t\r\n\"'")
	if strings.HasPrefix(line, `{"kind":"error"`) {
		return errors.New("the --split that printed this has failed, so its list is not whole")
	}
	if fields := strings.Split(line, ":"); len(fields) == 5 {
		*p = Part{Finder: fields[0], After: parsePosition(fields[2]), UpTo: parsePosition(fields[3])}
		if _, err := fmt.Sscanf(fields[1], "%dof%d", &p.Number, &p.Of); err == nil && p.String() == line {
			return nil
		}
	}
	return fmt.Errorf("want one whole line of --split, unchanged, got %.80q", text)
}
