package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/parts"
	"syncpipe/internal/tables"
)

// --split cuts a job at positions, and --part takes the range between two of them. A position is
// the name of a source table. One inside a table has two more words: its keyOrder, and a key.

const (
	// marksPerPart is how many possible cuts are looked for, to choose one.
	marksPerPart = 16
	// maxStep bounds the keys that one query of a split passes over.
	maxStep = 500_000
)

func (r route) position() parts.Position { return parts.Position{r.from.String()} }

func (p *plan) positionOf(key tables.Key) parts.Position {
	return parts.Position{p.position[0], p.keyOrder(), string(key)}
}

// keyOrder names all that decides where a key sorts. If it changes, old positions mean other rows.
func (p *plan) keyOrder() string {
	var columns []string
	for _, c := range p.source.selection.Key.Own() {
		order := cmp.Or(c.Collation, c.Base)
		if c.Listed() {
			order = c.Type
		}
		columns = append(columns, c.Name+"-"+order)
	}
	return strings.Join(columns, ".")
}

// keysIn returns the table's keys that are in a part.
func (p *plan) keysIn(part parts.Part) (tables.Span, error) {
	after, err := p.keyAt(part.After)
	if err != nil {
		return tables.Span{}, err
	}
	upTo, err := p.keyAt(part.UpTo)
	return tables.Span{After: after, UpTo: upTo}, err
}

// keyAt returns "" for a position that is not inside the table.
func (p *plan) keyAt(position parts.Position) (tables.Key, error) {
	inside := position.Below(p.position)
	if inside == nil {
		return "", nil
	}
	sameOrder := len(inside) == 2 && inside[0] == p.keyOrder()
	if !sameOrder || !p.sortsAlike {
		return "", fmt.Errorf("--part: the key of %s is not as it was for --split, so the parts could leave a gap; split the job again", p.position[0])
	}
	return tables.Key(inside[1]), nil
}

// split prints the parts of the job, after one pass over the keys of each table.
func (s *scan) split(ctx context.Context, plans []*plan) error {
	slices.SortFunc(plans, func(a, b *plan) int { return parts.Compare(a.position, b.position) })
	if err := s.warnOfTiedRows(ctx, plans); err != nil {
		return err
	}
	var totalRows int64
	for _, p := range plans {
		totalRows += p.estimatedRows
	}
	wantedMarks := marksPerPart * s.sink.Splitting()
	step := min(max(int(totalRows)/wantedMarks, 1), maxStep)
	var marks []parts.Mark
	for _, p := range plans {
		if reason := p.whyIndivisible(); reason != "" {
			s.sink.Warn(p.name + " stays in one part: " + reason)
			marks = append(marks, parts.Mark{At: p.position, Weight: p.estimatedRows})
			continue
		}
		found, err := s.markTable(ctx, p, step, wantedMarks)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		marks = append(marks, found...)
	}
	return s.sink.Split(marks, "the source has too few rows or tables")
}

// whyIndivisible returns "" for a table that can be cut into ranges of keys.
func (p *plan) whyIndivisible() string {
	switch {
	case p.isKeyless():
		return "it has no key"
	case !p.sortsAlike:
		return "its key may sort otherwise in the target"
	}
	return ""
}

// markTable sets a mark after every step rows, and one at the table's end.
// Far more marks than were wanted show that the estimate was too low, and the steps then get longer.
func (s *scan) markTable(ctx context.Context, p *plan, step, wantedMarks int) ([]parts.Mark, error) {
	source := p.source.reader()
	var marks []parts.Mark
	var remaining tables.Span
	for {
		if err := s.throttle.wait(ctx); err != nil {
			return nil, err
		}
		bound, err := source.Bound(ctx, remaining, step)
		if err != nil {
			return nil, err
		}
		if bound == "" {
			rows, err := source.Count(ctx, remaining)
			return append(marks, parts.Mark{At: p.position, Weight: rows}), err
		}
		marks = append(marks, parts.Mark{At: p.positionOf(bound), Weight: int64(step)})
		remaining.After = bound
		s.sink.Scanned(int64(step))
		if len(marks)%(2*wantedMarks) == 0 {
			step = min(4*step, maxStep)
		}
	}
}

// warnOfTiedRows names a table whose rows one part may be unable to repair without another.
func (s *scan) warnOfTiedRows(ctx context.Context, plans []*plan) error {
	keys, err := s.readForeignKeys(ctx, plans)
	if err != nil {
		return err
	}
	for _, p := range plans {
		if keys.touch(p.id) || len(p.target.selection.Table.Unique) > 1 {
			s.sink.Warn(p.name + " has a foreign key or a second unique index: a record that needs another part's row fails, and a part's records never cascade; " +
				"rerun the parts that fail, and end with a whole run")
			break
		}
	}
	return nil
}
