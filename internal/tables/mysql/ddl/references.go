package ddl

import (
	"cmp"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// EngineAndKeys reads what SHOW CREATE TABLE gives. Unlike information_schema, that shows the foreign
// keys' rules to an account that may only SELECT. The engine is in lower case, and "" for a view.
func EngineAndKeys(table tables.Name, definition string) (engine string, keys []*tables.ForeignKey, err error) {
	words, err := sqltext.Scan(definition)
	if err != nil || !words.HasAt(0, "CREATE", "TABLE") {
		return "", nil, err
	}
	for _, item := range firstList(words) {
		if kindOf(item) != ForeignKey {
			continue
		}
		parent := item[item.Find("REFERENCES")+1:]
		key := &tables.ForeignKey{
			Child: table, ChildColumns: firstNames(item), ParentColumns: firstNames(parent),
			OnDelete: ruleOn("DELETE", parent), OnUpdate: ruleOn("UPDATE", parent),
		}
		key.Parent, _ = parent.NameAt(0)
		key.Parent.Database = cmp.Or(key.Parent.Database, table.Database)
		keys = append(keys, key)
	}
	return words.ValueAfter("ENGINE"), keys, nil
}

// firstList returns the items in the first parentheses.
func firstList(words sqltext.Tokens) []sqltext.Tokens {
	open := words.Find("(")
	if open < 0 {
		return nil
	}
	return words[open+1 : max(words.After(open)-1, open+1)].Split()
}

func firstNames(words sqltext.Tokens) []string {
	var names []string
	for _, item := range firstList(words) {
		names = append(names, item.At(0).Name())
	}
	return names
}

func ruleOn(event string, clause sqltext.Tokens) tables.Rule {
	at := clause.Find("ON", event)
	if at < 0 {
		return "RESTRICT"
	}
	rule := clause.At(at + 2).Text
	if clause.At(at+2).Is("SET", "NO") {
		rule += " " + clause.At(at+3).Text
	}
	return tables.Rule(strings.ToUpper(rule))
}
