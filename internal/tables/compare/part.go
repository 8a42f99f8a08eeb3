package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/parts"
	"syncpipe/internal/tables"
)

// A position in a job is a table of the source; then, inside one, how its key
// sorts, and a key.

const (
	marksPerPart = 16
	// maxStep bounds the keys that one query of a split passes over.
	maxStep = 500_000
)

func (r route) position() parts.Position { return parts.Position{r.from.String()} }

// order names all that decides where a key sorts.
func (j *job) order() string {
	var columns []string
	for _, c := range j.sides[source].key {
		kind := cmp.Or(c.Collation, c.Base)
		if c.Listed() {
			kind = c.Type
		}
		columns = append(columns, c.Name+"-"+kind)
	}
	return strings.Join(columns, ".")
}

// narrow keeps the job to the keys that are in the part.
func (j *job) narrow(part parts.Part) error {
	var keys [2]tables.Key
	for i, bound := range [...]parts.Position{part.After, part.UpTo} {
		inside := bound.Below(j.at)
		if inside == nil {
			continue
		} else if len(inside) != 2 || inside[0] != j.order() || !j.sortsAlike {
			return fmt.Errorf("--part: the key of %s is not as it was for --split, so the parts could leave a gap; split the job again", j.at[0])
		}
		keys[i] = tables.Key(inside[1])
	}
	j.whole = [2]span{{lo: keys[0], hi: keys[1]}, {lo: keys[0], hi: keys[1]}}
	return nil
}

// split passes once over the keys of each table that is large enough to be cut.
func (s *Scan) split(ctx context.Context, jobs []*job) error {
	slices.SortFunc(jobs, func(a, b *job) int { return parts.Compare(a.at, b.at) })
	if err := s.warnOfParts(ctx, jobs); err != nil {
		return err
	}
	var total int64
	for _, j := range jobs {
		total += j.estimate
	}
	wanted := marksPerPart * s.sink.Splitting()
	step := min(max(int(total)/wanted, 1), maxStep)
	var marks []parts.Mark
	for _, j := range jobs {
		if !j.sortsAlike {
			s.sink.Warn(j.name + " stays in one part: its key may sort otherwise in the target")
			marks = append(marks, parts.Mark{At: j.at, Weight: j.estimate})
			continue
		}
		found, err := j.marks(ctx, step, wanted)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		marks = append(marks, found...)
	}
	return s.sink.Split(marks, "the source has too few rows or tables")
}

// marks takes longer steps after each run of wanted, since the estimate may be far too low.
func (j *job) marks(ctx context.Context, step, wanted int) ([]parts.Mark, error) {
	var marks []parts.Mark
	for s, rest := j.sides[source], (span{}); ; {
		if err := j.throttle.wait(ctx); err != nil {
			return nil, err
		}
		bound, err := s.nth(ctx, rest, step)
		if err != nil {
			return nil, err
		} else if bound == "" {
			count, err := s.Strings(ctx, s.selectIn(rest, "COUNT(*)"))
			if err != nil {
				return nil, err
			}
			rows, err := strconv.ParseInt(count[0][0], 10, 64)
			return append(marks, parts.Mark{At: j.at, Weight: rows}), err
		}
		rest.lo, marks = bound, append(marks, parts.Mark{At: parts.Position{j.at[0], j.order(), string(bound)}, Weight: int64(step)})
		if j.sink.Scanned(int64(step)); len(marks)%(2*wanted) == 0 {
			step = min(4*step, maxStep)
		}
	}
}
