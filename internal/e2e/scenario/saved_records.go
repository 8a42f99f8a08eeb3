package scenario

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// A jsonLine is a record or a message, with each value as it was spelled.
type jsonLine struct {
	text   string
	fields map[string]json.RawMessage
}

func cmdAsSaved(ts *testscript.TestScript, args []string) {
	if len(args) != 1 {
		ts.Fatalf("usage: as-saved FILE")
	}
	saved, printed := jsonLines(ts, args[0]), jsonLines(ts, "stdout")
	if len(saved) == 0 {
		ts.Fatalf("%s is empty, and so proves nothing", args[0])
	}
	for _, old := range saved {
		i := slices.IndexFunc(printed, func(line jsonLine) bool { return line.hasFieldsOf(old) })
		if i < 0 {
			ts.Fatalf("no line of stdout has all the fields of %s", old.text)
		}
		printed = slices.Delete(printed, i, i+1)
	}
	if len(printed) > 0 {
		ts.Fatalf("%s has nothing like %s", args[0], printed[0].text)
	}
}

func jsonLines(ts *testscript.TestScript, file string) (lines []jsonLine) {
	for text := range strings.Lines(ts.ReadFile(file)) {
		line := jsonLine{text: text}
		ts.Check(json.Unmarshal([]byte(text), &line.fields))
		lines = append(lines, line)
	}
	return lines
}

func (l jsonLine) hasFieldsOf(other jsonLine) bool {
	for name, value := range other.fields {
		if !slices.Equal(l.fields[name], value) {
			return false
		}
	}
	return true
}
