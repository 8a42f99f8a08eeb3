package stored

import (
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/meaning"
)

var bodies = []string{
	"SELECT IF(a, 1, 2), CASE WHEN b THEN 1 END AS end FROM t",
	"BEGIN END",
	"l: BEGIN -- it's; END\n SELECT ';', t.end FROM t; /* END; */ DROP TABLE IF EXISTS x; END l",
	"IF CASE a WHEN 1 THEN b END THEN SET a=1; ELSEIF NEW.end THEN SET a=2; ELSE BEGIN SET a=3; END; END IF",
	"BEGIN DECLARE EXIT HANDLER FOR NOT FOUND, SQLSTATE VALUE '1', 1062 BEGIN ROLLBACK; END; DECLARE c CURSOR FOR SELECT 1; END",
	"REPEAT SET a=REPEAT('x', 2); UNTIL a END REPEAT",
	"w: WHILE a DO CASE a WHEN 1 THEN LEAVE w; ELSE LOOP DO 1; END LOOP; END CASE; END WHILE w",
}

var heads = map[string]Kind{
	"CREATE DEFINER=`a`@`%` PROCEDURE `p`(a ENUM(')')) COMMENT 'BEGIN' NO SQL ": Procedure,
	"CREATE FUNCTION f() RETURNS varchar(3) CHARSET latin1 DETERMINISTIC\n":     Function,
	"CREATE DEFINER=`role` TRIGGER db.g BEFORE INSERT ON db.t FOR EACH ROW ":    Trigger,
	"CREATE EVENT e ON SCHEDULE EVERY 1 DAY ON COMPLETION PRESERVE DISABLE DO ": Event,
}

func TestOneStatementIsKeptAndASecondRefused(t *testing.T) {
	for head, kind := range heads {
		for _, body := range bodies {
			sql := head + body
			if o, err := Parse(kind, sql+";\n", Settings{}); err != nil {
				t.Errorf("%s: %v", sql, err)
			} else if o.Definition() != sql {
				t.Errorf("got  %s\nwant %s", o.Definition(), sql)
			}
			for _, tail := range []string{"; DROP TABLE t", "; DROP TABLE t; END", "; BEGIN END", " \\! ls", " '"} {
				if _, err := Parse(kind, sql+tail, Settings{}); err == nil {
					t.Errorf("took %s", sql+tail)
				}
			}
		}
	}
}

func TestADefinitionThatIsCutShortBreaksNothing(t *testing.T) {
	dialect := ddl.Dialect{MariaDB: true, Knows: func(string) bool { return false }}
	check := func(kind Kind, sql string) {
		for end := range len(sql) {
			o, err := Parse(kind, sql[:end], Settings{})
			if err != nil {
				continue
			}
			o.Translate(dialect)
			if changes := o.Changes(o, meaning.Rules{}); len(changes) > 0 {
				t.Errorf("%s differs from itself: %s", sql[:end], changes)
			}
		}
	}
	for head, kind := range heads {
		check(kind, head+strings.Join(bodies[3:5], " "))
	}
	check(View, "CREATE VIEW v (a, b) AS SELECT regexp_like(a, 'x') AS c, 0 = convert(b using latin1) COLLATE x FROM t WHERE !exists(select 1)")
}

func TestChanges(t *testing.T) {
	mode := func(modes string) Settings { return Settings{SQLMode: &modes} }
	const head = "CREATE FUNCTION f() RETURNS "
	for _, c := range []struct {
		source, target     string
		inSource, inTarget Settings
		want               []string
	}{
		{source: "int(11) RETURN 1 + shop.g()", target: "int RETURN /* why */ 1+`shop`.g()"},
		{source: "int RETURN (SELECT 1 FROM shop WHERE shop.id = id)", target: "int RETURN (SELECT 1 FROM shop WHERE id = id)", want: []string{"body"}},
		{source: "int RETURN 'a b'", target: "bigint RETURN 'a  b'", want: []string{"result: bigint -> int", "body"}},
		{source: "int RETURN 1", target: "int RETURN 1", inSource: mode("NO_AUTO_CREATE_USER,ANSI_QUOTES"), inTarget: mode("ANSI_QUOTES")},
		{source: "int RETURN 1", target: "int RETURN 1", inSource: mode("ANSI_QUOTES"), inTarget: mode(""), want: []string{"sql_mode: none -> ANSI_QUOTES"}},
	} {
		source, err := Parse(Function, head+c.source, c.inSource)
		if err != nil {
			t.Fatal(err)
		}
		target, err := Parse(Function, head+c.target, c.inTarget)
		if err != nil {
			t.Fatal(err)
		}
		if got := source.Changes(target, meaning.Rules{Database: "shop"}); !slices.Equal(got, c.want) {
			t.Errorf("%s against %s: got %q, want %q", c.source, c.target, got, c.want)
		}
	}
}
