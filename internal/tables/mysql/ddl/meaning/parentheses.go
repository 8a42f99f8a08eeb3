package meaning

import "slices"

// MySQL prints parentheses round every operation, and MariaDB only those that are needed.

// negative is the minus sign before an operand.
const negative = "(-)"

// How tightly operators bind. Both engines agree on this order.
const (
	notAnOperator = iota
	bindsOr
	bindsXor
	bindsAnd
	bindsNot
	bindsBetween
	bindsComparison
	bindsBitOr
	bindsBitAnd
	bindsShift
	bindsSum
	bindsProduct
	bindsBitXor
	bindsSign
	bindsCollate
	bindsOperand
)

var binding = map[string]int{
	"or": bindsOr, "xor": bindsXor, "and": bindsAnd, "not": bindsNot, "between": bindsBetween, "not between": bindsBetween,
	"=": bindsComparison, "<=>": bindsComparison, "<>": bindsComparison, "<": bindsComparison, "<=": bindsComparison,
	">": bindsComparison, ">=": bindsComparison, "is": bindsComparison, "is not": bindsComparison,
	"in": bindsComparison, "not in": bindsComparison, "like": bindsComparison, "not like": bindsComparison,
	"regexp": bindsComparison, "not regexp": bindsComparison,
	"|": bindsBitOr, "&": bindsBitAnd, "<<": bindsShift, ">>": bindsShift, "+": bindsSum, "-": bindsSum,
	"*": bindsProduct, "/": bindsProduct, "div": bindsProduct, "%": bindsProduct, "^": bindsBitXor,
	negative: bindsSign, "~": bindsSign, "!": bindsSign, "collate": bindsCollate,
}

// startsExpression reports whether an expression may follow the node, and parentheses there are no call.
func startsExpression(n node) bool {
	return n.is(",", "select", "distinct", "from", "where", "on", "having", "by", "case", "when", "then", "else", "interval")
}

// endsOperand reports whether an operand ends with the node, so that a minus sign after it subtracts.
func endsOperand(n node) bool {
	return n.isGroup() || n.text != "" && binding[n.text] == notAnOperator && !startsExpression(n)
}

// loosest returns the place of the operator that is carried out last, or -1 for a lone operand.
func loosest(nodes []node) int {
	found, openCases, openBetweens := -1, 0, 0
	for i, n := range nodes {
		switch {
		case n.is("case"):
			openCases++
		case n.is("end"):
			openCases--
		case openCases > 0 || binding[n.text] == notAnOperator:
		case n.is("and") && openBetweens > 0:
			openBetweens--
		default:
			if n.is("between", "not between") {
				openBetweens++
			}
			if found < 0 || binding[n.text] <= binding[nodes[found].text] {
				found = i
			}
		}
	}
	return found
}

func looseness(nodes []node) int {
	if i := loosest(nodes); i >= 0 {
		return binding[nodes[i].text]
	}
	return bindsOperand
}

// isInBetween reports whether the node at i is the AND of a BETWEEN, which joins no conditions.
func isInBetween(nodes []node, i int) bool {
	if !at(nodes, i).is("and") {
		return false
	}
	open := 0
	for _, n := range nodes[:i] {
		if n.is("between", "not between") {
			open++
		} else if n.is("and") && open > 0 {
			open--
		}
	}
	return open > 0
}

// isExpression is false for a list, a query or a join, whose parentheses always count.
func isExpression(nodes []node) bool {
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n node) bool { return n.is(",", "select", "union", "join", "straight_join") })
}

// unwrap removes the parentheses that change nothing.
func unwrap(nodes []node) []node {
	var out []node
	for i, n := range nodes {
		before := at(out, len(out)-1)
		if isInBetween(out, len(out)-1) { // an upper bound is held as tightly as a lower one
			before = node{text: "between"}
		}
		if n.isGroup() && isNeedless(before, n.inner, at(nodes, i+1)) {
			out = append(out, n.inner...)
		} else {
			out = append(out, n)
		}
	}
	return out
}

func isNeedless(before node, inner []node, after node) bool {
	holdsArguments := endsOperand(before) || before.is("in", "not in")
	if holdsArguments || !isExpression(inner) {
		return false
	}
	left, own, right := binding[before.text], looseness(inner), binding[after.text]
	mayRegroup := own == left && (own <= bindsNot || own == bindsSign)
	return (own > left || mayRegroup) && own >= right
}
