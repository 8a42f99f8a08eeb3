package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/cascades"
	"syncpipe/internal/tables/compare/schemadiff"
	"syncpipe/internal/tables/mysql"
)

var bothSides = [2]finder.Side{finder.Source, finder.Target}

// A layout is what a LiveJob knows of both sides' definitions. It never changes: DDL brings a new one.
// A table's unit is its name in the target, as its records have it.
type layout struct {
	databases []schemadiff.Database
	// plans has parents before their children.
	plans  []*plan
	byUnit map[string]*plan
	// unplanned has the reason for each table that can't be compared, and failed their folded names in the target.
	unplanned map[string]error
	failed    []tables.Name
	roster    roster

	// targetKeys and risks say which records can cascade.
	targetKeys *foreignKeys
	risks      map[*plan]cascadeRisk

	// known has, for each side and under its folded names, the job's tables and those that they refer to.
	known    [2]map[tables.Name]cascades.Table
	cascades *cascades.Graph
	// blind says, for each side, why its log doesn't tell of every change to a unit.
	blind [2]map[string]string
}

// readLayout is strict as planAll is.
func (s *scan) readLayout(ctx context.Context, strict bool) (*layout, error) {
	routes, databases, err := s.findRoutes(ctx)
	if err != nil {
		return nil, err
	}
	if routes, err = s.withoutRowless(ctx, routes); err != nil {
		return nil, err
	}
	l := &layout{
		databases: databases, byUnit: map[string]*plan{}, unplanned: map[string]error{}, risks: map[*plan]cascadeRisk{},
		known: [2]map[tables.Name]cascades.Table{{}, {}}, cascades: cascades.New(), blind: [2]map[string]string{{}, {}},
	}
	know := func(from, to tables.Name) {
		table := cascades.Table{Unit: to.String()}
		l.known[finder.Source][s.servers.Source.Fold(from)], l.known[finder.Target][s.servers.Target.Fold(to)] = table, table
	}
	l.plans, err = s.planAll(ctx, routes, strict, func(r route, err error) {
		know(r.from, r.to)
		l.unplanned[r.to.String()], l.failed = err, append(l.failed, s.servers.Target.Fold(r.to))
	})
	if err != nil {
		return nil, err
	}
	s.failed = l.failed
	if l.targetKeys, err = s.keysThatMayAct(ctx, l.plans); err != nil {
		return nil, err
	}
	for _, p := range l.plans {
		know(p.source.selection.Table.Name, p.target.selection.Table.Name)
		l.byUnit[p.name] = p
		if l.risks[p], err = assessCascades(ctx, p, l.targetKeys); err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	l.roster = rosterOf(l.units())
	return l, l.readCascades(ctx, s.servers)
}

// withoutRowless drops the operands that, under --schema, name a view or a sequence.
func (s *scan) withoutRowless(ctx context.Context, routes []route) ([]route, error) {
	var kept []route
	source := s.servers.Source
	for _, r := range routes {
		if s.options.Schema && !r.fromWildcard && r.from.Table == r.to.Table {
			found, err := source.ContentsWhere(ctx, r.from.Database, func(name tables.Name) bool { return source.Fold(name) == source.Fold(r.from) })
			if err != nil && !mysql.IsRefusal(err) {
				return nil, err
			}
			if len(found.Views)+len(found.Sequences) > 0 {
				continue
			}
		}
		kept = append(kept, r)
	}
	return kept, nil
}

// withDescendants adds the units to which a change of these could have cascaded.
func (l *layout) withDescendants(units []string) map[string]bool {
	all := map[string]bool{}
	for _, unit := range units {
		for _, reached := range l.cascades.Reach(cascades.Table{Unit: unit}) {
			all[reached] = true
		}
	}
	return all
}

// plansOf returns those of some units, in their order.
func (l *layout) plansOf(units map[string]bool) []*plan {
	return slices.DeleteFunc(slices.Clone(l.plans), func(p *plan) bool { return !units[p.name] })
}

func (p *plan) side(which finder.Side) side { return [2]side{p.source, p.target}[which] }

// sidesWithTable has the target first, as every look has.
func (p *plan) sidesWithTable() []finder.Side {
	if p.isNew() {
		return []finder.Side{finder.Source}
	}
	return []finder.Side{finder.Target, finder.Source}
}

// isNarrowed reports whether some of the table's rows are outside the job.
func (p *plan) isNarrowed() bool {
	return p.source.selection.Where != "" || p.target.selection.Where != "" || p.keys != tables.Span{}
}

// columnsNamed returns nil if the table lacks one of them.
func columnsNamed(table *tables.Table, names []string) []*tables.Column {
	columns := make([]*tables.Column, len(names))
	for i, name := range names {
		if columns[i] = table.Column(name); columns[i] == nil {
			return nil
		}
	}
	return columns
}
