package compare

import (
	"context"
	"fmt"
	"slices"
)

// warnIfEmptied comes before a table's first delete. An empty source can be meant, but is more often the wrong server.
func (j *job) warnIfEmptied(ctx context.Context) error {
	if j.rows.Load() > 0 {
		return nil
	}
	s := j.sides[source]
	rows, err := s.Strings(ctx, s.selectIn(span{}, "1").Add(" LIMIT 1"))
	if err != nil || len(rows) > 0 {
		return err
	}
	if j.Where == "" && j.TargetWhere == "" {
		j.sink.Warn(fmt.Sprintf("%s is empty in the source, so apply --delete would remove every row of %s from the target", s.table.Name, j.name))
	} else {
		j.sink.Warn(fmt.Sprintf("the selection from %s is empty in the source, so apply --delete would remove every selected row of %s from the target", s.table.Name, j.name))
	}
	return nil
}

// warnOfWrites is called when the second look at a row contradicts the first.
func (j *job) warnOfWrites() {
	j.writesSeen.Do(func() {
		j.sink.Warn(j.name + " is being written to, and the scan is no snapshot; repeat the run until it finds nothing, with writes stopped for the last one")
	})
}

// warnOfParts names what one part can't repair without the others.
func (s *Scan) warnOfParts(ctx context.Context, jobs []*job) error {
	refs, err := s.readReferences(ctx, jobs)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(jobs, func(j *job) bool {
		return len(refs.from[j.id])+len(refs.to[j.id]) > 0 || len(j.sides[target].table.Unique) > 1
	})
	if i >= 0 {
		s.sink.Warn(jobs[i].name + " has a foreign key or a second unique index: a record that needs another part's row fails, and a part's records never cascade; " +
			"rerun the parts that fail, and end with a whole run")
	}
	return nil
}
