// Package compare is the finder for the tables that tblhash's operands name.
//
// It works out which tables and columns take part, and in what order their records
// are printed. Package rowdiff finds the rows that differ in each table.
package compare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/tables/compare/schemadiff"
	"syncpipe/internal/tables/mysql/replication"
	"syncpipe/internal/wire"
)

// A scan is one run of the finder, or one call of a LiveJob.
type scan struct {
	options  Options
	servers  Servers
	sink     *finder.Sink
	log      *slog.Logger
	throttle *throttle
	coverage *coverage
	// link is nil unless the target replicates from the source.
	link *replication.Link
	// itemOf is nil in a plain run.
	itemOf func(wire.Row) finder.Item

	// afterRows are the object records that come last.
	afterRows []wire.Object
	// failed are the tables that were not fully compared, under the target's folded names.
	failed []tables.Name
}

func newScan(ctx context.Context, servers Servers, options Options, sink *finder.Sink, log *slog.Logger) (*scan, error) {
	s := &scan{
		options: options, servers: servers, sink: sink, log: log,
		throttle: &throttle{servers: servers, limits: options.MaxLoad, warn: sink.Warn},
		coverage: newCoverage(sink),
	}
	sink.Covers(func(tableCount int64) finder.Coverage { return options.covered(sink, tableCount) })
	return s, s.findReplication(ctx)
}

// Run checks every table's schema, and then gives each table its turn to be compared.
func Run(ctx context.Context, servers Servers, options Options, sink *finder.Sink, log *slog.Logger) error {
	s, err := newScan(ctx, servers, options, sink, log)
	if err != nil {
		return err
	}
	routes, databases, err := s.findRoutes(ctx)
	if err != nil {
		return err
	}
	if routes, err = s.compareDefinitions(ctx, routes, databases); err != nil {
		return err
	}
	plans, err := s.planAll(ctx, routes, true, func(r route, err error) {
		sink.Fault(err)
		sink.Units().Named(r.to.String()).Finish(false)
		s.failed = append(s.failed, servers.Target.Fold(r.to))
	})
	if err != nil {
		return err
	}
	s.expectRows(plans)
	if sink.Splitting() > 0 {
		return s.split(ctx, plans)
	}
	if err := s.compareAll(ctx, plans); err != nil {
		return err
	}
	return s.printObjects(s.afterRows)
}

func (s *scan) loop() finder.Loop[*job] {
	storesAnswer := func(ctx context.Context) bool {
		return s.servers.answer(ctx) && s.throttle.wait(ctx) == nil
	}
	return finder.Loop[*job]{Sink: s.sink, AtOnce: 1, StoresAnswer: storesAnswer, ItemUnit: (*job).Name}
}

// findRoutes works out what the operands reach.
func (s *scan) findRoutes(ctx context.Context) ([]route, []schemadiff.Database, error) {
	excluded, err := newExclusions(s.options.Excluded, s.servers.Source.Fold)
	if err != nil {
		return nil, nil, err
	}
	router := &router{options: s.options, servers: s.servers, coverage: s.coverage, exclusions: excluded}
	routes, err := router.routes(ctx)
	if err != nil {
		return nil, nil, err
	}
	err = errors.Join(s.servers.checkDistinct(ctx, routes), s.servers.checkHash(ctx, s.options.Hash))
	return routes, databasesOf(routes, router.listings, excluded), err
}

// expectRows tells the status line how much there is to do, where that is known.
func (s *scan) expectRows(plans []*plan) {
	if s.options.Where != "" || !s.sink.Part().Whole() {
		return
	}
	for _, p := range plans {
		s.sink.Expect(p.estimatedRows)
	}
}

