package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// Grants are the lines of SHOW GRANTS. Unlike information_schema, they take in the active roles.
type Grants []string

// Grants returns the account's own.
func (s *Server) Grants(ctx context.Context) (Grants, error) {
	rows, err := s.Strings(ctx, SQL("SHOW GRANTS"))
	grants := make(Grants, len(rows))
	for i, row := range rows {
		grants[i] = row[0]
	}
	return grants, err
}

const (
	quotedPattern = "`(?:[^`]|``)+`"
	objectPattern = `(\*|` + quotedPattern + `)`
)

var (
	quotedName = regexp.MustCompile(quotedPattern)
	grantLine  = regexp.MustCompile("^(GRANT|REVOKE) ((?:[^`]|" + quotedPattern + ")+?) ON " + objectPattern + `\.` + objectPattern + " ")
	// A grant on a database names it as LIKE would.
	likeToken = regexp.MustCompile(`(?s)\\?.`)
)

// Allow reports whether the account is sure to have a privilege, such as TRIGGER, on a whole table.
func (g Grants) Allow(privilege string, table tables.Name) bool {
	var onServer, revoked, onTable bool
	// Of several grants whose patterns match the database, the server uses only one.
	var onDatabase []bool
	for _, line := range g {
		parts := grantLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		listed := strings.Split(quotedName.ReplaceAllString(parts[2], ""), ", ")
		has := slices.Contains(listed, privilege) || slices.Contains(listed, "ALL PRIVILEGES")
		object := tables.Name{Database: tables.Unquote(parts[3]), Table: tables.Unquote(parts[4])}
		switch {
		case parts[1] == "REVOKE":
			revoked = revoked || has && object.Database == table.Database
		case parts[3] == "*":
			onServer = onServer || has
		case parts[4] != "*":
			onTable = onTable || has && object == table
		case isLike(table.Database, object.Database):
			onDatabase = append(onDatabase, has)
		}
	}
	return onServer && !revoked || onTable || len(onDatabase) > 0 && !slices.Contains(onDatabase, false)
}

// AllowEverywhere reports whether the account is sure to have some privileges on every table of the server.
func (g Grants) AllowEverywhere(privileges ...string) bool {
	const noDatabase = "\x00" // only a grant on *.*, or on any database, covers it
	isRevoked := slices.ContainsFunc(g, func(line string) bool { return strings.HasPrefix(line, "REVOKE ") })
	return !isRevoked && !slices.ContainsFunc(privileges, func(privilege string) bool { return !g.Allow(privilege, tables.Name{Database: noDatabase}) })
}

func isLike(name, pattern string) bool {
	expression := likeToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch token {
		case "%":
			return ".*"
		case "_":
			return "."
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	matches, _ := regexp.MatchString("^"+expression+"$", name) // it fails only for a name that is not UTF-8
	return matches
}
