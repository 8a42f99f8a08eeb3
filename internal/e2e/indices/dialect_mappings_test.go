package indices

import (
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// carry copies an index of one document, and returns what apply said.
func (m *migration) carry(t *testing.T, settings, mapping, source string) string {
	t.Helper()
	m.source.create(t, m.index, `"number_of_shards":1`+settings, "event", mapping)
	loadDocs(t, m.source.Server, m.index, m.source.typeOr("event"), []docs.Doc{{ID: "1", Source: source}})
	said := m.expectSaid(t, restoring, 0).Stderr
	m.expectEqual(t)
	return said
}

// expectKeptOrNamed wants a part either unchanged in the target and not mentioned, or else named.
func (m *migration) expectKeptOrNamed(t *testing.T, said string, kept bool, name, path, value string) {
	t.Helper()
	if kept {
		m.target.expectDefinition(t, m.index, path, value)
	}
	if strings.Contains(said, name) == kept {
		t.Errorf("%s must be named if, and only if, it is lost (kept: %t):\n%s", name, kept, said)
	}
}

func TestDialectOldMappings(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, oneOfEach, func(t *testing.T, m *migration) {
		said := m.carry(t, `,"mapper.dynamic":true,"max_result_window":5000`, `{"_all":{"enabled":true},"_meta":{"by":"me"},"properties":{
			"secret":{"type":"keyword","include_in_all":false},
			"in":{"properties":{"title":{"type":"text","boost":2,"fields":{"raw":{"type":"keyword","ignore_above":9}}}}}}}`, `{"secret":"a"}`)
		const title = "mappings/properties/in/properties/title/"
		m.expectKeptOrNamed(t, said, !m.target.since("6"), " _all", "mappings/_all", `{"enabled":true}`)
		m.expectKeptOrNamed(t, said, !m.target.since("6"), "include_in_all of field secret", "mappings/properties/secret/include_in_all", "false")
		m.expectKeptOrNamed(t, said, !m.target.since("8"), "boost of field in.title", title+"boost", "2")
		m.target.expectDefinition(t, m.index, "mappings/_meta", `{"by":"me"}`, title+"fields/raw", `{"type":"keyword","ignore_above":9}`,
			"settings/index/max_result_window", `"5000"`)
	})
}

// No build at hand has X-Pack's field types or life cycles, so the definition is given as a record.
func TestDialectNewMappings(t *testing.T) {
	t.Parallel()
	forEachMigration(t, []opensearch.Version{opensearch.ES8}, oneOfEach, func(t *testing.T, m *migration) {
		said := m.expectSaid(t, creating("elasticsearch 8.19.4", `{"settings":{"index":{"number_of_shards":"1","lifecycle":{"name":"monthly"},`+
			`"mapping":{"nested_objects":{"limit":"50"}}}},"mappings":{"runtime":{"day":{"type":"keyword"}},"properties":{`+
			`"labels":{"type":"flattened"},"path":{"type":"wildcard"},"at":{"type":"date_nanos"},"v":{"type":"dense_vector","dims":2},`+
			`"host":{"type":"keyword","meta":{"unit":"none"}}}}}`), 0, "index.lifecycle.name").Stderr
		m.target.expectDefinition(t, m.index, "mappings/properties/host/type", `"keyword"`, "settings/index/lifecycle", "")
		seven, openSearch := m.target.since("7"), m.target.Release().IsOpenSearch()
		m.expectKeptOrNamed(t, said, seven && !openSearch, "runtime", "mappings/runtime/day/type", `"keyword"`)
		m.expectKeptOrNamed(t, said, seven && !openSearch, "field labels", "mappings/properties/labels/type", `"flattened"`)
		m.expectKeptOrNamed(t, said, openSearch, "field path", "mappings/properties/path/type", `"wildcard"`)
		m.expectKeptOrNamed(t, said, m.target.since("8"), "field v ", "mappings/properties/v/dims", "2")
		m.expectKeptOrNamed(t, said, seven, "field at", "mappings/properties/at/type", `"date_nanos"`)
		m.expectKeptOrNamed(t, said, seven, "meta of field host", "mappings/properties/host/meta/unit", `"none"`)
		m.expectKeptOrNamed(t, said, seven, "nested_objects", "settings/index/mapping/nested_objects/limit", `"50"`)
	})
}

// creating returns a line that makes $IX from a definition, as that server would have given it.
func creating(server, definition string) string {
	return `printf '{"kind":"index","op":"create","index":"%s","server":"` + server + `","definition":` + definition + `}\n' "$IX" | apply es --create "$TARGET"`
}

// Elasticsearch 5 shows the strings of an index that was made by 2.
func TestDialectStringFields(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, oneOfEach, func(t *testing.T, m *migration) {
		m.Run(t, creating("elasticsearch 5.6.16",
			`{"settings":{"index":{"number_of_shards":"1","version":{"created":"2040699","upgraded":"5061699"}}},"mappings":{"_default_":{},`+
				`"event":{"properties":{"words":{"type":"string"},"tag":{"type":"string","index":"not_analyzed"}}}}}`))
		answer := string(sendTo(t, m.target.Server, http.MethodGet, m.index, ""))
		if !strings.Contains(answer, `"properties":{"tag":{"type":"keyword"},"words":{"type":"text"}}`) {
			t.Errorf("the target has %s", answer)
		}
	})
}