func (s *scan) compareAll(ctx context.Context, plans []*plan) error {
	keys, err := s.keysThatMayAct(ctx, plans)
	if err != nil {
		return err
	}
	deferred := newDeferredRecords(keys, plans, s.sink)
	defer deferred.close()
	jobs, err := s.newJobs(ctx, plans, keys, deferred)
	if err != nil {
		return err
	}
	if err := s.printDefinitions(plans); err != nil {
		return err
	}

	if len(jobs) > 1 && s.options.Jobs > 1 {
		ahead := newLookahead(jobs, keys, s.options.Jobs)
		defer ahead.wait() // the loop ends the context that it gives the jobs
		for _, j := range jobs {
			j.lookahead = ahead
		}
	}

	outcome := &results{sink: s.sink, namesEqual: s.options.NameEqualTables}
	loop := s.loop()
	loop.Finished = func(j *job, failed bool) {
		j.figures.Finish(!failed && !j.hadFault.Load())
		if failed || j.hadFault.Load() {
			s.failed = append(s.failed, j.plan.id)
		}
		if len(jobs) > 1 && !failed {
			outcome.add(j)
		}
	}
	defer func() { // a run that is cut short still tells what it has found
		if outcome.compared > 0 {
			outcome.list(len(s.failed))
		}
	}()
	if err := loop.Run(ctx, jobs); err != nil {
		return err
	}
	return s.release(ctx, deferred)
}

// keysThatMayAct returns none if no record of this run can cascade. Those of a part never do.
func (s *scan) keysThatMayAct(ctx context.Context, plans []*plan) (*foreignKeys, error) {
	mayCascade := s.sink.Part().Whole() && (s.sink.Wants(wire.Update) || s.sink.Wants(wire.Delete))
	if !mayCascade {
		return &foreignKeys{}, nil
	}
	return s.readForeignKeys(ctx, plans)
}

// readForeignKeys returns those that bear on the tables of the run, the failed ones included.
func (s *scan) readForeignKeys(ctx context.Context, plans []*plan) (*foreignKeys, error) {
	var names []tables.Name
	for _, p := range plans {
		names = append(names, p.id)
	}
	planned, err := keysOfNewTables(ctx, s.servers, plans)
	if err != nil {
		return nil, err
	}
	return readForeignKeys(ctx, s.servers.Target, s.coverage, slices.Concat(names, s.failed), planned)
}

func (s *scan) newJobs(ctx context.Context, plans []*plan, keys *foreignKeys, deferred *deferredRecords) ([]*job, error) {
	writesWarning := new(sync.Once)
	var jobs []*job
	for _, p := range plans {
		risk, err := assessCascades(ctx, p, keys)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		jobs = append(jobs, s.newJob(p, risk, deferred, writesWarning))
	}
	return jobs, nil
}

func (s *scan) newJob(p *plan, risk cascadeRisk, deferred *deferredRecords, writesWarning *sync.Once) *job {
	effort := rowdiff.Options{
		Jobs: s.options.Jobs, BlockSize: s.options.BlockSize, TransferSize: s.options.TransferSize,
		Throttle: s.throttle.wait, Log: s.log,
	}
	j := &job{plan: p, risk: risk, effort: effort, sink: s.sink, writesWarning: writesWarning, itemOf: s.itemOf}
	j.figures = s.sink.Units().Named(p.name)
	j.deferred = deferred.forTable(p, &j.tally)
	return j
}

// release prints the records that can cascade. A LiveJob must own up to those that are withheld, or they would count as equal.
func (s *scan) release(ctx context.Context, deferred *deferredRecords) error {
	err := deferred.release(ctx, s.failed)
	for _, table := range deferred.tables {
		if table.withheld && s.itemOf != nil {
			s.sink.FaultAt(finder.Item{Unit: table.plan.name}, fmt.Errorf("%s waits for a table that refers to it", table.plan.name))
		}
	}
	return err
}

// printDefinitions prints a record for each table that the target lacks, ahead of all rows.
func (s *scan) printDefinitions(plans []*plan) error {
	for _, p := range plans {
		if !p.isNew() {
			continue
		}
		if err := s.sink.Found(s.tableRecord(p)); err != nil {
			return err
		}
	}
	return nil
}
