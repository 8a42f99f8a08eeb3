package binlog

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

func describeEffect(sql string, mode sqltext.Mode) string {
	list, ok := lex(sql, mode)
	e := effectOf(list)
	if !ok || e.unknown {
		return "unknown"
	}
	var parts []string
	if e.runs {
		parts = append(parts, strings.TrimSpace("writes "+e.written.Line()))
	}
	for i, names := range [][]tables.Name{e.replaced, e.altered, e.defined} {
		for _, name := range names {
			parts = append(parts, fmt.Sprintf("%s %s.%s", []string{"replaces", "alters", "defines"}[i], name.Database, name.Table))
		}
	}
	if e.emptied != "" {
		parts = append(parts, "empties "+e.emptied)
	}
	return strings.Join(parts, "; ")
}

func TestEffectOfStatements(t *testing.T) {
	for sql, want := range map[string]string{
		"SAVEPOINT `a`":    "",
		"# Dummy event":    "",
		"CREATE USER view": "",
		"DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `t`":               "",
		"/* x */ INSERT IGNORE INTO a.b SELECT * FROM c":               "writes a . b",
		"-- it's\nreplace t values ('\\'')":                            "writes t",
		"SET STATEMENT max_statement_time=1 FOR DELETE FROM t WHERE a": "writes DELETE FROM t",
		"UPDATE a JOIN b SET x=(SELECT 1 FROM c)":                      "writes UPDATE a JOIN b",
		"UPDATE a JOIN d.set, b SET x=1":                               "writes UPDATE a JOIN d . set , b SET x = 1",
		"LOAD DATA INFILE 'x' IGNORE INTO TABLE `t` (a)":               "writes `t`",
		"SELECT `d`.`f`(1)":                                            "writes",
		"TRUNCATE TABLE `a``b`":                                        "replaces .a`b",
		"DROP TABLE IF EXISTS a, d.b /* generated */":                  "replaces .a; replaces d.b",
		"RENAME TABLE a TO b, c TO d.a":                                "replaces .a; replaces .c; replaces .b; replaces d.a",
		"CREATE TABLE t SELECT f()":                                    "writes; replaces .t",
		"ALTER TABLE t ADD c INT":                                      "replaces .t",
		"ALTER TABLE t ADD KEY (a), RENAME TO d.u":                     "replaces .t; replaces d.u",
		"ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u":              "replaces .u; replaces .t",
		"ALTER TABLE t DROP FOREIGN KEY f":                             "replaces .t",
		"ALTER TABLE t ADD CONSTRAINT p PRIMARY KEY (a)":               "replaces .t",
		"ALTER TABLE t COMMENT 'x' ENGINE BLACKHOLE":                   "replaces .t",
		"ALTER IGNORE TABLE t ADD UNIQUE (a)":                          "replaces .t",
		"ALTER TABLE t ADD UNIQUE (a, b), AUTO_INCREMENT=5":            "alters .t",
		"/*!40000 ALTER TABLE `t` DISABLE KEYS */":                     "alters .t",
		"CREATE UNIQUE INDEX i ON d.t (a)":                             "alters d.t",
		"CREATE DEFINER=user@event TRIGGER d.x AFTER INSERT":           "defines d.x",
		"CREATE OR REPLACE DATABASE d":                                 "empties d",
		"DROP SCHEMA IF EXISTS d":                                      "empties d",
		"IMPORT TABLE FROM 'x'":                                        "unknown",
		"ANALYZE DELETE FROM t":                                        "unknown",
		"TRUNCATE `caf\xe9`":                                           "unknown",
		"INSERT INTO t VALUES ('\x95\\', f(), '\x95\\')":               "unknown",
		"INSERT INTO t VALUES (_binary'\xff')":                         "writes t",
	} {
		if got := describeEffect(sql, sqltext.Mode{}); got != want {
			t.Errorf("%q: got %q, want %q", sql, got, want)
		}
	}
}

func TestSessionsModeDecidesWhatIsAName(t *testing.T) {
	status := []byte{0, 0, 0, 0, 0, 1, 4, 0, 0x10, 0, 0, 0, 0, 0}
	if got := describeEffect(`ALTER TABLE "t" COMMENT '\', RENAME "u"`, sqlModeOf(status)); got != "replaces .t; replaces .u" {
		t.Errorf("got %q", got)
	}
}

// A cut-off or unforeseen statement must not crash a follower.
func TestAnyWordsHaveAnEffect(t *testing.T) {
	words := strings.Fields("CREATE ALTER DROP RENAME INSERT LOAD UPDATE SET STATEMENT FOR TABLE INDEX VIEW EVENT DATABASE INTO TO ON IF t . , ( ) ` ' /*! */ \\")
	rapid.Check(t, func(t *rapid.T) {
		sql := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 8).Draw(t, "words"), " ")
		if got := describeEffect("TRUNCATE t, "+sql, sqltext.Mode{}); got != "unknown" && !strings.HasPrefix(got, "replaces .t") {
			t.Fatalf("%q: got %q", sql, got)
		}
		describeEffect(sql, sqltext.Mode{})
	})
}
