// Package compare streams the documents of indices, or those that differ
// between two clusters.
package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/parts"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A Scan is one run of the finder.
type Scan struct {
	Flags
	// Target is nil for a dump.
	Source, Target *indices.Cluster
	// SourceIndex and TargetIndex are from the operands, and may be "".
	SourceIndex, TargetIndex string
	// Warnings are about the config file, and are told first.
	Warnings []string

	sink     *finder.Sink
	query    string
	sharers  int // the jobs that run at once, and so share the memory
	rights   [2]indices.Rights
	limits   scrollLimits
	cautions cautions
	omitted  omissions
	// withoutNamesake are the indices that the operands reach in the target and not in the source.
	withoutNamesake []string
}

// Run checks every pair, and then reads them.
func (s *Scan) Run(ctx context.Context, sink *finder.Sink) error {
	s.sink, s.cautions.warn = sink, sink.Warn
	s.limits.cautions, s.limits.fixedTime = &s.cautions, s.ScrollTime != 0
	defer s.omitted.tell(sink)
	for _, warning := range s.Warnings {
		sink.Warn(warning)
	}
	s.Source.WaitWhileBusy(sink.Warn)
	if s.fillDefaults(); s.Target == nil {
		sink.Dumping()
	} else {
		s.Target.WaitWhileBusy(sink.Warn)
	}
	jobs, err := s.planAll(ctx)
	if err != nil {
		return err
	} else if sink.Splitting() > 0 {
		return s.split(ctx, jobs)
	}
	for _, j := range jobs {
		if j.sides[target] != nil || s.Target == nil && !s.Definition {
			continue
		}
		if err := sink.Found(wire.Index{Index: j.name, Server: s.Source.String(), Definition: j.sides[source].index.Definition}); err != nil {
			return err
		}
	}
	s.sharers = min(int(s.Parallelism), len(jobs))
	loop := finder.Loop[*job]{Sink: sink, AtOnce: s.sharers, Finished: func(j *job, failed bool) {
		if !failed {
			j.summarise()
		}
	}}
	if err = loop.Run(ctx, jobs); err == nil {
		s.checkIDs(jobs)
	}
	return err
}

func (s *Scan) planAll(ctx context.Context) (jobs []*job, err error) {
	if s.query, err = ReadQuery(s.Query); err != nil {
		return nil, fmt.Errorf("--query: %w", err)
	} else if s.query == "" && s.Query != "" {
		s.sink.Warn("the query is an empty object, so it leaves no document out")
	}
	s.askRights(ctx)
	routes, err := s.routes(ctx)
	if err != nil {
		return nil, err
	}
	targets, written := map[string]string{}, map[string]*indices.Index{}
	for _, r := range routes {
		if !s.sink.Part().Has(parts.Position{r.to}) {
			continue
		}
		j, err := s.plan(ctx, r)
		if err != nil && (len(routes) == 1 && !r.implied || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			// One odd index should not keep all the others from being read.
			s.sink.Fault(err)
			continue
		}
		// Through aliases, each pair would take the other's documents for extra.
		if to := j.sides[target]; to != nil && targets[to.index.Name] != "" {
			return nil, fmt.Errorf("both %s and %s would go to %s", targets[to.index.Name], r.from.Name, to.index.Name)
		} else if to != nil {
			targets[to.index.Name], written[to.index.Name] = r.from.Name, to.index
		}
		jobs = append(jobs, j)
	}
	for _, r := range routes {
		if from := targets[r.from.Name]; from != "" && s.Source.UUID == s.Target.UUID && sameIndex(r.from, written[r.from.Name]) {
			return nil, fmt.Errorf("%s would be repaired from %s while it is read for %s; run the two pairs one after the other", r.from.Name, from, r.to)
		}
	}
	s.warnOfExtras(written)
	return jobs, nil
}

// sameIndex is for one cluster, or clones of one, whose indices have other uuids.
func sameIndex(a, b *indices.Index) bool {
	return a.Name == b.Name && a.Setting("index.uuid") == b.Setting("index.uuid")
}

// checkIDs warns of ids that are mistyped, and so seem to be in order.
func (s *Scan) checkIDs(jobs []*job) {
	unseen := int64(len(slices.Compact(slices.Sorted(slices.Values(s.IDs)))))
	for _, j := range jobs {
		unseen -= j.same + j.cleared.Load() + j.tally.Counts().Total()
	}
	if unseen > 0 && s.sink.Part().Whole() && !slices.ContainsFunc(wire.Ops[:], func(op wire.Op) bool { return !s.sink.Wants(op) }) {
		s.sink.Warn(report.Plural(unseen, "id", "ids") + " of those given matched no document; --ids takes commas between them, and no spaces")
	}
}
