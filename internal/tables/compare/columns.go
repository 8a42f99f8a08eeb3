package compare

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// columnRoles says what each column of a table is used for. In the pairs, Own is the source's.
type columnRoles struct {
	key tables.Pairs
	// copied and compared are in the source's order, and include the key.
	copied, compared tables.Pairs
	// generatedOnlyInTarget are left out, although no flag says so.
	generatedOnlyInTarget []*tables.Column
	// skipsGenerated says that a column which both sides generate is left out.
	skipsGenerated bool
}

// onlyCopied returns the target's names for the columns that are copied and not compared.
func (r columnRoles) onlyCopied() []string {
	var names []string
	for _, p := range r.copied {
		if !slices.Contains(r.compared, p) {
			names = append(names, p.Other.Name)
		}
	}
	return names
}

// A mismatchError says that the two sides' columns don't suit each other. Unlike
// a name that the source lacks, that is no typo, and casts no doubt on other tables.
type mismatchError struct{ error }

// isNamed reports whether a list from the user has the column.
func isNamed(names []string, c *tables.Column) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), c.Name) })
}

// syncsAll reports whether columns take part without being named.
func (o ColumnOptions) syncsAll() bool { return len(o.Synced) == 0 }

func (o ColumnOptions) syncs(c *tables.Column) bool {
	return (o.syncsAll() || isNamed(o.Synced, c)) && !isNamed(o.Ignored, c)
}

func (o ColumnOptions) compares(c *tables.Column) bool {
	return (len(o.Compared) == 0 || isNamed(o.Compared, c)) && !isNamed(o.NotCompared, c)
}

// assignRoles pairs the columns by name.
func (o ColumnOptions) assignRoles(source, target *tables.Table) (columnRoles, error) {
	var roles columnRoles
	key, err := o.chooseKey(source, target)
	if err != nil {
		return roles, err
	}
	if _, err := findColumns(source, "--columns", o.Synced); err != nil {
		return roles, err
	}
	if _, err := findColumns(source, "--comparison", o.Compared); err != nil {
		return roles, err
	}
	for _, c := range key {
		p := tables.Pair{Own: c, Other: target.Column(c.Name)}
		if err := o.checkKeyColumn(p, source.Name, target.Name); err != nil {
			return roles, err
		}
		roles.key = append(roles.key, p)
	}
	for _, c := range source.Columns {
		p := tables.Pair{Own: c, Other: target.Column(c.Name)}
		switch {
		case slices.Contains(key, c):
			roles.copied, roles.compared = append(roles.copied, p), append(roles.compared, p)
		case !o.syncs(c) && isNamed(o.Compared, c):
			return roles, fmt.Errorf("--comparison: column %s of %s is not among those that are synced", c.Name, source.Name)
		case !o.syncs(c):
		case p.Other == nil:
			return roles, mismatchError{fmt.Errorf("%s has no column %s in the target; add it there, or leave it out with -i %s.%[2]s", target.Name, c.Name, source.Name)}
		default:
			o.addSynced(&roles, p)
		}
	}
	return roles, roles.checkKeyless(source.Name)
}

// addSynced gives its roles to a column outside the key.
// One that the target generates can't be written, and is compared only on request.
func (o ColumnOptions) addSynced(roles *columnRoles, p tables.Pair) {
	if p.Other.Generated && !isNamed(o.Compared, p.Own) {
		if !p.Own.Generated {
			roles.generatedOnlyInTarget = append(roles.generatedOnlyInTarget, p.Own)
		} else {
			roles.skipsGenerated = true
		}
		return
	}
	if !p.Other.Generated {
		roles.copied = append(roles.copied, p)
	}
	if o.compares(p.Own) {
		roles.compared = append(roles.compared, p)
	}
}

// findColumns returns each named column once. flag is where the names came from.
func findColumns(source *tables.Table, flag string, names []string) ([]*tables.Column, error) {
	var columns []*tables.Column
	for _, name := range names {
		c := source.Column(strings.TrimSpace(name))
		if c == nil {
			return nil, fmt.Errorf("%s: %s has no column %q in the source", flag, source.Name, name)
		}
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns, nil
}

// chooseKey prefers an index that the target has too, for apply needs one. A table may have no key.
func (o ColumnOptions) chooseKey(source, target *tables.Table) ([]*tables.Column, error) {
	if len(o.Key) > 0 {
		return findColumns(source, "--key", o.Key)
	}
	usable := slices.DeleteFunc(slices.Clone(source.Unique), tables.AnyNullable)
	if len(usable) == 0 {
		return nil, nil
	}
	for _, index := range usable {
		var inTarget []*tables.Column
		for _, c := range index {
			inTarget = append(inTarget, target.Column(c.Name))
		}
		if !slices.Contains(inTarget, nil) && target.Enforces(inTarget) {
			return index, nil
		}
	}
	return usable[0], nil
}

func (o ColumnOptions) checkKeyColumn(p tables.Pair, source, target tables.Name) error {
	switch {
	case isNamed(o.Ignored, p.Own):
		return fmt.Errorf("--ignore-columns: %s is part of the key of %s; choose another key with --key", p.Own.Name, source)
	case p.Other == nil:
		return mismatchError{fmt.Errorf("%s has no column %s in the target, and it is part of the key; add it there, or choose another key with --key", target, p.Own.Name)}
	case !canMatchRows(p):
		return mismatchError{fmt.Errorf("key column %s is %s in the source's %s and %s in the target's %s, so rows can't be matched by it; choose another key with --key",
			p.Own.Name, p.Own.Type, source, p.Other.Type, target)}
	}
	return nil
}

// canMatchRows reports whether equal values of the two columns make equal keys.
func canMatchRows(p tables.Pair) bool {
	sameKind := p.Own.Class == p.Other.Class || p.Both((*tables.Column).IsExactNumber)
	return sameKind && !p.ComparedByValue()
}
