package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// An ENUM's error value is the empty string that a lax insert leaves for a word outside the list. Only a lax statement
// can store it, with one warning each time. Any further warning means that the statement has changed another value.

const (
	beginLax = "SET @strict_mode=@@sql_mode, @notes=@@sql_notes, sql_notes=0, sql_mode=REPLACE(@@sql_mode,'STRICT_ALL_TABLES','')"
	endLax   = "SET @warnings=@@warning_count, sql_mode=@strict_mode, sql_notes=@notes"
)

var errLaxWrite = errors.New("beside an ENUM's error value, the row has a value that doesn't fit, or lacks one for a column without a default")

// errorValues counts those that an edit stores.
func errorValues(edit tables.Edit) (count int) {
	for at, column := range edit.Columns {
		if column.Base != "enum" || edit.Op == wire.Delete || slices.Contains(column.Members(), "") {
			continue
		}
		for _, row := range edit.Rows {
			isLeftAlone := edit.Op == wire.Update && row.Key == row.NewKey && slices.Contains(edit.KeyColumns, column)
			if row.Values[at] == (wire.Value{Form: wire.String}) && !isLeftAlone {
				count++
			}
		}
	}
	return count
}

func (x *serverTx) writeLax(ctx context.Context, st *mysql.Statement, expectedWarnings int) error {
	if err := x.run(ctx, "SAVEPOINT lax", beginLax); err != nil {
		return x.aborted(err)
	}
	writeErr := st.Exec(ctx, x.link)
	if err := x.run(ctx, endLax); err != nil {
		return x.aborted(cmp.Or(writeErr, err))
	} else if writeErr != nil {
		return x.classify(ctx, writeErr)
	}
	var warnings int
	if err := x.query(ctx, mysql.SQL("SELECT @warnings"), noLock, func(cells [][]byte) { warnings, _ = strconv.Atoi(string(cells[0])) }); err != nil {
		return x.aborted(err)
	}
	if warnings <= expectedWarnings {
		return nil
	}
	if !x.undoable {
		return tables.WithCause(tables.Invalid, fmt.Errorf("%w; the table can't roll back, so it keeps what the server made of the row", errLaxWrite))
	}
	if err := x.run(ctx, "ROLLBACK TO SAVEPOINT lax"); err != nil {
		return x.aborted(err)
	}
	return tables.WithCause(tables.Invalid, errLaxWrite)
}

func laxScript(statement []byte, expectedWarnings int) []byte {
	return fmt.Appendf(nil, "%s;\n%s%s;\n-- Fails with \"more than 1 row\" if a value other than an ENUM's error value didn't fit.\n"+
		"SET @guard=(SELECT 1 UNION SELECT 2 FROM DUAL WHERE @warnings>%d);\n", beginLax, statement, endLax, expectedWarnings)
}
