package compare

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
)

// planAll plans the tables that are in this run's part, and tells failed of those that fail alone.
// strict takes a table or a column that is named, but not found, for a typo that ends the run.
func (s *scan) planAll(ctx context.Context, routes []route, strict bool, failed func(route, error)) ([]*plan, error) {
	planner := planner{options: s.options, servers: s.servers, sink: s.sink, coverage: s.coverage, link: s.link}
	planner.columnNames = newColumnNames(s.options.Columns, s.servers.Source.Fold)
	inPart := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return !s.sink.Part().Reaches(r.position()) })
	var plans []*plan
	for len(inPart) > 0 {
		together := firstRoutes(inPart)
		inPart = inPart[len(together):]
		// If one table is to blame, it fails again in its own plan.
		if err := planner.readAhead(ctx, together); err != nil && !s.loop().CanGoOn(ctx, err) {
			return nil, err
		}
		for d := range planner.drafts(ctx, together) {
			planner.tell(d.route, d.remarks)
			_, sidesDisagree := errors.AsType[mismatchError](d.err)
			failsAlone := !strict || d.route.fromWildcard || sidesDisagree && len(routes) > 1
			switch {
			case d.err == nil:
				plans = append(plans, d.plan)
			case failsAlone && s.loop().CanGoOn(ctx, d.err):
				// One odd table should not keep all the others from being compared.
				failed(d.route, d.err)
			default:
				return nil, d.err
			}
		}
	}
	if !strict || len(plans) == 0 || !s.sink.Part().Whole() { // a named column may be in another part's table
		return plans, nil
	}
	return plans, planner.columnNames.checkAllFound()
}

// A draft is the outcome of planning one table, of which the user has not been told yet.
type draft struct {
	route   route
	plan    *plan
	err     error
	remarks remarks
}

// drafts plans as many tables side by side as there are jobs, and yields them in the order of the routes.
func (pl planner) drafts(ctx context.Context, routes []route) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		for some := range slices.Chunk(routes, max(pl.options.Jobs, 1)) {
			var drafts []*draft
			var planning sync.WaitGroup
			for _, r := range some {
				d := &draft{route: r}
				drafts = append(drafts, d)
				planning.Go(func() { d.plan, d.err = pl.plan(ctx, r, &d.remarks) })
			}
			planning.Wait()
			for _, d := range drafts {
				if !yield(d) {
					return
				}
			}
		}
	}
}
