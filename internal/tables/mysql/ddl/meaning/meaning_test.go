package meaning

import (
	"math/rand/v2"
	"testing"

	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

func of(t *testing.T, sql string) string {
	t.Helper()
	list, err := sqltext.ScanProgram(sql, sqltext.Mode{})
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return Rules{Database: "shop", AcrossReleases: true}.Of(list)
}

func TestWhatTheEnginesPrintForOneExpressionIsTheSame(t *testing.T) {
	for mySQL, mariaDB := range map[string]string{
		"((`a` + (1 * 2)) > -(`b`))":                 "`a` + 1 * 2 > -`b`",
		"((`a` between 1 and 2) and (`b` is null))":  "`a` between 1 and 2 and `b` is null",
		"(not((`a` like _utf8mb4'x\\'')))":           "`a`  not like 'x'''",
		"(not(regexp_like(`a`,'x')))":                "!(`a` regexp 'x')",
		"where ((0 <> `a`) and (0 = `b`))":           "where `a` and `b` = 0",
		"where exists(select 1 from `t`) is false":   "where !exists(select 1 from `shop`.`t` limit 1)",
		"where `a` in (select 1) is false":           "where !(`a` in (select 1))",
		"upper(convert(`a` using utf8mb4))":          "ucase(`a`)",
		"(case when (`a` > 1) then true end) AS `x`": "case when `a` > 1 then 1 end AS `x`",
		"-(-(`a`))": "- -`a`",
		"select `t`.`a` AS `a`,count(0) AS `n` from `t` group by `t`.`a` order by `n` desc": "select `t`.`a` AS `a`,count(0) AS `n` from `t` group by 1 order by 2 desc",
		"(not(`a`))":        "`a` = 0",
		"CURRENT_TIMESTAMP": "current_timestamp()",
	} {
		if a, b := of(t, mySQL), of(t, mariaDB); a != b {
			t.Errorf("%s and %s differ:\n%s\n%s", mySQL, mariaDB, a, b)
		}
	}
}

func TestAnotherMeaningDiffers(t *testing.T) {
	for a, b := range map[string]string{
		"`a` and (`b` or `c`)": "`a` and `b` or `c`",
		"`a` - (`b` - `c`)":    "`a` - `b` - `c`",
		"not (`a` and `b`)":    "not `a` and `b`",
		"(not `a`) = 1":        "not `a` = 1",
		"select `a` <> 0":      "select `a`",
		"select 1 AS `a`,2 AS `b` from `t` order by 1": "select 1 AS `a`,2 AS `b` from `t` order by 2",
		"`a` is true":                     "`a` is false",
		"`a` = 'x'":                       "`a` = 'X'",
		"`a` <> 0x31":                     "`a` <> '1'",
		"_latin1'é'":                      "_utf8mb4'é'",
		"convert(`a` using ascii)":        "`a`",
		"`a` between 0 and (`b` <> 0)":    "`a` between 0 and `b`",
		"`a` between 0 and (`b` and `c`)": "`a` between 0 and `b` and `c`",
		"`a` = '1'":                       "`a` = 1",
		"from `other`.`t`":                "from `t`",
		"(select 1 limit 1)":              "(select 1)",
		"`a` join (`b` join `c`)":         "`a` join `b` join `c`",
		"f(`a`, (`b`, `c`))":              "f(`a`, `b`, `c`)",
		"where 0 = `a` is not null":       "where `a` is not null = 0",
	} {
		if of(t, a) == of(t, b) {
			t.Errorf("took %s for %s", a, b)
		}
	}
}

// Random trees over the same operands, printed with all their parentheses, are the same only if they are one tree.
func TestParenthesesThatCountAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operators := []string{"+", "-", "*", "/", "=", "<", "|", "like"}
	var tree func(operands string) string
	tree = func(operands string) string {
		if len(operands) == 1 {
			return "`" + operands + "`"
		}
		cut := 1 + random.IntN(len(operands)-1)
		return "(" + tree(operands[:cut]) + " " + operators[random.IntN(len(operators))] + " " + tree(operands[cut:]) + ")"
	}
	seen := map[string]string{}
	for range 2000 {
		sql := tree("abcd")
		meaning := of(t, sql)
		if other, ok := seen[meaning]; ok && other != sql {
			t.Fatalf("took %s for %s", sql, other)
		}
		seen[meaning] = sql
	}
}
