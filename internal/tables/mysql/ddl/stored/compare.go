package stored

import (
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// WhyOrder is the difference of a trigger that fires at another place among those for its event.
const WhyOrder = "order"

// WhyLeftDisabled is the difference of an event that is still switched off for a replica, on a server that is none.
const WhyLeftDisabled = "status: disabled as on a replica -> enabled"

// IsLeftDisabled reports whether an event runs in the source, and the target's is switched off as on a replica.
// Changes passes over that, since it is as it should be while the target replicates.
func (o *Object) IsLeftDisabled(target *Object) bool {
	return o.Kind == Event && o.header.Find("DISABLE") < 0 && target.header.Find("DISABLE", "ON") >= 0
}

// An aspect is one thing in which two objects of a kind can differ.
type aspect struct {
	name, meaning string
	// text is for people. It is "" for what is too long to show.
	text string
}

const viewCollation = "collation of its strings"

func shown(name, text string) aspect { return aspect{name, text, text} }

// Changes describes how the target's object differs. Both must be translated for the target.
func (o *Object) Changes(target *Object, rules meaning.Rules) []string {
	var changes []string
	had := target.aspects(rules)
	for i, want := range o.aspects(rules) {
		have := had[i]
		switch {
		case want.meaning == have.meaning:
		case want.name == "status" && target.header.Find("DISABLE", "ON") >= 0: // so a replica marks all the events of its source
		case want.name == "collation of the result" && rules.AcrossReleases && (want.text == "" || have.text == ""): // MySQL doesn't print a default
		case want.name == viewCollation && (want.text == "" || have.text == ""): // the queries differ, then
		case want.text == "" && have.text == "":
			changes = append(changes, want.name)
		default:
			changes = append(changes, ddl.Change(want.name, have.text, want.text))
		}
	}
	return changes
}

// aspects returns the same ones, in the same order, for all objects of a kind.
func (o *Object) aspects(rules meaning.Rules) []aspect {
	user, host := o.Definer()
	all := []aspect{shown("definer", strings.TrimSuffix(user+"@"+host, "@"))}
	if o.Kind == View {
		// The server has worked the other settings into the query that it prints. This one says how its strings compare.
		collation := ""
		if slices.ContainsFunc(o.body, sqltext.Token.IsString) {
			collation = ddl.UsualName(o.Settings.Collation)
		}
		return append(all,
			shown("algorithm", o.prefix.ValueAfter("ALGORITHM")), shown("security", o.prefix.ValueAfter("SQL", "SECURITY")),
			aspect{name: "query", meaning: rules.Of(o.queryWithColumnNames())}, shown(viewCollation, collation))
	}
	return slices.Concat(all, o.headerAspects(rules), []aspect{
		{name: "body", meaning: verbatim(o.body, rules.Database)},
		shown("sql_mode", o.Settings.modesMeaning()),
		shown("character_set_client", ddl.UsualName(o.Settings.Charset)),
		shown("collation_connection", ddl.UsualName(o.Settings.Collation)),
		shown("collation_database", ddl.UsualName(o.Settings.DatabaseCollation)),
	})
}

func (o *Object) headerAspects(rules meaning.Rules) []aspect {
	of := func(name string, list sqltext.Tokens) aspect { return aspect{name, rules.Of(list), list.Line()} }
	header := slices.Clone(o.header)
	switch o.Kind {
	case Trigger:
		return []aspect{shown("table", o.Table()), of("event", header[:max(header.Find("ON"), 0)])}
	case Event:
		status := "enabled"
		if header.Find("DISABLE") >= 0 {
			status = "disabled"
		}
		schedule := header[:len(header)-1].Without("ENABLE").WithoutClause("DISABLE", "ON").Without("DISABLE")
		return []aspect{of("schedule", schedule), shown("status", status), shown("time_zone", o.Settings.TimeZone)}
	}
	s := readSignature(header, o.IsPLSQL())
	collation := ddl.UsualName(s.returns.ValueAfter("COLLATE"))
	returns := slices.Clone(s.returns).WithoutClause("COLLATE")
	if rules.AcrossReleases && returns.HasAt(0, "json") { // which MariaDB prints so
		returns = sqltext.Words("longtext CHARSET utf8mb4")
	}
	return []aspect{
		of("parameters", s.parameters), {"result", ddl.TypeMeaning(returns), returns.Line()},
		shown("collation of the result", collation), of("characteristics", s.characteristics),
	}
}

// queryWithColumnNames returns a view's query as MariaDB stores it. MySQL keeps a list of the view's columns apart.
func (o *Object) queryWithColumnNames() sqltext.Tokens {
	if !o.header.At(0).Is("(") {
		return o.body
	}
	names, query := o.header[1:o.header.After(0)-1].Split(), slices.Clone(o.body)
	for i := query.Find("select"); i >= 0 && i+1 < len(query) && len(names) > 0; i = query.After(i) {
		if query[i].Is("AS") {
			query[i+1].Rename(names[0].At(0).Name())
			names = names[1:]
		}
	}
	if len(names) > 0 { // the query doesn't start with a plain SELECT
		return slices.Concat(o.header, o.body)
	}
	return query
}

// verbatim spells a body, which a server stores as it was typed, without its layout and its comments.
// Letter case counts, since it does in the name of a table. So does the name of its own database, which a table or
// an alias may have too: shop.id = id is not id = id. The quotes round that name are put in by a move to another database.
func verbatim(body sqltext.Tokens, database string) string {
	var texts []string
	for i := 0; i < len(body); i++ {
		switch t := body[i]; {
		case t.Name() == database && body.At(i+1).Is("."):
			texts = append(texts, database)
		case strings.Contains(t.Space, "/*+"): // a hint to the optimizer
			texts = append(texts, strings.TrimSpace(t.Space), t.Text)
		default:
			texts = append(texts, t.Text)
		}
	}
	return strings.Join(texts, " ")
}
