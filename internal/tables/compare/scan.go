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

	"syncpipe/internal/cli"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Scan is one run of the finder.
type Scan struct {
	Flags
	Source, Target *tables.Server
	// Tables are db.table or db.*.
	Tables []string
	Log    *slog.Logger

	report   *cli.Report
	throttle *throttle
}

// Run checks every schema, and then compares the tables one after another.
func (s *Scan) Run(ctx context.Context, report *cli.Report) error {
	s.report = report
	s.throttle = &throttle{servers: [...]*tables.Server{s.Source, s.Target}, limits: s.MaxLoad, warn: report.Warn}
	jobs, err := s.planAll(ctx)
	if err != nil {
		return err
	} else if report.Splitting() > 0 {
		return s.split(ctx, jobs)
	}
	for _, j := range jobs {
		if j.definition == "" {
			continue
		}
		if err := report.Found(wire.Table{Table: j.name, Definition: wire.Bytes(j.definition)}); err != nil {
			return err
		}
	}
	for _, j := range jobs {
		if err := j.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		if len(jobs) > 1 {
			j.summarise()
		}
	}
	return nil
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
		if !s.report.Part().Reaches(r.position()) {
			continue
		}
		j, err := s.plan(ctx, r)
		if err != nil && (!r.implied || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			// One odd table should not keep a whole database from being compared.
			s.report.Fault(err)
			continue
		}
		for _, warning := range j.warnings {
			s.report.Warn(warning)
		}
		jobs, schemas = append(jobs, j), append(schemas, j.sides[source].table, j.sides[target].table)
		if err := j.expect(ctx, r.from); err != nil {
			return nil, err
		}
	}
	if len(jobs) == 0 || !s.report.Part().Whole() { // the column may be in another part's table
		return jobs, nil
	}
	return jobs, s.checkIgnored(schemas)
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
		rows, err := server.Strings(ctx, tables.SQL("SELECT ", s.Hash.of("'a'")))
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
	if j.Where == "" && j.report.Part().Whole() {
		j.report.Expect(j.estimate)
	}
	return err
}
