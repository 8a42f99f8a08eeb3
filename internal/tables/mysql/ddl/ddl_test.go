package ddl

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/tables"
)

func mustParse(t *testing.T, sql string) *Definition {
	t.Helper()
	d, err := Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return d
}

func oneLine(sql string) string { return strings.Join(strings.Fields(sql), " ") }

func TestOnlyAPlainCreateTableIsTaken(t *testing.T) {
	for _, sql := range []string{
		"", "DROP TABLE t", "CREATE TABLE t", "CREATE TABLE t (a INT", "CREATE VIEW t (a) AS SELECT 1",
		"CREATE OR REPLACE TABLE t (a INT)", "CREATE TEMPORARY TABLE t (a INT)",
		"CREATE TABLE t LIKE u", "CREATE TABLE t (LIKE u)", "CREATE TABLE t (SELECT 1)",
		"CREATE TABLE t (a INT); DROP TABLE u", "CREATE TABLE t (a INT) -- rest", "CREATE TABLE t (a INT) \\! ls",
		"CREATE TABLE t (a INT) SELECT 1", "CREATE TABLE t (a INT) /*!50000 SELECT 1 */", "CREATE TABLE t (a INT) AS TABLE u",
		"CREATE TABLE t (a INT) VALUES (1)", "CREATE TABLE t (a INT) AUTO_INCREMENT=1e1SELECT 1",
		"CREATE TABLE t (a INT COMMENT 'open)", "CREATE TABLE t (a INT) DATA DIRECTORY='/x'", "CREATE TABLE t (a INT) ENGINE=FEDERATED",
	} {
		if d, err := Parse(sql); err == nil {
			t.Errorf("took %q as %s", sql, d.SQL(""))
		}
	}
}

func TestAPlainDefinitionIsKept(t *testing.T) {
	for _, sql := range []string{
		"CREATE TABLE `t` ( `select` int COMMENT 'a; -- it''s ? SELECT', `a``b` enum('x,y',')') ) ENGINE=InnoDB",
		"CREATE TABLE `t` ( `a` int ) PARTITION BY RANGE (`a`) (PARTITION p VALUES LESS THAN (5))",
	} {
		if got := oneLine(mustParse(t, sql+";\n").SQL("")); got != sql {
			t.Errorf("got  %s\nwant %s", got, sql)
		}
	}
}

