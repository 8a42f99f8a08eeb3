package rowdiff

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A secondLook reads suspects again, and reports the rows as they are then.
// It always asks the source last, so that a delete rests on the freshest word that the row is absent.
type secondLook struct {
	table Table
	out   Output
	// byValue are each side's columns that are compared by value.
	byValue [2]tables.Pairs
	// extraKeys is nil unless the key has text, and so may be spelled in several ways.
	extraKeys *extraKeys
	// named is nil unless the keys come from elsewhere than the tables' own lists: see Recheck.
	named map[tables.Key]Restating
}

func newSecondLook(table Table, out Output) *secondLook {
	l := &secondLook{table: table, out: out}
	_, l.byValue[source] = table.Source.Selection.Compared.ByComparison()
	_, l.byValue[target] = table.Target.Selection.Compared.ByComparison()
	if slices.ContainsFunc(table.Source.Selection.Key, isText) {
		l.extraKeys = newExtraKeys()
	}
	return l
}

func isText(p tables.Pair) bool { return p.Own.Class == tables.Text }

func (l *secondLook) keyHasText() bool { return l.extraKeys != nil }

func (l *secondLook) close() {
	if l.keyHasText() {
		l.extraKeys.close()
	}
}

// at reports those of the suspects that differ.
func (l *secondLook) at(ctx context.Context, found suspects) error {
	// Even a run that wants only deletes must know which of the target's keys are other spellings of these.
	needsSourceKeys := l.out.Wants(wire.Create) || l.out.Wants(wire.Update) || l.keyHasText()
	if needsSourceKeys || l.named != nil {
		for keys := range inQueries(found[source]) {
			if err := l.atSourceKeys(ctx, keys); err != nil {
				return err
			}
		}
	}
	if !l.out.Wants(wire.Delete) {
		return nil
	}
	inSource := setOf(found[source])
	onlyInTarget := slices.DeleteFunc(found[target], func(key tables.Key) bool { return inSource[key] })
	return l.takeExtraKeys(ctx, onlyInTarget)
}

// atSourceKeys reports the creates and updates among keys that the source has listed.
func (l *secondLook) atSourceKeys(ctx context.Context, keys []tables.Key) error {
	inTarget, err := l.readTarget(ctx, keys)
	if err != nil {
		return err
	}
	if l.keyHasText() {
		if err := l.findRespellings(ctx, keys, inTarget); err != nil {
			return err
		}
	}
	inSource, err := l.readSource(ctx, keys, inTarget.judge)
	if err != nil {
		return err
	}
	defer inSource.differences.close()
	haveVanished := len(inSource.absent) > 0
	if haveVanished || l.haveBecomeEqual(inSource) {
		l.out.SawWrites()
	}
	if err := inSource.differences.report(ctx); err != nil {
		return err
	}

	for _, key := range inSource.unasked {
		if slices.Contains(keys, key) { // then it was answered twice
			return fmt.Errorf("%s: %w", l.table.Source.Label, l.table.Source.Selection.RepeatedKeyError(key))
		}
	}
	// A key that has vanished may have been given another spelling since it was listed.
	if haveVanished && len(inSource.unasked) > 0 {
		if err := l.atSourceKeys(ctx, inSource.unasked); err != nil {
			return err
		}
	}
	extra := inTarget.selectedAmong(inSource.absent)
	if l.named != nil {
		extra = append(extra, l.furtherExtraKeys(keys, inTarget, inSource)...)
	}
	return l.takeExtraKeys(ctx, extra)
}

// takeExtraKeys deals with keys that only the target was seen to have. Those with text wait for finish.
func (l *secondLook) takeExtraKeys(ctx context.Context, keys []tables.Key) error {
	if l.keyHasText() {
		return l.extraKeys.add(keys)
	}
	return l.atExtraKeys(ctx, keys)
}

// finish follows the last block.
func (l *secondLook) finish(ctx context.Context) error {
	if !l.keyHasText() {
		return nil
	}
	return l.extraKeys.eachUnclaimed(func(keys []tables.Key) error { return l.atExtraKeys(ctx, keys) })
}

