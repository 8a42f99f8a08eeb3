package ddl

import (
	"errors"
	"fmt"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A Database is a name, and the defaults that new tables and routines get there.
type Database struct {
	Name      string
	Collation string
	// Comment is MariaDB's, as a string in quotes, or "".
	Comment string
	// Encrypted is MySQL's DEFAULT ENCRYPTION.
	Encrypted bool
}

// ParseDatabase reads one plain CREATE DATABASE.
func ParseDatabase(sql string) (*Database, error) {
	list, err := sqltext.Scan(sql)
	list = list.Without("IF", "NOT", "EXISTS")
	if err == nil && (!list.HasAt(0, "CREATE", "DATABASE") || !list.At(2).IsName()) {
		err = errors.New("it doesn't start with CREATE DATABASE and a name")
	}
	if err != nil {
		return nil, fmt.Errorf("the definition is not one plain CREATE DATABASE: %w", err)
	}
	options := list[3:]
	d := &Database{Name: list[2].Name(), Encrypted: options.ValueAfter("ENCRYPTION") == "'y'"}
	d.Collation, _ = namedCollation(options)
	if at := options.Find("COMMENT"); at >= 0 && options.At(at+1).IsString() {
		d.Comment = options[at+1].Text
	}
	return d, nil
}

// Translate is as for a table.
func (d *Database) Translate(to Dialect) (notes []string) {
	if d.Collation != "" {
		d.Collation, notes = to.Collation(d.Collation)
	}
	if d.Comment != "" && !to.MariaDB {
		d.Comment, notes = "", append(notes, "the comment of the database is left out, since the target has none")
	}
	return notes
}

// Changes describes how the target differs.
func (d *Database) Changes(target *Database) []string {
	return compareOptions(d.settings(), target.settings())
}

func (d *Database) settings() map[string]setting {
	settings := map[string]setting{"collation": {d.Collation, UsualName(d.Collation)}, "comment": {d.Comment, d.Comment}}
	if d.Encrypted {
		settings["encryption"] = setting{"on", "on"}
	}
	return settings
}

// SQL spells the statement that makes the database, or that turns an existing one into it.
func (d *Database) SQL(existing *Database) string {
	verb := "ALTER"
	if existing == nil {
		verb, existing = "CREATE", &Database{}
	}
	sql := verb + " DATABASE " + tables.Quote(d.Name)
	if d.Collation != "" {
		charset, _, _ := strings.Cut(d.Collation, "_")
		sql += " CHARACTER SET " + tables.Quote(charset) + " COLLATE " + tables.Quote(d.Collation)
	}
	if d.Comment != "" {
		sql += " COMMENT " + d.Comment
	} else if existing.Comment != "" {
		sql += " COMMENT ''"
	}
	if d.Encrypted {
		sql += " ENCRYPTION='Y'"
	} else if existing.Encrypted {
		sql += " ENCRYPTION='N'"
	}
	return sql
}
