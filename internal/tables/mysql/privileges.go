package mysql

import (
	"cmp"
	"context"

	"syncpipe/internal/tables"
)

// SeesAll reports whether the account may read every table of a database, or with "", of the server.
//
// It asks for a table that doesn't exist. Only an account that could read any such table is
// told so, and the others are denied. Unlike SHOW GRANTS, this takes in roles, patterns and partial revokes.
func (s *Server) SeesAll(ctx context.Context, database string) (bool, error) {
	name := tables.Name{Database: cmp.Or(database, "_syncpipe_no_such_database"), Table: "syncpipe_no_such_table"}
	_, err := s.Strings(ctx, SQL("SELECT 1 FROM ", name.Quoted(), " LIMIT 0"))
	switch {
	case err == nil || IsMissingTable(err):
		return true, nil
	case CauseOf(err) == tables.Denied:
		return false, nil
	}
	return false, err
}

// SeesWholeTable reports whether the account has a privilege on a table as a whole, and not only on
// some of its columns. SHOW CREATE TABLE takes such a privilege.
func (s *Server) SeesWholeTable(ctx context.Context, name tables.Name) (bool, error) {
	_, err := s.Definition(ctx, name)
	if ErrorNumber(err) == tableDenied {
		return false, nil
	}
	return err == nil, err
}

// CheckReadable fails unless the account may read every visible column of a table.
// The schema can't tell, since SHOW COLUMNS leaves out the others.
func (s *Server) CheckReadable(ctx context.Context, name tables.Name) error {
	_, err := s.Strings(ctx, SQL("SELECT * FROM ", name.Quoted(), " LIMIT 0"))
	return err
}
