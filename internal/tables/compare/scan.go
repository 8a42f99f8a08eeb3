// Package compare finds the rows that differ between tables on two servers,
// with checksums that the servers compute.
package compare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Scan is one run of the finder.
type Scan struct {
	Options
	Source, Target *tables.Server
	Log            *slog.Logger

	sink     *finder.Sink
	throttle *throttle
	held     *heldRecords
	// failed are the target's folded names of the tables that were not fully compared.
	failed []tables.Name
	// wholeDatabases remembers the answers of seesAll.
	wholeDatabases map[database]bool
	writesSeen     sync.Once
}

// Run checks every schema, and then compares the tables one after another.
func (s *Scan) Run(ctx context.Context, sink *finder.Sink) error {
	s.sink, s.wholeDatabases = sink, map[database]bool{}
	s.throttle = &throttle{servers: [...]*tables.Server{s.Source, s.Target}, limits: s.MaxLoad, warn: sink.Warn}
	jobs, err := s.planAll(ctx)
	if err != nil {
		return err
	} else if sink.Splitting() > 0 {
		return s.split(ctx, jobs)
	}
	refs, err := s.watchAll(ctx, jobs)
	if err != nil {
		return err
	}
	s.held = newHeldRecords(refs, jobs)
	defer s.held.sorter.Close()
	for _, j := range jobs {
		if j.definition == "" {
			continue
		}
		if err := sink.Found(wire.Table{Table: j.name, Definition: wire.Bytes(j.definition)}); err != nil {
			return err
		}
	}
	return s.compareAll(ctx, jobs)
}

// watchAll tells each job which of its records can cascade.
func (s *Scan) watchAll(ctx context.Context, jobs []*job) (*references, error) {
	if !s.mayCascade() {
		return &references{}, nil
	}
	refs, err := s.readReferences(ctx, jobs)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if err := j.watchFor(ctx, refs); err != nil {
			return nil, fmt.Errorf("%s: %w", j.name, err)
		}
	}
	return refs, nil
}

func (s *Scan) compareAll(ctx context.Context, jobs []*job) error {
	var waiting []*job // for their summaries, until their held records are out
	loop := s.loop()
	loop.Finished = func(j *job, failed bool) {
		if failed || j.incomplete.Load() {
			s.failed = append(s.failed, j.id)
		}
		switch {
		case len(jobs) == 1 || failed:
		case j.heldCount.Load() > 0:
			waiting = append(waiting, j)
		default:
			j.summarise()
		}
	}
	if err := loop.Run(ctx, jobs); err != nil {
		return err
	}
	if err := s.held.release(ctx, s.sink, s.failed); err != nil {
		return err
	}
	for _, j := range waiting {
		j.summarise()
	}
	return nil
}

func (s *Scan) loop() finder.Loop[*job] {
	return finder.Loop[*job]{Sink: s.sink, AtOnce: 1, StoresAnswer: s.serversAnswer}
}

func (s *Scan) serversAnswer(ctx context.Context) bool {
	for _, server := range [...]*tables.Server{s.Source, s.Target} {
		if _, err := server.Strings(ctx, tables.SQL("SELECT 1")); err != nil {
			return false
		}
	}
	return s.throttle.wait(ctx) == nil
}

func (s *Scan) planAll(ctx context.Context) ([]*job, error) {
	routes, err := s.routes(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.checkDistinct(ctx, routes), atOnce(ctx, s.hashCheck(s.Source), s.hashCheck(s.Target))); err != nil {
		return nil, err
	}
	var jobs []*job
	var schemas []*tables.Table
	for _, r := range routes {
		if !s.sink.Part().Reaches(r.position()) {
			continue
		}
		j, err := s.plan(ctx, r)
		if err != nil && (!r.implied || !s.loop().CanGoOn(ctx, err)) {
			return nil, err
		} else if err != nil {
			// One odd table should not keep a whole database from being compared.
			s.sink.Fault(err)
			s.failed = append(s.failed, s.Target.Fold(r.to))
			continue
		}
		for _, warning := range j.warnings {
			s.sink.Warn(warning)
		}
		jobs, schemas = append(jobs, j), append(schemas, j.sides[source].table, j.sides[target].table)
		for _, column := range j.uncompared {
			s.sink.NotCompared(column)
		}
	}
	if len(jobs) == 0 || !s.sink.Part().Whole() { // the column may be in another part's table
		return jobs, nil
	}
	return jobs, s.Columns.checkIgnored(schemas)
}

func (s *Scan) checkDistinct(ctx context.Context, routes []route) error {
	i := slices.IndexFunc(routes, func(r route) bool { return s.Source.Fold(r.from) == s.Source.Fold(r.to) })
	if i < 0 {
		return nil
	}
	same, err := sameServer(ctx, s.Source, s.Target)
	if same {
		return fmt.Errorf("source and target are the same table: %s and %s are one server, and both name %s", s.Source.Label, s.Target.Label, routes[i].from)
	}
	return err
}

// hashCheck returns a test of whether a server has the hash function.
func (s *Scan) hashCheck(server *tables.Server) func(context.Context) error {
	return func(ctx context.Context) error {
		rows, err := server.Strings(ctx, tables.SQL("SELECT ", Hash(s.Hash).of("'a'")))
		if err != nil && tables.ErrorNumber(err) == 0 {
			return err
		} else if err != nil || rows[0][0] == "" {
			return fmt.Errorf("%s has no %s function; choose another --hash, such as sha256 or crc32", server.Label, s.Hash)
		}
		return nil
	}
}

// expect notes the server's estimate of a table's rows, and tells the status line if it holds for the job.
func (j *job) expect(ctx context.Context, name tables.Name) error {
	rows, err := j.Source.Strings(ctx, tables.SQL("SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA=").
		Bind(name.Database).Add(" AND TABLE_NAME=").Bind(name.Table))
	for _, row := range rows {
		j.estimate, _ = strconv.ParseInt(row[0], 10, 64) // NULL for a view
	}
	if j.Where == "" && j.sink.Part().Whole() {
		j.sink.Expect(j.estimate)
	}
	return err
}
