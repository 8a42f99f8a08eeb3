package condition

import "testing"

func TestUnsteadyNamesWhatCanChangeWithoutTheRow(t *testing.T) {
	for condition, want := range map[string]string{
		"": "",
		"tenant IN (1, 2) AND (YEAR(at) = 2024 OR NOT(x))":  "",
		"note = 'now() @ select' AND `select` > 0 -- NOW()": "",
		"at > UNIX_TIMESTAMP('2024-01-01')":                 "",
		"at > UNIX_TIMESTAMP( )":                            "UNIX_TIMESTAMP",
		"at > now() - INTERVAL 1 DAY":                       "now",
		"at > CURRENT_DATE":                                 "CURRENT_DATE",
		"id IN (SELECT id FROM chosen)":                     "SELECT",
		"id > @@server_id":                                  "@",
		"is_chosen(id)":                                     "is_chosen",
		"shop.year(id)":                                     "year",
		"id > 0 /*!50000 AND at > NOW() */":                 "/*!",
	} {
		if got := Unsteady(condition); got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}
