package mapping

import (
	"strings"
	"testing"
)

func TestCompareMappings(t *testing.T) {
	fields := func(members string) string { return `{"properties":{` + members + `}}` }
	for name, test := range map[string]struct{ source, target, update, conflicts string }{
		"an object's type may be left out": {
			source: fields(`"o":{"type":"object","properties":{"x":{"type":"ip"}}}`), target: fields(`"o":{"properties":{"x":{"type":"ip"}}}`),
		},
		"a default may be spelled out": {source: `{"dynamic":true}`, target: `{}`},
		"a missing field": {
			source: fields(`"a":{"type":"long"},"b":{"type":"ip"}`), target: fields(`"a":{"type":"long"}`), update: fields(`"b":{"type":"ip"}`),
		},
		"a nested field stays nested": {
			source: fields(`"n":{"type":"nested","properties":{"x":{"type":"ip"}}}`), target: fields(`"n":{"type":"nested"}`),
			update: fields(`"n":{"properties":{"x":{"type":"ip"}},"type":"nested"}`),
		},
		"a field keeps its parameters beside a new multi-field": {
			source: fields(`"t":{"type":"text","analyzer":"simple","fields":{"k":{"type":"keyword"}}}`), target: fields(`"t":{"type":"text","analyzer":"simple"}`),
			update: fields(`"t":{"analyzer":"simple","fields":{"k":{"type":"keyword"}},"type":"text"}`),
		},
		"a conflict beside a missing field": {
			source: fields(`"a":{"type":"double"},"b":{"type":"ip"}`), target: fields(`"a":{"type":"long"}`),
			update: fields(`"b":{"type":"ip"}`), conflicts: "field a: long -> double",
		},
		"only the target is strict": {source: `{}`, target: `{"dynamic":"strict"}`, update: `{"dynamic":"true"}`},
	} {
		t.Run(name, func(t *testing.T) {
			d := CompareMappings(translate(t, os2, os2, `{}`, test.source), translate(t, os2, os2, `{}`, test.target))
			var update string
			for _, body := range d.Updates {
				update += body.String()
			}
			if conflicts := strings.Join(d.Conflicts, "; "); update != test.update || conflicts != test.conflicts {
				t.Errorf("got the update %s and the conflicts %q, want %s and %q", update, conflicts, test.update, test.conflicts)
			}
		})
	}
}

func TestCompareSettingsPassesOverSizesAndActingSettings(t *testing.T) {
	source := translate(t, os2, os2, `{"index":{"number_of_shards":"3","default_pipeline":"p","max_result_window":"50","uuid":"a"}}`, `{}`)
	target := translate(t, os2, os2, `{"index":{"number_of_shards":"1","refresh_interval":"-1","uuid":"b"}}`, `{}`)
	d := CompareSettings(source, target, false)
	if want := `{"max_result_window":"50","refresh_interval":null}`; d.Wanted.String() != want || d.OthersDiffer {
		t.Errorf("got %s, and others differ: %v; want only %s", d.Wanted, d.OthersDiffer, want)
	}
}