func (l *secondLook) atExtraKeys(ctx context.Context, all []tables.Key) error {
	for keys := range inQueries(all) {
		if err := l.reportDeletes(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// reportDeletes reports the keys that the target still has and the source still lacks.
func (l *secondLook) reportDeletes(ctx context.Context, keys []tables.Key) error {
	inTarget, err := l.readTarget(ctx, keys)
	if err != nil {
		return err
	}
	// If the source has one of these rows after all, that is new, and is compared here.
	// But where the sides sort differently, the source has it in another block, and it is compared there.
	judge := inTarget.judge
	if !l.table.SortsAlike && l.named == nil {
		judge = func(rowState) verdict { return verdict{} }
	}
	inSource, err := l.readSource(ctx, keys, judge)
	if err != nil {
		return err
	}
	defer inSource.differences.close()
	if l.haveBecomeEqual(inSource) {
		l.out.SawWrites()
	}
	if err := inSource.differences.report(ctx); err != nil {
		return err
	}
	if !l.out.Wants(wire.Delete) {
		return nil
	}
	keyColumns := l.table.Target.Selection.Key.Own()
	for _, key := range inTarget.selectedAmong(inSource.absent) {
		record := wire.Row{Op: wire.Delete, Table: l.table.Name, Key: key.Fields(keyColumns)}
		if err := l.out.Found(ctx, Difference{Record: record}); err != nil {
			return err
		}
	}
	return l.restateAbsence(ctx, slices.DeleteFunc(inSource.absent, inTarget.has))
}

// haveBecomeEqual reports whether only a write explains why a suspect has proved equal. Otherwise its
// two rows may have been in different blocks, or have had values that are equal but hash differently.
func (l *secondLook) haveBecomeEqual(inSource *sourceRows) bool {
	return inSource.anyEqual && l.table.SortsAlike && len(l.byValue[source]) == 0
}

func (l *secondLook) readTarget(ctx context.Context, keys []tables.Key) (*targetRows, error) {
	found := &targetRows{byKey: make(map[tables.Key]targetRow, len(keys))}
	err := l.table.Target.Reader.Fingerprints(ctx, keys, func(f tables.Fingerprint, selected bool) error {
		if found.has(f.Key) {
			return l.table.Target.Selection.RepeatedKeyError(f.Key)
		}
		found.byKey[f.Key] = targetRow{state: stateOf(f, l.byValue[target]), short: f.Short, selected: selected}
		return nil
	})
	return found, err
}

// sourceRows is the source's answer for some keys.
type sourceRows struct {
	// differences has the rows that need a record. The caller closes it.
	differences *spool
	// absent are the keys that the source lacks, in the order in which they were asked for.
	absent []tables.Key
	// unasked are the keys of rows that came although their spelling was not asked for, or came again.
	unasked []tables.Key
	// anyEqual says that a row has proved equal to a selected row of the target.
	anyEqual bool
}

func (l *secondLook) readSource(ctx context.Context, keys []tables.Key, judge func(rowState) verdict) (*sourceRows, error) {
	found := &sourceRows{differences: newSpool(l.table, l.out)}
	awaited := setOf(keys)
	err := l.table.Source.Reader.Rows(ctx, keys, func(f tables.Fingerprint, row tables.Row) error {
		if !awaited[f.Key] {
			found.unasked = append(found.unasked, f.Key)
			return nil
		}
		delete(awaited, f.Key)
		v := judge(stateOf(f, l.byValue[source]))
		found.anyEqual = found.anyEqual || v.equalAndSelected
		if v.equal && l.named[f.Key].Row {
			v.op, v.restated, v.oldKey = wire.Update, true, l.named[f.Key].oldKey
		}
		if v.op == "" {
			return nil
		}
		return found.differences.add(v, row)
	})
	if err != nil {
		found.differences.close()
		return nil, err
	}
	for _, key := range keys {
		if awaited[key] {
			found.absent = append(found.absent, key)
		}
	}
	return found, nil
}

func setOf(keys []tables.Key) map[tables.Key]bool {
	set := make(map[tables.Key]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// keyBytesPerQuery keeps a query of long keys well below any max_allowed_packet.
const keyBytesPerQuery = 128 << 10

// inQueries cuts keys into lists that each fit one query.
func inQueries(keys []tables.Key) iter.Seq[[]tables.Key] {
	longest := 1
	for _, key := range keys {
		longest = max(longest, len(key))
	}
	perQuery := min(tables.KeysPerQuery, keyBytesPerQuery/longest)
	return slices.Chunk(keys, max(perQuery, 1))
}
