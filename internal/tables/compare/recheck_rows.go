package compare

import (
	"context"
	"maps"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/multiset"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/wire"
)

// A rowLook is a job as the output of a look at given rows.
type rowLook struct {
	*job
	// rows are as in tableWork.
	rows map[string]rowSuspect
	// mayCascade has the target's keys of the rows whose records can cascade.
	mayCascade map[tables.Key]bool
	// reported has the rows without a key that have a record, by the values of their item's key.
	reported        map[string]bool
	restatedDeletes []wire.Row
}

func (l *rowLook) atKeys(ctx context.Context) error {
	keys := make(map[tables.Key]rowdiff.Restating, len(l.rows))
	for key, suspect := range l.rows {
		// A row that this job doesn't see may be another's, unless it is sure to have had a record of ours.
		isOurs := suspect.lastState != 0 || !l.plan.isNarrowed()
		keys[tables.Key(key)] = rowdiff.Restating{Row: suspect.restate, Absence: suspect.restate && isOurs && l.Wants(wire.Delete)}
	}
	table := l.table(l.plan.keys)
	if l.plan.isNew() {
		table.Target.Reader = missingTable{}
	}
	return rowdiff.Recheck(ctx, table, keys, l)
}

// Found implements rowdiff.Output.
func (l *rowLook) Found(ctx context.Context, d rowdiff.Difference) error {
	if d.Restated {
		return l.restate(d.Record)
	}
	if l.risk.rankOf(d) != immediate {
		l.noteCascade(d.Record)
	}
	return l.job.Found(ctx, d)
}

func (l *rowLook) noteCascade(record wire.Row) {
	if l.rows[l.keyOf(record)].lastState != stateOf(record) {
		l.sink.Repeat() // an earlier round's record that moves a child away may have failed
	}
	if record.OldKey != nil {
		record.Key = record.OldKey
	}
	l.mayCascade[tables.Key(l.keyOf(record))] = true
}

func (l *rowLook) keyOf(record wire.Row) string { return parseItemKey(l.itemOf(record)).values }

// SawWrites implements rowdiff.Output. Here it is no news that a suspect is equal.
func (*rowLook) SawWrites() {}

func (l *rowLook) restate(record wire.Row) error {
	record = l.complete(record)
	if record.Op == wire.Delete {
		l.restatedDeletes = append(l.restatedDeletes, record)
		return nil
	}
	return l.sink.Restate(record)
}

func (l *rowLook) atKeyless(ctx context.Context) error {
	keys := slices.Sorted(maps.Keys(l.rows))
	images := make([]tables.Image, len(keys))
	for i, key := range keys {
		images[i] = tables.UnpackImage([]byte(key))
	}
	table, options := l.multiset()
	if l.plan.isNew() {
		table.Target.Reader = missingTable{}
	}
	held, err := multiset.Recheck(ctx, table, images, options, l)
	if err != nil || !wantsAll(l.sink, wire.Create, wire.Delete) || l.hadFault.Load() {
		return err
	}
	// A record only adds or only removes. So it takes the other op to overrule one that is on its way.
	for i, copies := range held {
		suspect := l.rows[keys[i]]
		lastCopies := int64(suspect.lastState) - 1
		if !suspect.restate || suspect.lastState == 0 || lastCopies == copies || l.reported[keys[i]] {
			continue
		}
		record := wire.Row{Op: wire.Create, Table: l.plan.name, Row: l.plan.fieldsOf(images[i]), Copies: &copies}
		if lastCopies > copies {
			record.Op, record.Surplus = wire.Delete, lastCopies-copies
		}
		if err := l.restate(record); err != nil {
			return err
		}
	}
	return nil
}

// FoundCopies implements multiset.Output.
func (l *rowLook) FoundCopies(ctx context.Context, record wire.Row) error {
	l.reported[l.keyOf(record)] = true
	if record.Op == wire.Delete {
		(&keylessJob{job: l.job}).warnOfUnsyncedColumns()
	}
	return l.Found(ctx, rowdiff.Difference{Record: record})
}

// A missingTable is read in place of one that the target lacks. It has only what a look at given rows needs.
type missingTable struct {
	tables.Reader
	tables.MultisetReader
}

func (missingTable) Fingerprints(context.Context, []tables.Key, func(tables.Fingerprint, bool) error) error {
	return nil
}

func (missingTable) Spellings(context.Context, []tables.Key) (map[tables.Key]tables.Key, error) {
	return nil, nil
}

func (missingTable) CopiesLike(context.Context, []*tables.Column, [][]wire.Value, func(tables.RowCopies) error) error {
	return nil
}
