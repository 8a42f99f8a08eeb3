package compare

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"syncpipe/internal/indices"
)

// cautions tells of each kind of hazard once in a run, however many indices have it.
type cautions struct {
	warn func(string)
	told sync.Map
}

// once takes the format for the kind.
func (c *cautions) once(format string, args ...any) {
	if _, told := c.told.LoadOrStore(format, true); !told {
		c.warn(fmt.Sprintf(format, args...))
	}
}

// askRights learns what the accounts see, and tells if that can't be known.
func (s *Scan) askRights(ctx context.Context) {
	for place, cluster := range [...]*indices.Cluster{s.Source, s.Target} {
		if cluster == nil {
			continue
		}
		s.rights[place] = cluster.Rights(ctx)
		if why := s.rights[place].Unknown; why != "" {
			s.sink.Warn(fmt.Sprintf("%s may hide indices, documents or fields from the account, and what is hidden counts as absent: %s", cluster.Label, why))
			s.sink.NotCompared("whatever the " + roles[place] + " hides from the account")
		}
	}
}

// checkReach tells if the source's account may not be shown all that a wildcard matches.
func (s *Scan) checkReach(wildcard string) {
	if s.rights[source].HidesIndices(wildcard) {
		s.cautions.once("%s shows the account only the indices that it has privileges on, and %s may match more", s.Source.Label, wildcard)
		s.sink.NotCompared("any index that the source hides from the account")
	}
}

// checkRights tells of documents and fields that a side's account doesn't see.
func (j *job) checkRights(place int) {
	x := j.sides[place]
	documents, fields := j.rights[place].Hides(x.index)
	if documents {
		j.omitted.add(hiddenDocuments, j.name)
	}
	if fields {
		j.omitted.add(hiddenFields, j.name)
		j.cautions.once("%s shows the account only some fields; a document that is copied or repaired lacks those that the source hides", x)
	}
	if documents && place == source {
		j.mayHide = true
		j.cautions.once("%s shows the account only some documents, so none is reported as extra", x)
	} else if documents {
		j.cautions.once("%s shows the account only some documents, so the others are reported as missing", x)
	}
}

// warnOfEmptySource comes before the job's first delete.
func (j *job) warnOfEmptySource() {
	from := j.sides[source]
	switch {
	case !j.sourceEmpty.Load() || len(j.IDs) > 0:
	case j.query == "":
		j.sink.Warn(fmt.Sprintf("%s is empty, so every document of %s in the target is extra; apply --delete would empty it", from, j.name))
	default:
		j.sink.Warn(fmt.Sprintf("%s has no document that matches the query; apply --delete would remove all that match and are only in the target's %s", from, j.name))
	}
}

// checkNames fails if a name has stopped leading to the index that is read. The
// records would then tell of one index, and be applied to another.
func (j *job) checkNames(ctx context.Context) error {
	for _, x := range j.planned {
		now, err := x.Resolve(ctx, x.name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(now, func(other *indices.Index) bool { return sameIndex(other, x.index) }) {
			return fmt.Errorf("%s: during the run, %s was deleted, made anew or pointed at another index; compare it again", x.Label, x.name)
		}
	}
	return nil
}

// watchWrites returns a function that tells if the source has been written to since.
// An account that may not read an index's statistics goes on without knowing.
func (j *job) watchWrites(ctx context.Context) (check func()) {
	from := j.sides[source]
	before, known := from.Writes(ctx, from.index.Name)
	return func() {
		if !known {
			return
		}
		if after, known := from.Writes(ctx, from.index.Name); known && after != before {
			j.omitted.add(lateWrites, from.index.Name)
			j.cautions.once("%s was written to during the scan, and those writes may be missed; run again, with writes stopped for the last run", from)
		}
	}
}

// checkVersions looks at one document that is to be copied. Each step of an internal
// version takes a sequence number, so only an external one can be ahead of those.
func (j *job) checkVersions(ctx context.Context) {
	from, ref := j.sides[source], j.firstCopied.Load()
	if ref == nil || !from.ChecksSeqNo() {
		return
	}
	// A look that fails costs only the warning.
	_ = from.Get(ctx, []indices.Ref{*ref}, indices.NoSource, func(_ int, hit *indices.Hit) error {
		if hit.PrimaryTerm > 0 && hit.SeqNo >= 0 && hit.Version > hit.SeqNo+1 {
			j.cautions.once("%s has external versions (document %q has %d), which are not copied; in the target, a writer's older version can replace a document", from, hit.ID, hit.Version)
		}
		return nil
	})
}

// explainUpdates names the likely causes of differences that no repair would end.
func (j *job) explainUpdates() {
	to := j.sides[target]
	if to == nil || j.tally.Counts().Update == 0 || len(j.IgnoreField) > 0 {
		return
	}
	if pipeline := to.index.FinalPipeline(); pipeline != "" {
		j.cautions.once("%s has the final pipeline %s; the fields that it sets differ on every run, unless --ignore-field names them", to, pipeline)
	}
	for _, x := range j.sides {
		if x.index.RebuildsVectors() {
			j.cautions.once("%s may give its vectors back with other digits than were sent; if they differ on every run, name them with --ignore-field", x)
		}
	}
}
