package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/multiset"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/wire"
)

// isKeyless reports whether the table's rows are known by their values alone.
func (p *plan) isKeyless() bool { return len(p.source.selection.Key) == 0 }

// checkKeyless refuses the choices of columns under which a record could not name a row that differs.
func (roles columnRoles) checkKeyless(table tables.Name) error {
	if len(roles.key) > 0 {
		return nil
	}
	if len(roles.compared) == 0 {
		return fmt.Errorf("%s has no key, and none of its columns is left to compare", table)
	}
	for _, p := range roles.compared {
		if !slices.Contains(roles.copied, p) {
			return fmt.Errorf("--comparison: %s has no key, so its generated column %s can't be compared; leave that out, or name a key with --key", table, p.Own.Name)
		}
	}
	return nil
}

// A keylessJob is a job as the output of a comparison without a key.
type keylessJob struct {
	*job
	hasDeleted bool
}

func (j *job) compareKeyless(ctx context.Context, targetHasRows bool) error {
	if j.effort.BlockSize > 0 {
		j.sink.Warn(j.plan.name + " has no key to cut it into blocks by, so --block-size doesn't limit its queries")
	}
	wantsAll := j.Wants(wire.Create) && j.Wants(wire.Delete)
	if j.Wants(wire.Update) && !wantsAll && targetHasRows {
		j.sink.Warn(j.plan.name + " has no key, so a changed row is a delete and a create, and --only leaves out at least one of them")
		j.sink.NotCompared("changed rows of " + j.plan.name)
	}
	table, options := j.multiset()
	switch {
	case targetHasRows && (j.Wants(wire.Create) || j.Wants(wire.Delete)):
		return multiset.Compare(ctx, table, options, &keylessJob{job: j})
	case j.Wants(wire.Create):
		return multiset.CopyAll(ctx, table, options, &keylessJob{job: j})
	}
	return nil
}

func (j *job) multiset() (multiset.Table, multiset.Options) {
	source, target := j.plan.source, j.plan.target
	table := multiset.Table{
		Name: j.plan.name, EstimatedRows: j.plan.estimatedRows,
		Source: multiset.Side{Selection: source.selection, Reader: source.reader()},
		Target: multiset.Side{Selection: target.selection, Reader: target.reader()},
	}
	if j.plan.mayLag() {
		table.CatchUp = j.plan.link.CatchUp
	}
	return table, multiset.Options{Throttle: j.effort.Throttle, MaxStatement: min(source.server.MaxPacket, target.server.MaxPacket) / 2}
}

// FoundCopies implements multiset.Output.
func (j *keylessJob) FoundCopies(ctx context.Context, record wire.Row) error {
	if record.Op == wire.Delete && !j.hasDeleted {
		j.hasDeleted = true
		j.warnOfUnsyncedColumns()
	}
	return j.Found(ctx, rowdiff.Difference{Record: record})
}

// warnOfUnsyncedColumns tells what an update would have kept, and a delete with a create doesn't.
func (j *keylessJob) warnOfUnsyncedColumns() {
	target := j.plan.target.selection
	copied := target.Copied.Own()
	unsynced := slices.DeleteFunc(slices.Clone(target.Table.Columns), func(c *tables.Column) bool { return c.Generated || slices.Contains(copied, c) })
	if len(unsynced) > 0 {
		j.sink.Warn(fmt.Sprintf("%s is compared without a key, so apply --delete replaces a changed row, which loses its values in %s; --key would keep them",
			j.plan.name, tables.NameList(unsynced)))
	}
}
