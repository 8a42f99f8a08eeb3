package settings

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualNamesEveryKeyThatIsPassedOver(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/tables.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows string
	for line := range strings.Lines(string(manual)) {
		if strings.HasPrefix(line, "| `[client]`") {
			rows += line
		}
	}
	for _, key := range slices.Concat(interactiveKeys, alwaysOn) {
		if !strings.Contains(rows, "`"+key+"`") {
			t.Errorf("%s is passed over in silence, and the manual doesn't say so", key)
		}
	}
}
