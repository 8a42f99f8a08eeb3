package tables

import "context"

// A ForeignKey makes columns of Child refer to columns of Parent.
type ForeignKey struct {
	Child, Parent               Name
	ChildColumns, ParentColumns []string
}

// Relations holds foreign keys by the tables at either end, under folded names.
type Relations struct {
	From, To map[Name][]*ForeignKey
	depth    map[Name]int
}

// Relations returns the foreign keys of a database's tables, or with "", of all
// that the user may see.
func (s *Server) Relations(ctx context.Context, database string) (*Relations, error) {
	st := SQL(`SELECT TABLE_SCHEMA, TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME,
		COLUMN_NAME, REFERENCED_COLUMN_NAME, ORDINAL_POSITION
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL`)
	if database != "" {
		st.Add(" AND TABLE_SCHEMA=").Bind(database)
	}
	rows, err := s.Strings(ctx, st.Add(" ORDER BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY), CONSTRAINT_NAME, ORDINAL_POSITION"))
	if err != nil {
		return nil, err
	}
	r := &Relations{From: map[Name][]*ForeignKey{}, To: map[Name][]*ForeignKey{}, depth: map[Name]int{}}
	var key *ForeignKey
	for _, row := range rows {
		if row[6] == "1" || key == nil {
			key = &ForeignKey{Child: s.Fold(Name{row[0], row[1]}), Parent: s.Fold(Name{row[2], row[3]})}
			r.From[key.Child], r.To[key.Parent] = append(r.From[key.Child], key), append(r.To[key.Parent], key)
		}
		key.ChildColumns, key.ParentColumns = append(key.ChildColumns, row[4]), append(key.ParentColumns, row[5])
	}
	for _, row := range rows {
		r.measure(s.Fold(Name{row[0], row[1]}))
	}
	return r, nil
}

// Depth is greater for a table than for those it refers to, except round a cycle.
func (r *Relations) Depth(table Name) int { return r.depth[table] }

func (r *Relations) measure(table Name) int {
	if depth, known := r.depth[table]; known {
		return depth
	}
	r.depth[table] = 0 // ends a cycle
	depth := 0
	for _, key := range r.From[table] {
		depth = max(depth, 1+r.measure(key.Parent))
	}
	r.depth[table] = depth
	return depth
}
