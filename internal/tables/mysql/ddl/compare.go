package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A Comparison says how to compare two tables' definitions. Both must be translated for the target.
type Comparison struct {
	Rules meaning.Rules
	// Skips reports whether a column is left out, with the indexes and constraints that name it. The primary key never is.
	Skips func(column string) bool
}

// Differences are those between two tables, apart from their counters.
type Differences struct {
	// Missing can be added to the target without a change to what it holds.
	Missing []Constraint
	// Changes describe all the others, each as "what: the target's -> the source's".
	Changes []string
}

const absent = "none"

// Change describes one difference.
func Change(what, inTarget, inSource string) string {
	return what + ": " + cmp.Or(inTarget, absent) + " -> " + cmp.Or(inSource, absent)
}

// Compare finds what would have to change for the target to mean what the source does.
func (c Comparison) Compare(source, target *Definition) Differences {
	skips, key := c.Skips, source.primaryKey()
	c.Skips = func(column string) bool { return !slices.Contains(key, column) && skips(column) }
	d := c.compareConstraints(source, target)
	d.Changes = slices.Concat(c.compareColumns(source, target), d.Changes, compareOptions(source.settings(c.Rules), target.settings(c.Rules)))
	return d
}

func (c Comparison) columns(d *Definition) (names []string, byName map[string]sqltext.Tokens) {
	byName = map[string]sqltext.Tokens{}
	for _, item := range d.items {
		if isColumn(item) && !c.Skips(item[0].Name()) {
			name := strings.ToLower(item[0].Name())
			names, byName[name] = append(names, name), item
		}
	}
	return names, byName
}

func (c Comparison) compareColumns(source, target *Definition) []string {
	var changes []string
	sourceNames, inSource := c.columns(source)
	targetNames, inTarget := c.columns(target)
	for _, name := range sourceNames {
		want, have := inSource[name], inTarget[name]
		what := "column " + want[0].Name()
		switch {
		case have == nil:
			changes = append(changes, Change(what, "", want[1:].Line()))
		case source.columnMeaning(want, c.Rules) == target.columnMeaning(have, c.Rules):
		case want[1:].Line() == have[1:].Line(): // each has its table's collation
			changes = append(changes, Change(what, target.collationOf(have), source.collationOf(want)))
		default:
			changes = append(changes, Change(what, have[1:].Line(), want[1:].Line()))
		}
	}
	for _, name := range targetNames {
		if have := inTarget[name]; inSource[name] == nil {
			changes = append(changes, Change("column "+have[0].Name(), have[1:].Line(), ""))
		}
	}
	sourceNames = slices.DeleteFunc(sourceNames, func(name string) bool { return inTarget[name] == nil })
	targetNames = slices.DeleteFunc(targetNames, func(name string) bool { return inSource[name] == nil })
	if !slices.Equal(sourceNames, targetNames) {
		changes = append(changes, Change("order of columns", strings.Join(targetNames, ","), strings.Join(sourceNames, ",")))
	}
	return changes
}

// A candidate is a constraint that is yet to be paired with one of the other side.
type candidate struct {
	Constraint
	name, meaning string
}

func (c Comparison) candidates(d *Definition) []candidate {
	skipped := map[string]bool{}
	for _, item := range d.items {
		if isColumn(item) && c.Skips(item[0].Name()) {
			skipped[item[0].Name()] = true
		}
	}
	var all []candidate
	for _, constraint := range d.Constraints() {
		open := max(constraint.item.Find("("), 0)
		own := constraint.item[open:constraint.item.After(open)]
		if !slices.ContainsFunc(own, func(t sqltext.Token) bool { return t.Quoted && skipped[t.Name()] }) {
			all = append(all, candidate{constraint, strings.ToLower(nameOf(constraint.item)), constraint.meaning(d.engine(), c.Rules)})
		}
	}
	return withoutRepeats(all)
}

// withoutRepeats leaves out each unnamed constraint that only says again what another does, since apply would not add it.
func withoutRepeats(all []candidate) []candidate {
	var kept []candidate
	for _, c := range all {
		isSame := func(other candidate) bool { return other.meaning == c.meaning }
		isSameAndNamed := func(other candidate) bool { return isSame(other) && other.hasChosenName() }
		if c.hasChosenName() || !slices.ContainsFunc(kept, isSame) && !slices.ContainsFunc(all, isSameAndNamed) {
			kept = append(kept, c)
		}
	}
	return kept
}

