package compare

import (
	"context"
	"fmt"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/tables/mysql/replication"
)

// findReplication learns whether the target follows the source, and whose lag is to pause the scan.
func (s *scan) findReplication(ctx context.Context) (err error) {
	if s.link, err = replication.Find(ctx, s.servers.Source, s.servers.Target, s.sink); err != nil || s.options.MaxLag == 0 {
		return err
	}
	servers := s.servers.both()
	s.throttle.lag, err = replication.NewLagLimit(ctx, s.options.MaxLag, servers[:], s.sink.Warn)
	return err
}

// awaitTable looks again for a table that a replica lacks, since its CREATE TABLE may be on its way. It returns nil if there is none.
func (pl planner) awaitTable(ctx context.Context, name tables.Name) (*tables.Table, error) {
	if err := pl.link.CatchUp(ctx, nil); err != nil {
		return nil, fmt.Errorf("the target lacks %s, but that may be lag: %w", name, err)
	}
	return pl.servers.Target.Table(ctx, name)
}

// mayLag reports whether the target has the table, and gets its rows from the source.
func (p *plan) mayLag() bool { return p.link != nil && !p.isNew() }

// replica returns nil unless the table may lag.
func (p *plan) replica() *rowdiff.Replica {
	if !p.mayLag() {
		return nil
	}
	return &rowdiff.Replica{CatchUp: p.link.CatchUp, Seen: p.target.reader().Seen}
}
