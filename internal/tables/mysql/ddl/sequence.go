package ddl

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A Position is how far a counter has come. It is the settings of a counter's or a sequence's record.
type Position struct {
	// Next is the next value, in digits. Of a sequence, it is the first that the server hasn't cached.
	Next string `json:"next"`
	// Cycles counts how often a sequence has started over.
	Cycles uint64 `json:"cycles,omitzero"`
}

// Check refuses a position that is no number.
func (p Position) Check() error {
	if !tables.IsDigits(strings.TrimPrefix(p.Next, "-")) {
		return fmt.Errorf(`want "next" in the settings as a whole number in quotes, got %q`, p.Next)
	}
	return nil
}

// Behind reports whether a counter here would hand out values that one at the other position has used.
func (p Position) Behind(other Position, descending bool) bool {
	if p.Cycles != other.Cycles {
		return p.Cycles < other.Cycles
	}
	order := number(p.Next).Cmp(number(other.Next))
	return order != 0 && descending == (order > 0)
}

func number(digits string) *big.Int {
	if n, ok := new(big.Int).SetString(digits, 10); ok {
		return n
	}
	return new(big.Int)
}

// IsSequence reports whether the table is how MariaDB shows a sequence.
func (d *Definition) IsSequence() bool { return d.options.ValueAfter("SEQUENCE") == "1" }

// A Sequence is one of MariaDB's.
type Sequence struct {
	Name     tables.Name
	Position Position
	options  sqltext.Tokens
}

// ParseSequence reads one plain CREATE SEQUENCE.
func ParseSequence(sql string) (*Sequence, error) {
	list, err := sqltext.Scan(sql)
	name, end := list.NameAt(2)
	switch {
	case err != nil:
	case !list.HasAt(0, "CREATE", "SEQUENCE") || !list.At(2).IsName() || list.At(2).Is("IF"):
		err = errors.New("it doesn't start with CREATE SEQUENCE and a name")
	default:
		err = errors.Join(refuseQuery(list[end:]), refuseOutside(list[end:]))
	}
	if err != nil {
		return nil, fmt.Errorf("the definition is not one plain CREATE SEQUENCE: %w", err)
	}
	return &Sequence{Name: name, options: list[end:]}, nil
}

// SQL spells the statement that makes it under a name.
func (s *Sequence) SQL(name tables.Name) string {
	return "CREATE SEQUENCE " + name.Quoted() + s.options.String()
}

// Descends reports whether its values go down.
func (s *Sequence) Descends() bool { return s.options.ValueAfter("increment", "by") == "-" }

// Changes describes how the target differs, apart from its position.
func (s *Sequence) Changes(target *Sequence) []string {
	if s.options.Line() == target.options.Line() {
		return nil
	}
	return []string{Change("options", target.options.Line(), s.options.Line())}
}

// MayHaveCached reports whether the values that the server holds in memory could lie before another position.
func (s *Sequence) MayHaveCached(before Position) bool {
	cache, step := number(s.numberAfter("cache")), number(s.numberAfter("increment", "by"))
	isUnused := s.Position == Position{Next: s.numberAfter("start", "with")}
	if isUnused || cache.Cmp(big.NewInt(1)) <= 0 {
		return false
	}
	firstCached := new(big.Int).Sub(number(s.Position.Next), cache.Mul(cache, step))
	return Position{firstCached.String(), s.Position.Cycles}.Behind(before, s.Descends())
}

func (s *Sequence) numberAfter(words ...string) string {
	at := s.options.Find(words...)
	if at < 0 || at+len(words) == len(s.options) {
		return ""
	}
	at += len(words)
	return s.options[at:valueEnd(s.options, at)].Line()
}
