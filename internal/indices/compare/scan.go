// Package compare streams the documents of indices, or those that differ
// between two clusters.
package compare

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/parts"
	"syncpipe/internal/wire"
)

// A Scan is one run of the finder.
type Scan struct {
	Flags
	// Target is nil for a dump.
	Source, Target *indices.Cluster
	// SourceIndex and TargetIndex are from the operands, and may be "".
	SourceIndex, TargetIndex string

	report  *cli.Report
	query   string
	sharers int // the jobs that run at once, and so share the memory
}

// Run checks every pair, and then reads them.
func (s *Scan) Run(ctx context.Context, report *cli.Report) error {
	s.report = report
	if s.fillDefaults(); s.Target == nil {
		report.Dumping()
	}
	jobs, err := s.planAll(ctx)
	if err != nil {
		return err
	} else if report.Splitting() > 0 {
		return s.split(ctx, jobs)
	}
	for _, j := range jobs {
		if j.sides[target] != nil || s.Target == nil && !s.Definition {
			continue
		}
		if err := report.Found(wire.Index{Index: j.name, Server: s.Source.Dialect.String(), Definition: j.sides[source].index.Definition}); err != nil {
			return err
		}
	}
	s.sharers = min(int(s.Parallelism), len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.sharers)
	for _, j := range jobs {
		group.Go(func() error {
			err := j.run(ctx)
			switch {
			case err == nil:
				j.summarise()
			case len(jobs) > 1 && ctx.Err() == nil && !errors.Is(err, cli.ErrClosed):
				report.Fault(fmt.Errorf("%s: %w", j.sides[source].index.Name, err))
			default:
				return fmt.Errorf("%s: %w", j.sides[source].index.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Scan) planAll(ctx context.Context) (jobs []*job, err error) {
	if s.query, err = s.filter(); err != nil {
		return nil, err
	}
	routes, err := s.routes(ctx)
	if err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, r := range routes {
		if !s.report.Part().Has(parts.Position{r.to}) {
			continue
		}
		j, err := s.plan(ctx, r)
		if err != nil && (!r.implied || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			// One odd index should not keep all the others from being read.
			s.report.Fault(err)
			continue
		}
		// Through aliases, each pair would take the other's documents for extra.
		if to := j.sides[target]; to != nil && targets[to.index.Name] != "" {
			return nil, fmt.Errorf("both %s and %s would go to %s", targets[to.index.Name], r.from.Name, to.index.Name)
		} else if to != nil {
			targets[to.index.Name] = r.from.Name
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}
