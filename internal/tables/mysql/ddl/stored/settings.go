package stored

import (
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/ddl"
)

// Settings are what a server keeps of the session that made an object, and a trigger's place. They are a record's "settings".
type Settings struct {
	// SQLMode is nil for a view.
	SQLMode   *string `json:"sql_mode,omitzero"`
	Charset   string  `json:"character_set_client,omitzero"`
	Collation string  `json:"collation_connection,omitzero"`
	TimeZone  string  `json:"time_zone,omitzero"`
	// DatabaseCollation is the default that a routine's database had, which its parameters and variables keep.
	DatabaseCollation string `json:"collation_database,omitzero"`
	// Follows or Precedes names another trigger for the same event.
	Follows  string `json:"follows,omitzero"`
	Precedes string `json:"precedes,omitzero"`
}

func (s Settings) modes() []string {
	if s.SQLMode == nil {
		return nil
	}
	return strings.FieldsFunc(strings.ToUpper(*s.SQLMode), func(r rune) bool { return r == ',' || r == ' ' })
}

// withANSIQuotes are the modes that stand for several, ANSI_QUOTES among them.
var withANSIQuotes = []string{"ANSI", "DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL"}

func (s Settings) has(mode string) bool {
	return slices.ContainsFunc(s.modes(), func(own string) bool {
		return own == mode || mode == "ANSI_QUOTES" && slices.Contains(withANSIQuotes, own)
	})
}

// idleModes make no difference to a stored program, and MySQL 8 refuses them.
var idleModes = []string{"NO_AUTO_CREATE_USER", "NO_FIELD_OPTIONS", "NO_KEY_OPTIONS", "NO_TABLE_OPTIONS"}

// modesMeaning leaves out the names for sets of modes too: a server lists the members beside them.
func (s Settings) modesMeaning() string {
	modes := slices.DeleteFunc(s.modes(), func(mode string) bool {
		return slices.Contains(idleModes, mode) || mode == "ANSI" || mode == "TRADITIONAL"
	})
	slices.Sort(modes)
	return strings.Join(modes, ",")
}

func (s *Settings) translate(to ddl.Dialect) (notes []string) {
	if s.SQLMode != nil && !to.MariaDB {
		// On MySQL, ANSI would bring ONLY_FULL_GROUP_BY with it.
		ansiIsWider := !s.has("ONLY_FULL_GROUP_BY") && slices.Contains(s.modes(), "ANSI_QUOTES")
		kept := strings.Join(slices.DeleteFunc(s.modes(), func(mode string) bool {
			return to.IsMySQL8() && slices.Contains(idleModes, mode) || mode == "ANSI" && ansiIsWider
		}), ",")
		s.SQLMode = &kept
	}
	if s.Charset == "utf8mb3" && !to.Knows("utf8mb3_bin") {
		s.Charset = "utf8"
	}
	if s.Collation != "" {
		s.Collation, notes = to.Collation(s.Collation)
	}
	if s.DatabaseCollation != "" {
		var ofDatabase []string
		s.DatabaseCollation, ofDatabase = to.Collation(s.DatabaseCollation)
		notes = append(notes, ofDatabase...)
	}
	return slices.Compact(notes)
}
