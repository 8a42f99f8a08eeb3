package rsync

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

func TestParseItem(t *testing.T) {
	why := func(reasons ...wire.Reason) []wire.Reason { return reasons }
	for line, want := range map[string]Item{
		`>f+++++++++|12|a|b -> c => d|//`:         {Path: "a|b -> c => d", Type: wire.Regular, Size: 12, New: true},
		`<f.stp.....|1|\#012\#134#012\#377\#9|//`: {Path: "\n\\#012\xff\\#9", Type: wire.Regular, Size: 1, Why: why(wire.WhySize, wire.WhyMtime, wire.WhyMode)},
		`>fc........|1|a`:                         {Path: "a", Type: wire.Regular, Size: 1, Why: why(wire.WhyChecksum)},
		`>f.........|1|a`:                         {Path: "a", Type: wire.Regular, Size: 1, Why: why(wire.WhyChecksum)},
		`.d         |4096|./|//`:                  {Path: ".", Type: wire.Dir},
		`cLc........|3|l|//  | -> |//`:            {Path: "l", Type: wire.Symlink, Why: why(wire.WhyTarget)},
		`hf         |0|b|//00| => a`:              {Path: "b", Type: wire.Regular, Linked: true, Leader: "a", Why: why(wire.WhyLinks)},
		`*deleting  |0|d/|//`:                     {Event: Deleted, Path: "d", Type: wire.Dir},
		`cannot delete non-empty directory: d`:    {Event: NotEmpty, Path: "d", Type: wire.Dir},
		`skipping non-regular file "n"`:           {Event: Unsupported, Path: "n"},
	} {
		if got, ok := ParseItem(line); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
	for _, line := range []string{"", "created directory *deleting  |0|x", "sending incremental file list", ">f+++++++++|-1|a"} {
		if got, ok := ParseItem(line); ok {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

var looksEscaped = regexp.MustCompile(`^\\#[0-9]{3}`)

// escape spells a name as rsync does.
func escape(name string) string {
	var out strings.Builder
	for i := range len(name) {
		if name[i] < ' ' || looksEscaped.MatchString(name[i:]) {
			fmt.Fprintf(&out, `\#%03o`, name[i])
		} else {
			out.WriteByte(name[i])
		}
	}
	return out.String()
}

func FuzzParseItem(f *testing.F) {
	for _, seed := range []string{"a", "a|/b", `\#012`, "\n => x", ">f.st......|12|a|//00| => b", "*deleting  |0|a/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if item, ok := ParseItem(text); ok && (item.Path == "" || item.Size < 0) {
			t.Fatalf("%q reads as %+v", text, item)
		}
		if strings.Contains("/"+text+"/", "//") {
			return // no path
		}
		item, ok := ParseItem("hf+++++++++|5|" + escape(text) + "|//00| => " + escape(text))
		if !ok || item.Path != text || item.Leader != text {
			t.Fatalf("the name %q reads as %+v", text, item)
		}
	})
}
