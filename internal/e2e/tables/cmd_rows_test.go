package tables

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
)

// A rowSummary is a record of tblhash, read without the product's own reader.
type rowSummary struct {
	Kind   string      `json:"kind"`
	Op     string      `json:"op"`
	Table  string      `json:"table"`
	Key    keyWords    `json:"key"`
	OldKey keyWords    `json:"old_key"`
	Row    keyWords    `json:"row"`
	Copies json.Number `json:"copies"`
}

func (r rowSummary) String() string {
	switch {
	case r.Kind != "row":
		return strings.TrimSpace(r.Kind + " " + r.Table)
	case r.Copies != "":
		return r.Op + " " + r.Table + " " + string(r.Row) + " copies=" + r.Copies.String()
	case r.OldKey != "":
		return r.Op + " " + r.Table + " " + string(r.Key) + " was " + string(r.OldKey)
	}
	return r.Op + " " + r.Table + " " + string(r.Key)
}

// keyWords is a key as `a=1 b="x"`: its columns in order, with their JSON as written.
type keyWords string

func (k *keyWords) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	var words []string
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		words = append(words, name.(string)+"="+string(value))
	}
	*k = keyWords(strings.Join(words, " "))
	return nil
}

func cmdRows(ts *testscript.TestScript, want []string) {
	var got []string
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if line == "\n" {
			continue
		}
		var r rowSummary
		ts.Check(json.Unmarshal([]byte(line), &r))
		r.Table = strings.TrimPrefix(r.Table, tablesOf(ts).database+".")
		got = append(got, r.String())
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		ts.Fatalf("records differ\n got: %.2000s\nwant: %s", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

func cmdRepair(ts *testscript.TestScript, args []string) {
	scenario.Repair(ts, `tblhash "$SOURCE" "$TARGET" "$@"`, `apply mysql --delete "$TARGET"`, args)
	cmdRows(ts, nil)
}

func cmdEqual(ts *testscript.TestScript, neg bool, args []string) {
	var except []string
	if len(args) > 2 && args[0] == "-except" {
		except, args = strings.Split(args[1], ","), args[2:]
	}
	if len(args) == 0 {
		ts.Fatalf("usage: equal [-except COLUMN,...] TABLE[=TARGET-TABLE]...")
	}
	tables := tablesOf(ts)
	pair := serverPair{tables.sides["source"].server, tables.sides["target"].server}
	for _, arg := range args {
		source, target, renamed := strings.Cut(arg, "=")
		if !renamed {
			target = source
		}
		difference, err := pair.firstDifference(tables.database, source, target, except)
		ts.Check(err)
		if difference == "" && neg {
			ts.Fatalf("%s is the same on both sides", arg)
		} else if difference != "" && !neg {
			ts.Fatalf("%s: %s", arg, difference)
		}
	}
}
