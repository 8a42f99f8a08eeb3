// Package tables is the model of a MySQL table that the finder shares with the repair.
// It holds no SQL: Reader and Tx are how those two reach a server.
package tables

import (
	"fmt"
	"regexp"
	"strings"
)

// A Name is a table's database and its own name.
type Name struct {
	Database, Table string
}

var namePattern = regexp.MustCompile("^(`(?:[^`]|``)+`|[^.`]+)\\.(`(?:[^`]|``)+`|[^.`]+)$")

// ParseName reads db.table. A part that holds a dot or a backtick is quoted as in SQL.
func ParseName(text string) (Name, error) {
	parts := namePattern.FindStringSubmatch(text)
	if parts == nil {
		return Name{}, fmt.Errorf("want a table as database.table, got %q", text)
	}
	return Name{Unquote(parts[1]), Unquote(parts[2])}, nil
}

// String spells n as ParseName reads it.
func (n Name) String() string {
	parts := []string{n.Database, n.Table}
	for i, part := range parts {
		if strings.ContainsAny(part, ".`") || part == "*" {
			parts[i] = Quote(part)
		}
	}
	return parts[0] + "." + parts[1]
}

// Quoted spells n with both parts in backticks.
func (n Name) Quoted() string { return Quote(n.Database) + "." + Quote(n.Table) }

// Quote puts an identifier in backticks.
func Quote(identifier string) string { return "`" + strings.ReplaceAll(identifier, "`", "``") + "`" }

// Unquote undoes Quote, and leaves a bare identifier as it is.
func Unquote(identifier string) string {
	if len(identifier) < 2 || identifier[0] != '`' {
		return identifier
	}
	return strings.ReplaceAll(identifier[1:len(identifier)-1], "``", "`")
}
