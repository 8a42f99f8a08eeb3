package meaning

import "slices"

// rewriteCalls undoes what one engine does to a call or a negation, and the other doesn't.
func (r Rules) rewriteCalls(nodes []node) []node {
	var out []node
	for i := 0; i < len(nodes); i++ {
		n, next := nodes[i], at(nodes, i+1)
		arguments := next.inner
		last := len(arguments) - 1
		switch {
		case n.is("now") && !next.isGroup():
			out = append(out, n, group())
		case n.is("!") && next.is("exists"):
			out = append(out, node{text: "not"})
		case n.is("!", "not") && next.isGroup():
			out = append(out, negated(n, next)...)
			i++
		case n.is("exists") && at(arguments, last-1).is("limit") && at(arguments, last).is("1"): // MariaDB adds it
			out = append(out, n, group(arguments[:last-1]...))
			i++
		case n.is("convert") && at(arguments, last-1).is("using") && at(arguments, last).is("utf8mb4", "utf8mb3") && r.AcrossReleases:
			out = append(out, group(arguments[:last-1]...))
			i++
		case n.is("regexp_like") && count(arguments, ",") == 1:
			comma := slices.IndexFunc(arguments, func(n node) bool { return n.is(",") })
			out = append(out, group(unwrap([]node{group(arguments[:comma]...), {text: "regexp"}, group(arguments[comma+1:]...)})...))
			i++
		default:
			out = append(out, n)
		}
	}
	return out
}

func count(nodes []node, text string) int {
	return len(slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return !n.is(text) }))
}

// negated spells NOT (a LIKE b) as a NOT LIKE b, and !(a) as NOT (a).
func negated(not, operand node) []node {
	inner := slices.Clone(operand.inner)
	if i := loosest(inner); isExpression(inner) && at(inner, i).is("like", "regexp", "in", "between") {
		inner[i].text = "not " + inner[i].text
		return []node{group(inner...)}
	}
	if not.is("!") {
		return []node{group(unwrap([]node{{text: "not"}, operand})...)}
	}
	return []node{not, operand}
}

// joinsConditions reports whether only the truth of a value beside the node counts.
func joinsConditions(n node) bool { return n.is("where", "on", "having", "and", "or", "xor") }

func endsTest(n node) bool {
	return joinsConditions(n) || startsExpression(n) || n.is("as", "end", "group", "order", "limit", "union", "with")
}

// simplifyTests works on each stretch between the words that part one condition or value from the next.
func simplifyTests(nodes []node) []node {
	var out []node
	for start := 0; start <= len(nodes); {
		end := start
		for end < len(nodes) && (!endsTest(nodes[end]) || isInBetween(nodes, end)) {
			end++
		}
		isCondition := joinsConditions(at(nodes, start-1)) || at(nodes, end).is("and", "or", "xor")
		out = append(out, simplifyTest(nodes[start:end], isCondition)...)
		out = append(out, nodes[end:min(end+1, len(nodes))]...)
		start = end + 1
	}
	return out
}

// simplifyTest undoes how the engines spell the truth of a value, and MySQL the negation of a subquery.
func simplifyTest(test []node, isCondition bool) []node {
	if at(test, 0).is("0") && at(test, 1).is("=", "<>") && looseness(test[2:]) > bindsComparison {
		test = slices.Concat(test[2:], []node{test[1], test[0]})
	}
	if at(test, 0).is("not") && !at(test, 1).is("exists") && looseness(test[1:]) > bindsComparison {
		test = slices.Concat(test[1:], []node{{text: "="}, {text: "0"}})
	}
	operator := len(test) - 2
	isFalse := at(test, operator).is("is") && at(test, operator+1).is("false") && at(at(test, operator-1).inner, 0).is("select")
	switch {
	case isCondition && at(test, operator).is("<>") && at(test, operator+1).is("0") && looseness(test[:operator]) > bindsComparison:
		return test[:operator]
	case isFalse && operator == 2 && test[0].is("exists"):
		return []node{{text: "not"}, test[0], test[1]}
	case isFalse && at(test, operator-2).is("in"):
		return slices.Concat(test[:operator-2], []node{{text: "not in"}, test[operator-1]})
	}
	return test
}
