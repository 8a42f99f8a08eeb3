package triggers

import (
	"fmt"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
	"syncpipe/internal/wire"
)

// A ChangedError says that some rows of an edit were not stored as they were written.
type ChangedError struct {
	// Reasons has one for each row of the edit, which is nil if the row was stored right.
	Reasons []error
	// Undone says that no row of the edit is in. Otherwise all are, since the table can't roll back.
	Undone bool
}

func (e *ChangedError) Error() string {
	first := slices.IndexFunc(e.Reasons, func(reason error) bool { return reason != nil })
	return e.Reasons[first].Error()
}

// findChanges returns nil if each row is stored as it was written. tolerated are
// the columns whose change fails no row, since they may not have been compared.
func findChanges(edit tables.Edit, stored map[tables.Key][]wire.Value, fired tables.Triggers) (found *ChangedError, tolerated map[*tables.Column]bool) {
	tolerated = map[*tables.Column]bool{}
	found = &ChangedError{Reasons: make([]error, len(edit.Rows)), Undone: edit.Table.Transactional}
	outcome := "so the row is rolled back"
	if !found.Undone {
		outcome = "and the row stays so, since its table can't roll back"
	}
	places := make([]int, len(edit.Compared))
	for i, column := range edit.Compared {
		places[i] = slices.Index(edit.Columns, column)
	}
	anyChanged := false
	for n, row := range edit.Rows {
		values, isThere := stored[row.NewKey]
		var columns []*tables.Column
		for i, value := range values {
			if !fit.IsStored(edit.Compared[i], row.Values[places[i]], value) {
				columns = append(columns, edit.Compared[i])
			}
		}
		switch {
		case !isThere && edit.IsKeyless():
			found.Reasons[n] = fmt.Errorf("%s has changed a value, %s; drop the trigger for the repair, or name its columns with tblhash -I", subject(fired), outcome)
		case !isThere:
			found.Reasons[n] = fmt.Errorf("%s has changed the key, %s", subject(fired), outcome)
		case edit.ComparedIsGuess:
			for _, column := range columns {
				tolerated[column] = true
			}
			continue
		case len(columns) > 0:
			found.Reasons[n] = fmt.Errorf("%s has changed %s, %s; drop the trigger for the repair, or let it set that with tblhash -I",
				subject(fired), tables.NameList(columns), outcome)
		default:
			continue
		}
		anyChanged = true
	}
	if !anyChanged {
		return nil, tolerated
	}
	return found, tolerated
}
