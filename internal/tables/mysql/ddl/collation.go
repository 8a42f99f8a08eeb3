package ddl

import (
	"cmp"
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// defaultCollations has the character sets whose default collation doesn't end in _general_ci.
// MySQL 8 has another default for utf8mb4, but always names it in a table's definition.
var defaultCollations = map[string]string{
	"big5": "big5_chinese_ci", "binary": "binary", "cp932": "cp932_japanese_ci", "dec8": "dec8_swedish_ci",
	"eucjpms": "eucjpms_japanese_ci", "euckr": "euckr_korean_ci", "gb18030": "gb18030_chinese_ci", "gb2312": "gb2312_chinese_ci",
	"gbk": "gbk_chinese_ci", "hp8": "hp8_english_ci", "latin1": "latin1_swedish_ci", "latin5": "latin5_turkish_ci",
	"sjis": "sjis_japanese_ci", "swe7": "swe7_swedish_ci", "tis620": "tis620_thai_ci", "ujis": "ujis_japanese_ci",
}

// namedCollation returns the one that a column or a table's options name, if only by its character set.
func namedCollation(list sqltext.Tokens) (collation string, named bool) {
	if collation := list.ValueAfter("COLLATE"); collation != "" {
		return collation, true
	}
	charset := cmp.Or(list.ValueAfter("CHARSET"), list.ValueAfter("CHARACTER", "SET"))
	if charset == "" {
		return "", false
	}
	return cmp.Or(defaultCollations[charset], charset+"_general_ci"), true
}

// UsualName spells a character set or a collation as newer servers do: utf8 is utf8mb3.
func UsualName(name string) string {
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + strings.TrimPrefix(name, "utf8")
	}
	return name
}

// pinCollation names the collation that an older server means by utf8mb4 alone, for MySQL 8 would choose another.
func (t *translator) pinCollation(list sqltext.Tokens) sqltext.Tokens {
	at := list.Find("utf8mb4")
	if at < 0 || list.Find("COLLATE") >= 0 || !t.to.IsMySQL8() {
		return list
	}
	return slices.Insert(list, at+1, sqltext.Words("COLLATE utf8mb4_general_ci")...)
}

// withoutInheritedCollation lets a column take its table's. MySQL 8 would print one that is named in other words than the source does.
func (d *Definition) withoutInheritedCollation(item sqltext.Tokens) sqltext.Tokens {
	namesCharset := item.Find("CHARACTER", "SET") >= 0 || item.Find("CHARSET") >= 0
	if !isColumn(item) || namesCharset || item.ValueAfter("COLLATE") != d.options.ValueAfter("COLLATE") {
		return item
	}
	return item.WithoutClause("COLLATE")
}

// Collation returns the nearest that the server has, and a note if that is another.
func (to Dialect) Collation(name string) (nearest string, notes []string) {
	t := &translator{to: to}
	return t.replaceCollations(sqltext.Tokens{{Text: "COLLATE"}, {Text: name}})[1].Text, t.notes
}

// ReplaceCollations does that for each one that a statement names.
func (to Dialect) ReplaceCollations(list sqltext.Tokens) (notes []string) {
	t := &translator{to: to}
	t.replaceCollations(list)
	return t.notes
}

// replaceCollations puts in the nearest that the server has for each collation that it lacks.
func (t *translator) replaceCollations(list sqltext.Tokens) sqltext.Tokens {
	for i := range list {
		if list[i].Is("utf8mb3", "_utf8mb3") && !t.to.Knows("utf8mb3_bin") { // older servers call it utf8
			list[i].Text = strings.TrimSuffix(list[i].Text, "mb3")
		}
		name := strings.ToLower(list[i].Name())
		if !isCollationAt(list, i) || t.to.Knows(name) {
			continue
		}
		candidates := nearest(name)
		if known := slices.IndexFunc(candidates, t.to.Knows); known >= 0 {
			list[i].Text, list[i].Quoted = candidates[known], false
			t.note("the target has no collation %s, so it gets %s", name, list[i].Text)
		}
	}
	return list
}

// isCollationAt reports whether the token at i follows COLLATE or COLLATE=.
func isCollationAt(list sqltext.Tokens, i int) bool {
	if list.At(i - 1).Is("=") {
		return list.At(i - 2).Is("COLLATE")
	}
	return list.At(i-1).Is("COLLATE") && !list[i].Is("=")
}

// nearest lists stand-ins for a collation, the most alike first. Each keeps
// letter case apart if the original does.
func nearest(collation string) []string {
	charset, rest, _ := strings.Cut(collation, "_")
	sensitivity := rest[max(len(rest)-len("ai_ci"), 0):] // to accents and case, if the name ends so
	suffixes := []string{rest, "uca1400_nopad_" + sensitivity, "0900_" + sensitivity}
	if strings.HasSuffix(rest, "_ci") {
		suffixes = append(suffixes, "unicode_520_ci", "general_ci")
	} else {
		suffixes = append(suffixes, "nopad_bin", "0900_bin", "bin")
	}
	var names []string
	for _, suffix := range suffixes {
		names = append(names, charset+"_"+suffix, strings.TrimSuffix(charset, "mb3")+"_"+suffix)
	}
	return names
}
