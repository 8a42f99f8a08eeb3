package finder

import (
	"fmt"

	"syncpipe/internal/parts"
	"syncpipe/internal/report"
)

// Part is the share of the job that is asked for.
func (s *Sink) Part() parts.Part { return s.options.Part }

// Splitting is the number of parts that are asked for in place of a scan, or 0.
func (s *Sink) Splitting() int { return s.options.Split }

// Split prints the parts that marks allow. whyFewer says what they can't cut.
func (s *Sink) Split(marks []parts.Mark, whyFewer string) error {
	all := parts.Cut(s.options.Program, marks, s.Splitting())
	count := report.Plural(int64(len(all)), "part", "parts")
	if len(all) < s.Splitting() {
		s.Warn(fmt.Sprintf("the job can't be split further than into %s: %s", count, whyFewer))
	}
	for _, part := range all {
		if _, err := fmt.Fprintln(s.out, part); err != nil {
			return err
		}
	}
	s.log.Info(count+"; apply's --max-delete holds for each by itself", "parts", len(all))
	return nil
}