// pairings say which two constraints of a kind are the same one, the surest first. So a
// constraint that was renamed or changed is one difference, and not a missing and an extra one.
var pairings = []func(a, b candidate) bool{
	func(a, b candidate) bool { return a.meaning == b.meaning && a.name == b.name },
	func(a, b candidate) bool { return a.meaning == b.meaning },
	func(a, b candidate) bool { return a.name == b.name && a.hasChosenName() },
	func(a, b candidate) bool { return a.Kind == ForeignKey && slices.Equal(a.Columns(), b.Columns()) },
	func(a, b candidate) bool { return a.Kind == Check && !a.hasChosenName() && !b.hasChosenName() },
}

func (c Comparison) compareConstraints(source, target *Definition) Differences {
	var d Differences
	wanted, had := c.candidates(source), c.candidates(target)
	for _, arePair := range pairings {
		wanted = slices.DeleteFunc(wanted, func(want candidate) bool {
			at := slices.IndexFunc(had, func(have candidate) bool { return want.Kind == have.Kind && arePair(want, have) })
			if at < 0 {
				return false
			}
			have, what := had[at], want.Kind+" "+want.Label()
			had = slices.Delete(had, at, at+1)
			if have.meaning != want.meaning {
				d.Changes = append(d.Changes, Change(what, have.body().Line(), want.body().Line()))
			} else if have.name != want.name && have.hasChosenName() && want.hasChosenName() {
				d.Changes = append(d.Changes, Change("name of "+what, have.Label(), want.Label()))
			}
			return true
		})
	}
	for _, want := range wanted {
		d.Missing = append(d.Missing, want.Constraint)
	}
	for _, have := range had {
		d.Changes = append(d.Changes, Change(have.Kind+" "+have.Label(), have.body().Line(), ""))
	}
	return d
}

// HasPrimaryKey reports whether the table has one.
func (d *Definition) HasPrimaryKey() bool { return d.primaryKey() != nil }

func (d *Definition) primaryKey() []string {
	for _, constraint := range d.Constraints() {
		if constraint.IsPrimary() {
			return constraint.Columns()
		}
	}
	return nil
}

func (d *Definition) engine() string { return d.options.ValueAfter("ENGINE") }

// A setting is one of a table's options, its partitions, or a period.
type setting struct{ text, meaning string }

func (d *Definition) settings(rules meaning.Rules) map[string]setting {
	settings := map[string]setting{}
	// A server's settings choose between its own two tablespaces.
	options := withoutTablespace(withoutTablespace(slices.Clone(d.options), "innodb_system"), "innodb_file_per_table")
	if at := options.Find("PARTITION", "BY"); at >= 0 {
		settings["partitions"] = setting{options[at+2:].Line(), partitionsMeaning(options[at+2:], rules)}
		options = options[:at]
	}
	for _, item := range d.items {
		if item.At(0).Is("PERIOD") {
			settings["period "+item.At(2).Name()] = setting{item.Line(), rules.Of(item)}
		}
	}
	collation, _ := namedCollation(options)
	settings["collation"] = setting{collation, UsualName(collation)}
	options = options.Without("DEFAULT").WithoutOption("CHARSET").WithoutOption("COLLATE").WithoutClause("COLLATE").WithoutOption("AUTO_INCREMENT")
	for at := options.Find("="); at > 0 && at+1 < len(options); at = options.Find("=") {
		value := options[at+1 : at+2]
		settings[strings.ToLower(options[at-1].Name())] = setting{value.Line(), valueMeaning(value, rules)}
		options = slices.Delete(options, at-1, at+2)
	}
	settings["options"] = setting{options.Line(), rules.Of(options)}
	return settings
}

// partitionsMeaning leaves out the engine, which is the table's, and the quotes, which MySQL prints only where it must.
func partitionsMeaning(list sqltext.Tokens, rules meaning.Rules) string {
	var kept sqltext.Tokens
	for i := 0; i < len(list); i++ {
		if list.HasAt(i, "ENGINE", "=") {
			i += 2
		} else {
			kept = append(kept, sqltext.Token{Space: list[i].Space, Text: list[i].Name()})
		}
	}
	return rules.Of(kept)
}

func compareOptions(source, target map[string]setting) []string {
	either := maps.Clone(source)
	maps.Copy(either, target)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if source[name].meaning != target[name].meaning {
			changes = append(changes, Change(name, target[name].text, source[name].text))
		}
	}
	return changes
}
