package mysql

import (
	"strings"
	"testing"

	"syncpipe/internal/tables"
)

func TestGrantsAllowOnlyWhatIsSure(t *testing.T) {
	for lines, want := range map[string]bool{
		"GRANT ALL PRIVILEGES ON *.* TO `a`@`%`":                                    true,
		"GRANT SELECT, TRIGGER ON `my_shop`.* TO `a`@`%`":                           true,
		"GRANT TRIGGER ON `my\\_s%`.* TO `a`@`%`":                                   true,
		"GRANT TRIGGER ON `my_shop`.`t` TO 'a'@'%'":                                 true,
		"GRANT SELECT, INSERT ON *.* TO `a`@`%`":                                    false,
		"GRANT TRIGGER ON `my`.* TO `a`@`%`":                                        false,
		"GRANT TRIGGER ON `my_shop`.`u` TO `a`@`%`":                                 false,
		"GRANT SELECT (`x, TRIGGER, y`) ON `my_shop`.`t` TO `a`@`%`":                false,
		"GRANT `TRIGGER`@`%` TO `a`@`%`":                                            false,
		"GRANT ALL PRIVILEGES ON PROCEDURE `my_shop`.`t` TO `a`@`%`":                false,
		"GRANT TRIGGER ON *.* TO `a`@`%`\nREVOKE TRIGGER ON `my_shop`.* FROM `a`":   false,
		"GRANT TRIGGER ON `my%`.* TO `a`@`%`\nGRANT SELECT ON `my_shop`.* TO `a`@x": false,
	} {
		if got := Grants(strings.Split(lines, "\n")).Allow("TRIGGER", tables.Name{Database: "my_shop", Table: "t"}); got != want {
			t.Errorf("%s: got %t", lines, got)
		}
	}
}
