package spare

import (
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/fit"
)

func TestASpareValueFitsItsColumn(t *testing.T) {
	for _, columnType := range []string{
		"tinyint unsigned", "bigint", "bit(1)", "bit(64)", "year", "decimal(2,2)", "decimal(65,30)", "float", "double(5,2)",
		"date", "time", "timestamp", "char(1)", "varchar(12)", "text", "binary(16)", "enum('a','it''s')", "uuid",
	} {
		column := tables.NewColumn("c", columnType, "")
		for try := range MaxTries {
			v := Value(column, "sixteen letters.", 1<<40, try)
			if _, err := fit.Value(column, v); err != nil {
				t.Errorf("%q for %s: %v", v.Text, columnType, err)
			}
		}
	}
}
