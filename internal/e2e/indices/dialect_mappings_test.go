package indices

import (
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/elastic"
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
	forEachMigration(t, onlyFive, everyVersion, func(t *testing.T, m *migration) {
		said := m.carry(t, `,"mapper.dynamic":true,"max_result_window":5000`, `{"_all":{"enabled":true},"_meta":{"by":"me"},"properties":{
			"secret":{"type":"keyword","include_in_all":false},
			"in":{"properties":{"title":{"type":"text","boost":2,"fields":{"raw":{"type":"keyword","ignore_above":9}}}}}}}`, `{"secret":"a"}`)
		const title = "mappings/properties/in/properties/title/"
		m.expectKeptOrNamed(t, said, !m.target.since("6"), " _all", "mappings/_all", `{"enabled":true}`)
		m.expectKeptOrNamed(t, said, !m.target.since("6"), "include_in_all of field secret", "mappings/properties/secret/include_in_all", "false")
		if m.target.version != realCluster { // which may be any
			m.expectKeptOrNamed(t, said, !m.target.since("8"), "boost of field in.title", title+"boost", "2")
		}
		m.target.expectDefinition(t, m.index, "mappings/_meta", `{"by":"me"}`, title+"fields/raw", `{"type":"keyword","ignore_above":9}`,
			"settings/index/max_result_window", `"5000"`)
	})
}

func TestDialectNewMappings(t *testing.T) {
	t.Parallel()
	forEachMigration(t, []elastic.Version{elastic.V8}, everyVersion, func(t *testing.T, m *migration) {
		said := m.carry(t, `,"lifecycle.name":"monthly","mapping.nested_objects.limit":50`, `{"runtime":{"day":{"type":"keyword"}},"properties":{
			"labels":{"type":"flattened"},
			"path":{"type":"wildcard"},
			"at":{"type":"date_nanos"},
			"v":{"type":"dense_vector","dims":2},
			"host":{"type":"keyword","meta":{"unit":"none"}}}}`, `{"labels":{"a":"b"},"path":"/x","host":"h"}`)
		if !strings.Contains(said, "index.lifecycle.name") {
			t.Errorf("the life cycle is not named: %s", said)
		}
		m.target.expectDefinition(t, m.index, "mappings/properties/host/type", `"keyword"`, "settings/index/lifecycle", "")
		if m.target.version == realCluster { // which may be any
			return
		}
		seven := m.target.since("7")
		xPack := seven && m.target.version != elastic.OpenSearch1
		m.expectKeptOrNamed(t, said, xPack, "runtime", "mappings/runtime/day/type", `"keyword"`)
		m.expectKeptOrNamed(t, said, xPack, "field labels", "mappings/properties/labels/type", `"flattened"`)
		m.expectKeptOrNamed(t, said, xPack, "field path", "mappings/properties/path/type", `"wildcard"`)
		m.expectKeptOrNamed(t, said, xPack, "field v ", "mappings/properties/v/dims", "2")
		m.expectKeptOrNamed(t, said, seven, "field at", "mappings/properties/at/type", `"date_nanos"`)
		m.expectKeptOrNamed(t, said, seven, "meta of field host", "mappings/properties/host/meta/unit", `"none"`)
		m.expectKeptOrNamed(t, said, seven, "nested_objects", "settings/index/mapping/nested_objects/limit", `"50"`)
	})
}

// Elasticsearch 5 shows the strings of an index that was made by 2.
func TestDialectStringFields(t *testing.T) {
	t.Parallel()
	forEachMigration(t, onlyFive, everyVersion, func(t *testing.T, m *migration) {
		m.Run(t, `printf '{"kind":"index","op":"create","index":"%s","server":"elasticsearch 5.6.16","definition":%s}\n' "$IX" "$1" | apply es --create "$TARGET"`,
			`{"settings":{"index":{"number_of_shards":"1","version":{"created":"2040699","upgraded":"5061699"}}},"mappings":{"_default_":{},`+
				`"event":{"properties":{"words":{"type":"string"},"tag":{"type":"string","index":"not_analyzed"}}}}}`)
		answer := string(sendTo(t, m.target.Server, http.MethodGet, m.index, ""))
		if !strings.Contains(answer, `"properties":{"tag":{"type":"keyword"},"words":{"type":"text"}}`) {
			t.Errorf("the target has %s", answer)
		}
	})
}
