package cli

import (
	"fmt"

	"syncpipe/internal/parts"
)

// maxParts bounds the marks that a split keeps.
const maxParts = 10000

// PartFlags spread a job over several runs.
type PartFlags struct {
	Split Count      `group:"Parts:" xor:"parts" placeholder:"N" help:"Compare nothing; print about N lines, each a part of the job."`
	Part  parts.Part `group:"Parts:" xor:"parts" narrows:"" placeholder:"LINE" help:"Do only this part. Give the operands and flags that --split had."`
}

func (f FinderFlags) checkParts(finder string) error {
	switch {
	case f.Split > maxParts:
		return fmt.Errorf("--split makes %d parts at most", maxParts)
	case f.Part.Finder != "" && f.Part.Finder != finder:
		return fmt.Errorf("--part: that is a part for %s", f.Part.Finder)
	}
	return nil
}

// Part is the share of the job that is asked for.
func (r *Report) Part() parts.Part { return r.flags.Part }

// Splitting is the number of parts that are asked for in place of a scan, or 0.
func (r *Report) Splitting() int { return int(r.flags.Split) }

// Split prints the parts that marks allow. whyFewer says what they can't cut.
func (r *Report) Split(marks []parts.Mark, whyFewer string) error {
	all := parts.Cut(r.env.Name, marks, r.Splitting())
	count := Plural(int64(len(all)), "part", "parts")
	if len(all) < r.Splitting() {
		r.Warn(fmt.Sprintf("the job can't be split further than into %s: %s", count, whyFewer))
	}
	for _, part := range all {
		if _, err := fmt.Fprintln(r.out, part); err != nil {
			return err
		}
	}
	r.env.Log.Info(count+"; apply's --max-delete holds for each by itself", "parts", len(all))
	return nil
}
