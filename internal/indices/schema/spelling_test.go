package schema

import (
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

func parse(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.ParseObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func TestServersNotesAreNoPartOfADefinition(t *testing.T) {
	for objectType, test := range map[Type]struct{ given, want string }{
		Pipeline:      {`{"processors":[],"created_date_millis":1}`, `{"processors":[]}`},
		Script:        {`{"code":"1","options":{"content_type":"application/json; charset=UTF-8"}}`, `{"source":"1"}`},
		IndexTemplate: {`{"composed_of":[],"data_stream":{"timestamp_field":{"name":"@timestamp"},"hidden":true}}`, `{"data_stream":{"hidden":true}}`},
		ISMPolicy:     {`{"policy_id":"p","ism_template":[{"priority":1,"last_updated_time":5}]}`, `{"ism_template":[{"priority":1}]}`},
	} {
		definition := parse(t, test.given)
		removeServersNotes(objectType, definition)
		if definition.String() != test.want {
			t.Errorf("%s: got %s, want %s", objectType, definition, test.want)
		}
	}
}

func TestTemplateLosesTheOtherVendorsPolicy(t *testing.T) {
	template := parse(t, `{"template":"logs-*","settings":{"index":{"lifecycle":{"name":"keep"},"default_pipeline":"p"}}}`)
	got, losses, err := Translate(LegacyTemplate, template, indices.Dialect{Major: 7}, indices.Dialect{OpenSearch: true, Major: 2})
	want := `{"index_patterns":["logs-*"],"settings":{"index.default_pipeline":"p"}}`
	if err != nil || got.String() != want || len(losses) != 1 {
		t.Errorf("got %s, %q, %v; want %s and one loss", got, losses, err, want)
	}
}

func TestManaged(t *testing.T) {
	for definition, want := range map[string]bool{
		`{"index_patterns":["logs-*"]}`:                          false,
		`{"index_patterns":[".kibana*","logs-*"]}`:               false,
		`{"index_patterns":[".kibana*"]}`:                        true,
		`{"index_patterns":["logs-*"],"_meta":{"managed":true}}`: true,
	} {
		if got := Managed(IndexTemplate, "logs", parse(t, definition)); got != want {
			t.Errorf("%s: got %v", definition, got)
		}
	}
}

func TestCheckNameRefusesWhatStandsForSeveral(t *testing.T) {
	for name, refused := range map[string]bool{"": true, "..": true, "_all": true, "a*": true, "a,b": true, "logs@custom": false, "a/b": false} {
		if err := CheckName(name); (err != nil) != refused {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
