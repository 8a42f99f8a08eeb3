package tables

import (
	"fmt"
	"regexp"
	"strings"
)

// A Pattern stands for tables. Outside backticks, * is any run of characters, and ? is any one.
type Pattern struct {
	Database, Table Glob
}

// A Glob is a Pattern for one part of a name, as it was typed.
type Glob string

const partPattern = "(`(?:[^`]|``)+`|[^.`]+)"

var (
	tablePattern  = regexp.MustCompile(`^(?:` + partPattern + `\.)?` + partPattern + `$`)
	columnPattern = regexp.MustCompile(`^(.+)\.` + partPattern + `$`)
	globOperators = strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
)

// ParsePattern reads db.table, or a table alone, which may then be in any database.
func ParsePattern(text string) (Pattern, error) {
	parts := tablePattern.FindStringSubmatch(text)
	if parts == nil {
		return Pattern{}, fmt.Errorf("want a table or database.table, got %q", text)
	}
	if parts[1] == "" {
		parts[1] = "*"
	}
	return Pattern{Glob(parts[1]), Glob(parts[2])}, nil
}

// CutColumn reads table.column or db.table.column. It returns false for a column alone.
func CutColumn(text string) (table Pattern, column string, ok bool) {
	parts := columnPattern.FindStringSubmatch(text)
	if parts == nil {
		return Pattern{}, "", false
	}
	table, err := ParsePattern(parts[1])
	return table, Unquote(parts[2]), err == nil
}

// Matches takes the server's way of folding names, so that letter case counts only where it does there.
func (p Pattern) Matches(name Name, fold func(Name) Name) bool {
	name = fold(name)
	globs := fold(Name{string(p.Database), string(p.Table)})
	return Glob(globs.Database).matches(name.Database) && Glob(globs.Table).matches(name.Table)
}

// IsWild reports whether the glob has a wildcard.
func (g Glob) IsWild() bool { return g[0] != '`' && strings.ContainsAny(string(g), "*?") }

func (g Glob) matches(name string) bool {
	if !g.IsWild() {
		return Unquote(string(g)) == name
	}
	matches, _ := regexp.MatchString("(?s)^"+globOperators.Replace(regexp.QuoteMeta(string(g)))+"$", name) // no name matches what isn't UTF-8
	return matches
}
