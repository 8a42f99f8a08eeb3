package stored

import "syncpipe/internal/tables/mysql/ddl/sqltext"

// A server that gets one statement at a time refuses a second by itself. But the mysql client, which
// runs a dry run's script, would have it run both. So the end of a body is worked out here too.

// statementEnd returns the place after the statement that starts at a place, or -1 if a block in it never ends.
func statementEnd(list sqltext.Tokens, at int) int {
	if list.At(at).IsName() && list.At(at+1).Is(":") { // a label
		at += 2
	}
	switch first := list.At(at); {
	case list.HasAt(at, "BEGIN", "NOT", "ATOMIC"):
		return blockEnd(list, at+3)
	case first.Is("BEGIN", "LOOP", "REPEAT"):
		return blockEnd(list, at+1)
	case first.Is("IF", "CASE"):
		return blockEnd(list, afterWord(list, at+1, "THEN"))
	case first.Is("WHILE", "FOR"):
		return blockEnd(list, afterWord(list, at+1, "DO"))
	case first.Is("DECLARE") && list.HasAt(at+2, "HANDLER", "FOR"):
		return statementEnd(list, conditionsEnd(list, at+4))
	}
	return semicolonFrom(list, at)
}

func semicolonFrom(list sqltext.Tokens, at int) int {
	for at < len(list) && !list[at].Is(";") {
		at++
	}
	return at
}

// blockEnd takes the place of a block's first statement. It returns the place after its END, and after the words that go with that.
func blockEnd(list sqltext.Tokens, at int) int {
	for at >= 0 && at < len(list) {
		switch word := list[at]; {
		case word.Is("END", "UNTIL"):
			return semicolonFrom(list, at)
		case word.Is("ELSEIF", "WHEN"):
			at = afterWord(list, at+1, "THEN")
		case word.Is("ELSE", ";"):
			at++
		default:
			at = statementEnd(list, at)
		}
	}
	return -1
}

// afterWord passes over an expression, in which a CASE may have a THEN of its own, and the word that ends it. It returns -1 if that never comes.
func afterWord(list sqltext.Tokens, at int, word string) int {
	openCases := 0
	for ; at < len(list) && !list[at].Is(";"); at++ {
		switch t := list[at]; {
		case list.At(at-1).Is(".", "@"): // a column or a variable
		case t.Is("CASE"):
			openCases++
		case t.Is("END") && openCases > 0:
			openCases--
		case t.Is(word) && openCases == 0:
			return at + 1
		}
	}
	return -1
}

// conditionsEnd returns the place after the conditions of a handler.
func conditionsEnd(list sqltext.Tokens, at int) int {
	for {
		for list.At(at).Is("SQLSTATE", "VALUE", "NOT") {
			at++
		}
		if !list.At(at + 1).Is(",") {
			return at + 1
		}
		at += 2
	}
}
