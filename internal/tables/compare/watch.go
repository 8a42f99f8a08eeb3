package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/condition"
	"syncpipe/internal/tables/mysql/binlog"
	"syncpipe/internal/tables/mysql/reader"
)

// Watch implements finder.Job.
func (j *LiveJob) Watch(ctx context.Context, side finder.Side, position string, changes finder.Changes) (finder.Feed, error) {
	position, earlier := cutRoster(position)
	j.reading.Lock()
	j.feeds[side] = changes
	if side == finder.Source && position != "" {
		j.oweNewcomers(j.layout.Load(), earlier)
	}
	j.tellBlind(side)
	j.reading.Unlock()
	add := func(items []finder.Item) {
		l := j.layout.Load()
		for _, item := range items {
			if item.Key == "" && l.byUnit[item.Unit] != nil {
				changes.Gap(item.Unit, item.Unit+" is compared again: a cascade may have changed it, and its rows can't be traced through the tables and columns of this job")
			}
		}
		changes.Add(l.itemsInside(ctx, items)...)
	}
	reached := func(position string) {
		if side == finder.Source {
			position = j.layout.Load().roster.after(position)
		}
		changes.Reached(position)
	}
	return binlog.Open(ctx, j.base.servers.both()[side], feedScope{job: j, side: side}, position, filteredChanges{changes, add, reached})
}

// tellBlind needs the lock for reading.
func (j *LiveJob) tellBlind(side finder.Side) {
	changes, options := j.feeds[side], j.base.options
	if changes == nil {
		return
	}
	flag, where := "--where", options.Where
	if side == finder.Target && options.TargetWhere != "" {
		flag, where = "--target.where", options.TargetWhere
	}
	if word := condition.Unsteady(where); word != "" {
		changes.Blind(finder.Item{}, fmt.Sprintf("%s has %s, so it may come to select other rows without a change to them, and everything is compared repeatedly; "+
			"a condition on the row's own columns and fixed values would spare that", flag, word))
	}
	for unit, why := range j.layout.Load().blind[side] {
		changes.Blind(finder.Item{Unit: unit}, why)
	}
}

// A feedScope is the binlog.Scope of one side.
type feedScope struct {
	job  *LiveJob
	side finder.Side
}

// Forget implements binlog.Scope.
func (s feedScope) Forget() { s.job.stale.Store(true) }

// Units implements binlog.Scope.
func (s feedScope) Units(ctx context.Context, name tables.Name) ([]string, error) {
	// An old layout will do for a unit, whose comparison finds its descendants anew.
	// Else the thousand tables of a first copy would each have all the others read again.
	l := s.job.layout.Load()
	if l.known[s.side][name].Unit == "" {
		var err error
		if l, err = s.job.currentLayout(ctx); err != nil {
			return nil, err
		}
	}
	return l.cascades.Reach(l.known[s.side][name]), nil
}

// Databases implements binlog.Scope.
func (s feedScope) Databases(ctx context.Context) ([]string, error) {
	for _, operand := range s.job.base.options.Tables {
		if pattern, err := tables.ParsePattern(operand); err == nil && pattern.Database.IsWild() {
			return nil, nil
		}
	}
	l, err := s.job.currentLayout(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, database := range l.databases {
		name := tables.Name{Database: [2]string{database.From, database.To}[s.side]}
		names = append(names, s.job.base.servers.both()[s.side].Fold(name).Database)
	}
	for name := range l.known[s.side] {
		names = append(names, name.Database)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Mapping implements binlog.Scope.
func (s feedScope) Mapping(ctx context.Context, table *tables.Table) (binlog.Mapping, error) {
	l, err := s.job.currentLayout(ctx)
	if err != nil {
		return binlog.Mapping{}, err
	}
	known := l.known[s.side][s.job.base.servers.both()[s.side].Fold(table.Name)]
	mapping := newRowMapper(l, s.side, known, table).mapping()
	mapping.Stale = func() bool { return s.job.layout.Load() != l || s.job.stale.Load() }
	return mapping, nil
}

// filteredChanges keep writes that the job doesn't reach from restarting the quiet time, and add the roster to positions.
type filteredChanges struct {
	finder.Changes
	add     func([]finder.Item)
	reached func(position string)
}

func (c filteredChanges) Add(items ...finder.Item) { c.add(items) }
func (c filteredChanges) Reached(position string)  { c.reached(position) }

// itemsInside leaves out the items of which neither side has a row that the job selects.
// If a record for one is still on its way, that is remembered, and looked at again in any case.
func (l *layout) itemsInside(ctx context.Context, items []finder.Item) []finder.Item {
	type group struct {
		plan  *plan
		kind  byte
		names string
	}
	var inside []finder.Item
	inDoubt := map[group][]tables.Key{}
	for _, item := range items {
		p := l.byUnit[item.Unit]
		if p == nil || item.Key == "" || parseItemKey(item).kind == keylessRow {
			inside = append(inside, item)
			continue
		}
		key := parseItemKey(item)
		if !p.isNarrowed() && (key.kind != referrers || !l.cascades.HasParentOutside(p.name)) {
			inside = append(inside, item)
			continue
		}
		g := group{p, key.kind, key.names}
		inDoubt[g] = append(inDoubt[g], tables.Key(key.values))
	}
	for g, values := range inDoubt {
		key := itemKey{kind: g.kind, names: g.names}
		if !g.plan.maySelectAny(ctx, key.columnNames(), values) {
			continue
		}
		for _, value := range values {
			key.values = string(value)
			inside = append(inside, key.in(g.plan.name))
		}
	}
	return inside
}

// maySelectAny reports whether either side has a selected row with one of the values, or can't say.
func (p *plan) maySelectAny(ctx context.Context, names []string, values []tables.Key) bool {
	if p.isNew() { // it may have been made since
		return true
	}
	for _, which := range bothSides {
		by := columnsNamed(p.side(which).selection.Table, names)
		if by == nil {
			return true
		}
		rows, err := p.side(which).reader().Within(p.keys).Find(ctx, reader.Lookup{Columns: by, By: by, Values: values, SelectedOnly: true, Limit: 1})
		if err != nil || len(rows) > 0 {
			return true
		}
	}
	return false
}
