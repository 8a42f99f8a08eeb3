package rows

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/lab/mysqld"
)

// A collation is the name of one, or empty for a type that has none.
type collation string

func (c collation) charset() string {
	charset, _, _ := strings.Cut(string(c), "_")
	return charset
}

func (c collation) pads() bool {
	return c != "" && !strings.Contains(string(c), "_0900_") && !strings.Contains(string(c), "_nopad_")
}

var unaccented = strings.NewReplacer("é", "e", "ñ", "n")

// fold gives texts that the collation takes for equal one spelling. It knows
// only the characters that keys are made of.
func (c collation) fold(text string) string {
	if c.pads() {
		text = strings.TrimRight(text, " ")
	}
	if strings.HasSuffix(string(c), "_ci") {
		text = unaccented.Replace(strings.ToLower(text))
	}
	return text
}

func (g generator) collation(side Side, fixedWidth bool) collation {
	choices := []collation{"utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin", "latin1_swedish_ci", "latin1_bin", "utf8_general_ci", "utf16_general_ci"}
	switch {
	case g.flavours[side] == mysqld.MySQL57:
	case !g.isMariaDB(side):
		choices = append(choices, "utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_0900_bin")
	case !fixedWidth: // MariaDB's indexes disagree with its comparisons about a CHAR that doesn't pad
		choices = append(choices, "utf8mb4_uca1400_nopad_ai_ci", "utf8mb4_nopad_bin")
	}
	return pick(g, choices...)
}

// collate gives each side a collation, the same one about half the time.
func (g generator) collate(d domain) domain {
	fixedWidth := !strings.HasPrefix(d.types[Source], "varchar") || !strings.HasPrefix(d.types[Target], "varchar")
	d.collations = [2]collation{g.collation(Source, fixedWidth), g.collation(Target, fixedWidth)}
	if g.oneIn(2) && (d.collations[Source].pads() || g.flavours[Source] == g.flavours[Target]) {
		d.collations[Target] = d.collations[Source]
	}
	for side, c := range d.collations {
		d.types[side] += fmt.Sprintf(" CHARACTER SET %s COLLATE %s", c.charset(), c)
	}
	return d
}

// words makes d draw up to five pieces, of those given and what else both charsets hold.
func (g generator) words(d domain, pieces ...string) domain {
	d = g.collate(d)
	charsets := []string{d.collations[Source].charset(), d.collations[Target].charset()}
	pieces = append(pieces, "a", "A", "b", "Z", "e", "é", "ñ", "€", "0", "_", " ", "'", `\`, "%", "?", "#", ",")
	if !slices.Contains(charsets, "latin1") {
		pieces = append(pieces, "日")
		if !slices.Contains(charsets, "utf8") {
			pieces = append(pieces, "😀")
		}
	}
	d.draw = func() string {
		text := g.join(g.IntN(6), pieces...)
		if strings.HasPrefix(d.types[Source], "char") || strings.HasPrefix(d.types[Target], "char") {
			return strings.TrimRight(text, " ")
		}
		return text
	}
	return d
}

func (g generator) join(n int, pieces ...string) string {
	var text strings.Builder
	for range n {
		text.WriteString(pick(g, pieces...))
	}
	return text.String()
}

func (g generator) keyText() domain {
	return g.words(g.domain(pick(g, "varchar(20)", "varchar(20)", "char(20)"), "varchar(30)"))
}

func (g generator) text() domain {
	d := g.domain(pick(g, "varchar(40)", "char(40)", "text", "longtext"), "mediumtext")
	return g.words(d, "NULL", "\x00", "\n", "\r\n", "\t", "\x1a", `"`, ";", "-- ", "/*", "Ã©")
}

// respell returns the text in a spelling that some collations take for the same.
func (g generator) respell(d domain, text string) string {
	spellings := []string{strings.ToUpper(text), strings.ToLower(text), unaccented.Replace(text)}
	if strings.HasPrefix(d.types[Target], "varchar") {
		spellings = append(spellings, text+" ")
	}
	return pick(g, spellings...)
}

var awkwardBytes = []string{"\x00", "\x00", " ", "a", "A", "'", `\`, "\n", "\x80", "\xff", "é"[:1], "é"[1:]}

func (g generator) shortBytes() domain {
	d := g.domain("varbinary(8)", "varbinary(30)")
	d.draw = func() string { return g.join(g.IntN(5), awkwardBytes...) }
	if g.oneIn(3) {
		d = g.domain("binary(4)", "varbinary(4)")
		d.draw = func() string { return g.join(4, awkwardBytes...) }
	}
	d.literal = bytesLiteral
	return d
}

func (g generator) blob() domain {
	d := g.domain("blob", "longblob")
	d.literal = bytesLiteral
	d.draw = func() string { return strings.Repeat("x", pick(g, 0, 0, 0, 1100)) + g.join(g.IntN(4), awkwardBytes...) }
	return d
}

func listType(base string, members []string) string {
	quoted := make([]string, len(members))
	for i, member := range members {
		quoted[i] = "'" + strings.ReplaceAll(member, "'", "''") + "'"
	}
	return base + "(" + strings.Join(quoted, ",") + ")"
}

// enum has members out of alphabetical order, some of which look like ordinals.
func (g generator) enum() domain {
	members := []string{"zebra", "3", "apple", "it's", "1", "", "m,n", "é"}
	d := g.domain(listType("enum", members), listType("enum", append(slices.Sorted(slices.Values(members)), "more")), "varchar(9)")
	d.draw = func() string { return pick(g, members...) }
	return g.collateList(d)
}

func (g generator) set() domain {
	members := []string{"z", "a", "it's", "m n", "é"}
	d := g.domain(listType("set", members), listType("set", append([]string{"more"}, members...)))
	d.draw = func() string {
		return strings.Join(slices.DeleteFunc(slices.Clone(members), func(string) bool { return g.oneIn(2) }), ",")
	}
	return g.collateList(d)
}

// collateList records no collation, for a member has only one spelling.
func (g generator) collateList(d domain) domain {
	for side := range d.types {
		d.types[side] += " CHARACTER SET " + pick(g, "utf8mb4", "utf8mb4", "latin1")
	}
	return d
}