func TestARenamedTableStillRefersToItself(t *testing.T) {
	d := mustParse(t, "CREATE TABLE IF NOT EXISTS other.`t` (a int, CONSTRAINT `k` FOREIGN KEY (a) REFERENCES `t` (a), FOREIGN KEY (a) REFERENCES x.t (a))")
	d.Rename("u")
	want := "CREATE TABLE `db`.`u` (a int, FOREIGN KEY (a) REFERENCES `u` (a), FOREIGN KEY (a) REFERENCES x.t (a) )"
	if got := oneLine(d.SQL("db")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTranslation(t *testing.T) {
	knowing := func(names ...string) func(string) bool {
		return func(name string) bool { return slices.Contains(names, name) }
	}
	var (
		mariaDB = Dialect{true, 101100, knowing("utf8mb4_uca1400_nopad_ai_ci", "utf8mb4_nopad_bin", "utf8mb4_bin", "utf8mb3_bin")}
		mysql8  = Dialect{false, 80400, knowing("utf8mb4_0900_ai_ci", "utf8mb4_bin", "utf8mb3_bin")}
		mysql57 = Dialect{false, 50720, knowing("utf8mb4_unicode_520_ci", "utf8mb4_bin", "utf8_bin")}
	)
	for _, c := range []struct {
		to         Dialect
		from, want string
		notes      int
	}{
		{mariaDB, "a text COLLATE utf8mb4_0900_ai_ci", "a text COLLATE utf8mb4_uca1400_nopad_ai_ci", 1},
		{mariaDB, "a text COLLATE utf8mb4_0900_bin", "a text COLLATE utf8mb4_nopad_bin", 1},
		{mariaDB, "a int /*!80023 INVISIBLE */", "a int INVISIBLE", 0},
		{mariaDB, "a point NOT NULL /*!80003 SRID 4326 */", "a point NOT NULL", 1},
		{mariaDB, "a int GENERATED ALWAYS AS (1) STORED NOT NULL", "a int GENERATED ALWAYS AS (1) STORED", 1},
		{mysql8, "a text COLLATE utf8mb4_uca1400_ai_ci", "a text COLLATE utf8mb4_0900_ai_ci", 1},
		{mysql8, "`a` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`a`))", "`a` json DEFAULT NULL", 0},
		{mysql8, "a uuid DEFAULT uuid()", "a char(36) DEFAULT ( uuid() )", 1},
		{mysql8, "a text DEFAULT 'x'", "a text DEFAULT ( 'x' )", 0},
		{mariaDB, `a text DEFAULT (_utf8mb4'x\'y')`, `a text DEFAULT ('x\'y')`, 0},
		{mariaDB, "a text DEFAULT (_utf8mb4'é')", "a text DEFAULT ('é')", 0},
		{mariaDB, "a int AS (--b)", "a int AS (- -b)", 0},
		{mysql8, "a int DEFAULT -1", "a int DEFAULT -1", 0},
		{mysql8, "a timestamp DEFAULT current_timestamp()", "a timestamp DEFAULT current_timestamp()", 0},
		{mysql57, "a text COLLATE utf8mb4_0900_as_cs", "a text COLLATE utf8mb4_bin", 1},
		{mysql57, "a text CHARACTER SET utf8mb3 COLLATE utf8mb3_bin DEFAULT ('x')", "a text CHARACTER SET utf8 COLLATE utf8_bin", 2},
	} {
		d := mustParse(t, "CREATE TABLE t ("+c.from+")")
		notes := d.Translate(c.to)
		if got := oneLine(d.items[0].String()); got != c.want || len(notes) != c.notes {
			t.Errorf("%s\ngot  %s, notes %q\nwant %s, %d notes", c.from, got, notes, c.want, c.notes)
		}
	}
}

func TestTheSchemaOfADefinition(t *testing.T) {
	d := mustParse(t, "CREATE TABLE t (`id` int NOT NULL, `n` decimal(9,2), g int AS (n*2), s varchar(9) UNIQUE, PRIMARY KEY (`id`),"+
		" UNIQUE KEY `k` (s(3),`n` DESC), UNIQUE KEY e ((n+1)), KEY (g), CONSTRAINT f FOREIGN KEY (id,n) REFERENCES `x`.`p` (a,b))")
	table := d.Table("db")
	var indexes []string
	for _, index := range table.Unique {
		indexes = append(indexes, tables.NameList(index))
	}
	if want := []string{"`s`", "`id`", "`s`,`n`"}; !slices.Equal(indexes, want) {
		t.Errorf("got the indexes %q, want %q", indexes, want)
	}
	if c := table.Columns; len(c) != 4 || c[0].Nullable || c[1].Scale != 2 || c[1].Generated || !c[2].Generated {
		t.Errorf("misread the columns %s", tables.NameList(c))
	}
	want := []*tables.ForeignKey{{
		Child: table.Name, Parent: tables.Name{Database: "x", Table: "p"}, ChildColumns: []string{"id", "n"}, ParentColumns: []string{"a", "b"},
	}}
	if got := d.ForeignKeys("db"); !reflect.DeepEqual(got, want) {
		t.Errorf("got the foreign keys %+v", got)
	}
}

// MySQL 8 prints the table's collation for a column that only inherits it, and then takes that for the column's own.
func TestAColumnGoesOnInheritingItsCollation(t *testing.T) {
	d := mustParse(t, "CREATE TABLE t (a text COLLATE utf8mb4_bin, b text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, c text COLLATE latin1_bin) COLLATE=utf8mb4_bin")
	d.Translate(Dialect{Version: 80400, Knows: func(string) bool { return true }})
	want := "CREATE TABLE `t` (a text, b text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, c text COLLATE latin1_bin ) COLLATE=utf8mb4_bin"
	if got := oneLine(d.SQL("")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
