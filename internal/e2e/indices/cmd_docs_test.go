package indices

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
)

// A docSummary is a record of esdump, read without the product's own reader.
type docSummary struct {
	Kind       string  `json:"kind"`
	Op         string  `json:"op"`
	Index      string  `json:"index"`
	ID         string  `json:"id"`
	Routing    string  `json:"routing"`
	OldRouting *string `json:"old_routing"`
}

func (d docSummary) String() string {
	if d.Kind != "doc" {
		return strings.TrimSpace(d.Kind + " " + d.Index)
	}
	text := d.Op + " " + d.Index + " " + d.ID
	if d.Routing != "" {
		text += " routing=" + d.Routing
	}
	if d.OldRouting != nil {
		text += " old_routing=" + *d.OldRouting
	}
	return text
}

func cmdDocs(ts *testscript.TestScript, want []string) {
	prefix := indicesOf(ts).prefix
	shorten := strings.NewReplacer(prefix+"-", "", prefix, "")
	var got []string
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if line == "\n" {
			continue
		}
		var d docSummary
		ts.Check(json.Unmarshal([]byte(line), &d))
		d.Index = shorten.Replace(d.Index)
		got = append(got, d.String())
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		ts.Fatalf("records differ\n got: %.2000s\nwant: %s", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

// indexPair reads INDEX[=TARGET-INDEX].
func indexPair(ts *testscript.TestScript, arg string) (source, target string) {
	source, target, renamed := strings.Cut(arg, "=")
	if !renamed {
		target = source
	}
	s := indicesOf(ts)
	return s.fullName(source), s.fullName(target)
}

func cmdRepairIndices(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: repair INDEX[=TARGET-INDEX] [ESDUMP-FLAG...]")
	}
	source, target := indexPair(ts, args[0])
	flags := slices.Concat([]string{"--pair", source + "=" + target}, args[1:])
	scenario.Repair(ts, `esdump "$SOURCE" "$TARGET" "$@"`, `apply es --create --delete "$TARGET"`, flags)
	cmdDocs(ts, nil)
}

func cmdEqualIndices(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: equal INDEX[=TARGET-INDEX]...")
	}
	for _, arg := range args {
		difference, err := indicesOf(ts).firstDifference(indexPair(ts, arg))
		ts.Check(err)
		if difference == "" && neg {
			ts.Fatalf("%s is the same on both sides", arg)
		} else if difference != "" && !neg {
			ts.Fatalf("%s: %s", arg, difference)
		}
	}
}
