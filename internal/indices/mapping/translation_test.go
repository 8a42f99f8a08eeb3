package mapping

import (
	"fmt"
	"strings"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

func translate(t *testing.T, from, to, settings, mappings string) *Translation {
	t.Helper()
	p, err := Translate(wire.Index{Server: from, Definition: wire.Definition{Settings: []byte(settings), Mappings: []byte(mappings)}}, dialect(t, to))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const (
	es5, es6, es7, es8 = "elasticsearch 5.6.16", "elasticsearch 6.8.23", "elasticsearch 7.17.0", "elasticsearch 8.17.0"
	os2                = "opensearch 2.19.1"
	oneField           = `{"properties":{"boost":{"null_value":9007199254740993,"type":"long"}}}`
)

func TestMappings(t *testing.T) {
	for _, test := range []struct {
		from, to, mappings, want string
		losses                   int
	}{
		{es8, es5, oneField, `{"doc":` + oneField + `}`, 0},
		{os2, es6, oneField, `{"_doc":` + oneField + `}`, 0},
		{es6, es5, `{"_doc":{}}`, `{"doc":{}}`, 0},
		{es5, es6, `{"log":` + oneField + `}`, `{"log":` + oneField + `}`, 0},
		{es6, es8, `{"properties":` + oneField + `}`, oneField, 0},
		{es5, es8, `{}`, `{}`, 0},
		{es5, es7, `{"_default_":` + oneField + `}`, oneField, 0},
		{es5, es5, `{"a":{},"b":{"_parent":{"type":"a"}}}`, `{"a":{},"b":{"_parent":{"type":"a"}}}`, 0},
		{es5, es6, `{"_default_":{},"a":{},"b":{"_parent":{"type":"a"},"_routing":{"required":true}}}`, `{"_default_":{},"_doc":{}}`, 2},
		{es5, es7, `{"a":{"_source":{"excludes":["x"]}},"b":{}}`, `{}`, 2},
		{es5, es7, `{"a":{"properties":{"o":{"properties":{"x":{}}}}},"b":{"properties":{"o":{"properties":{"y":{}}}}}}`, `{"properties":{"o":{"properties":{"x":{},"y":{}}}}}`, 1},
		{es5, es7, `{"a":{"_all":{"enabled":false}}}`, `{}`, 0},
		{es7, es8, `{"properties":{"t":{"boost":2,"type":"text"}}}`, `{"properties":{"t":{"type":"text"}}}`, 1},
		{os2, es8, `{"dynamic":"strict_allow_templates","properties":{"f":{"type":"flat_object"}}}`, `{"dynamic":"strict","properties":{"f":{"type":"flattened"}}}`, 2},
		{es5, os2, `{"a":{"dynamic_templates":[{"s":{"mapping":{"index":"not_analyzed","type":"string"}}}]}}`, `{"dynamic_templates":[{"s":{"mapping":{"type":"keyword"}}}]}`, 0},
		{es6, es7, `{"a":{"dynamic_date_formats":["YYYY'Y'Z||epoch_millis"]}}`, `{"dynamic_date_formats":["yyyy'Y'XX||epoch_millis"]}`, 1},
		{es7, es8, `{"dynamic_date_formats":["YYYY-ww||strictDateOptionalTime"]}`, `{"dynamic_date_formats":["YYYY-ww||strict_date_optional_time"]}`, 0},
	} {
		p := translate(t, test.from, test.to, "", test.mappings)
		if got := p.Body(); got != `{"settings":{},"mappings":`+test.want+"}" || len(p.losses) != test.losses {
			t.Errorf("%+v:\ngot %s with the losses %q", test, got, p.losses)
		}
	}
}

func TestSettings(t *testing.T) {
	const settings = `{"index":{"uuid":"u","version":{"created":"1"},"knn":"true","codec":"zstd","sort.field":["a"],"blocks":{"write":"true"}},"max_terms_count":9}`
	for to, want := range map[string]string{
		os2: `{"codec":"zstd","knn":"true","max_terms_count":9,"sort.field":["a"]} 1`,
		es8: `{"max_terms_count":9,"sort.field":["a"]} 3`,
	} {
		if p := translate(t, os2, to, settings, ""); fmt.Sprint(p.settings, len(p.losses)) != want {
			t.Errorf("%s: got %s with the losses %q", to, p.settings, p.losses)
		}
	}
}

func TestDropRefused(t *testing.T) {
	const mappings = `{"a":{"_size":{},"properties":{"w":{"ignore_above":9,"meta":{},"type":"wildcard"}}}}`
	for refusal, gone := range map[string]string{
		"unknown setting [index.max_terms_count] please check that any required plugins are installed": "max_terms_count",
		"Root mapping definition has unsupported parameters:  [_size : {}]":                            "_size",
		"Mapping definition for [w] has unsupported parameters:  [meta : {}] [x : 1]":                  "meta",
		"unknown parameter [meta] on mapper [w] of type [wildcard]":                                    "meta",
		"No handler for type [wildcard] declared on field [w]":                                         "wildcard",
		"The mapper type [wildcard] declared on field [w] does not exist.":                             "wildcard",
	} {
		p := translate(t, es6, es6, `{"max_terms_count":9}`, mappings)
		if !p.DropRefused(refusal) || strings.Contains(p.Body(), gone) || !strings.Contains(p.Body(), "ignore_above") || !strings.Contains(strings.Join(p.losses, " "), gone) {
			t.Errorf("%s: got %s with the losses %q", refusal, p.Body(), p.losses)
		}
		if p.DropRefused(refusal) {
			t.Errorf("%s: the same refusal would be tried for ever", refusal)
		}
	}
}

func TestDropRefusedKeepsFieldsUnderAType(t *testing.T) {
	if translate(t, "", es8, "", `{"log":`+oneField+`}`).DropRefused("Root mapping definition has unsupported parameters:  [log : {}]") {
		t.Error("the index would be made without its fields")
	}
}

func dialect(t *testing.T, text string) indices.Dialect {
	t.Helper()
	d, err := indices.ParseDialect(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}
