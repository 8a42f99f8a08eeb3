package compare

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A layout is the columns of two tables in their roles, with the source's as own.
type layout struct {
	key      []pair
	synced   []pair // what a record holds, in the source's order, with the key
	compared []pair // with the key
	warnings []string
	// uncompared names the columns that are left out though no flag says so.
	uncompared []string
}

func named(names []string, c *tables.Column) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), c.Name) })
}

func lookUp(t *tables.Table, flag string, names []string) ([]*tables.Column, error) {
	var columns []*tables.Column
	for _, name := range names {
		c := t.Column(strings.TrimSpace(name))
		if c == nil {
			return nil, fmt.Errorf("%s: %s has no column %q in the source", flag, t.Name, name)
		}
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns, nil
}

// layOut pairs the columns by name.
func (f ColumnOptions) layOut(source, target *tables.Table) (*layout, error) {
	key, err := f.chooseKey(source, target)
	if err != nil {
		return nil, err
	}
	if _, err := lookUp(source, "--columns", f.Synced); err != nil {
		return nil, err
	}
	if _, err := lookUp(source, "--comparison", f.Compared); err != nil {
		return nil, err
	}
	l := &layout{}
	for _, c := range key {
		p := pair{c, target.Column(c.Name)}
		if err := f.checkKey(p, source.Name, target.Name); err != nil {
			return nil, err
		}
		l.key = append(l.key, p)
	}
	for _, c := range source.Columns {
		p, inKey := pair{c, target.Column(c.Name)}, slices.Contains(key, c)
		wanted := (len(f.Synced) == 0 || named(f.Synced, c)) && !named(f.Ignored, c)
		switch {
		case inKey:
			l.synced, l.compared = append(l.synced, p), append(l.compared, p)
		case !wanted && named(f.Compared, c):
			return nil, fmt.Errorf("--comparison: column %s of %s is not among those that are synced", c.Name, source.Name)
		case !wanted:
		case p.other == nil:
			return nil, fmt.Errorf("%s has no column %s in the target; add it there, or leave it out with -i %[2]s", target.Name, c.Name)
		case p.other.Generated && !named(f.Compared, c):
			if !c.Generated {
				l.warnings = append(l.warnings, fmt.Sprintf("column %s of %s is generated in the target, so it is neither compared nor copied", c.Name, target.Name))
				l.uncompared = append(l.uncompared, fmt.Sprintf("column %s of %s", c.Name, target.Name))
			}
		default:
			if !p.other.Generated {
				l.synced = append(l.synced, p)
			}
			if (len(f.Compared) == 0 || named(f.Compared, c)) && !named(f.NotCompared, c) {
				l.compared = append(l.compared, p)
			}
		}
	}
	return l, nil
}

// chooseKey prefers an index that the target has too, for apply needs one.
func (f ColumnOptions) chooseKey(source, target *tables.Table) ([]*tables.Column, error) {
	if len(f.Key) > 0 {
		return lookUp(source, "--key", f.Key)
	}
	usable := slices.DeleteFunc(slices.Clone(source.Unique), tables.AnyNullable)
	if len(usable) == 0 {
		return nil, fmt.Errorf("%s has no primary key or unique NOT NULL index; name the key with --key", source.Name)
	}
	for _, index := range usable {
		var namesakes []*tables.Column
		for _, c := range index {
			namesakes = append(namesakes, target.Column(c.Name))
		}
		if !slices.Contains(namesakes, nil) && target.Enforces(namesakes) {
			return index, nil
		}
	}
	return usable[0], nil
}

func (f ColumnOptions) checkKey(p pair, source, target tables.Name) error {
	switch {
	case named(f.Ignored, p.own):
		return fmt.Errorf("--ignore-columns: %s is part of the key of %s; choose another key with --key", p.own.Name, source)
	case p.other == nil:
		return fmt.Errorf("%s has no column %s in the target, and it is part of the key; add it there, or choose another key with --key", target, p.own.Name)
	case p.loose() || p.own.Class != p.other.Class && !p.both(isExact):
		return fmt.Errorf("key column %s is %s in the source's %s and %s in the target's %s, so rows can't be matched by it; choose another key with --key",
			p.own.Name, p.own.Type, source, p.other.Type, target)
	}
	return nil
}

// checkIgnored refuses a name that none of the tables has, as a likely typo.
func (f ColumnOptions) checkIgnored(all []*tables.Table) error {
	for flag, names := range map[string][]string{"--ignore-columns": f.Ignored, "--ignore-comparison": f.NotCompared} {
		for _, name := range names {
			if !slices.ContainsFunc(all, func(t *tables.Table) bool { return t.Column(strings.TrimSpace(name)) != nil }) {
				return fmt.Errorf("%s: there is no column %q in %s", flag, name, describe(all))
			}
		}
	}
	return nil
}

func describe(all []*tables.Table) string {
	if len(all) > 2 {
		return "any of the tables"
	}
	return all[0].Name.String()
}
