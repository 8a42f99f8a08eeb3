package indices

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/lab/docs"
	"syncpipe/internal/lab/opensearch"
)

// downgrades are the ways back that migrations lacks.
var downgrades = []direction{
	between(opensearch.ES8, opensearch.ES6), between(opensearch.ES7, opensearch.ES60),
	between(opensearch.ES6, opensearch.ES5), between(opensearch.V3, opensearch.ES9),
}

func TestDialectPairings(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, m *migration) {
		const mapping = `{"properties":{` + docs.Properties + `,"title":{"type":"text","analyzer":"plain"}}}`
		const analysis = `"analysis":{"analyzer":{"plain":{"type":"custom","tokenizer":"standard","filter":["lowercase"]}}}`
		p := docs.Random(rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))), 72, 0)
		m.source.create(t, m.index, `"number_of_shards":3,`+analysis, "event", mapping)
		loadDocs(t, m.source.Server, m.index, m.source.typeOr("event"), p.Source)

		if got := m.expectSaid(t, restoring, 0); strings.Contains(got.Stderr, "left out") {
			t.Errorf("every version can take the whole definition, but: %s", got.Stderr)
		}
		expectStored(t, m.target.Server, m.index, p.Source)
		m.target.expectDefinition(t, m.index, "mappings", mapping,
			"settings/index/number_of_shards", `"3"`, "settings/index/analysis/analyzer/plain/filter", `["lowercase"]`)

		// This copy has other shards and another type.
		stale := m.index + "-stale"
		m.target.create(t, stale, `"number_of_shards":2,`+analysis, "entry", mapping)
		loadDocs(t, m.target.Server, stale, m.target.typeOr("entry"), p.Target)
		const finder = `esdump "$SOURCE/$IX" "$TARGET/$IX-stale" `
		expectPlantedDocs(t, "a query", m.Run(t, finder+onlyWarnings), stale, atLevel(p.Differences, "warn"))
		records := m.Run(t, finder+`--slices 4 --scroll-size 7 | tee records`)
		expectPlantedDocs(t, "esdump", records, stale, p.Differences)
		m.Run(t, `batch -n 10 < records | apply es --delete "$TARGET"`)
		expectEqualIndices(t, m.Workspace, m.clusters(), m.index, stale, "")
	}
	for _, d := range slices.Concat(migrations, downgrades) {
		runMigration(t, d, test)
	}
}

// An index may have no mapping, and so no type, until its first document.
func TestDialectBareIndices(t *testing.T) {
	t.Parallel()
	forEachMigration(t, []opensearch.Version{opensearch.ES5, opensearch.ES8}, []opensearch.Version{opensearch.ES60, opensearch.ES6, opensearch.ES7}, func(t *testing.T, m *migration) {
		sendTo(t, m.source.Server, "PUT", m.index, "")
		const everything = `esdump --index-pattern "^$IX" --compress "$SOURCE" "$TARGET" | batch -n 1000 | apply es --compress --create "$TARGET"`
		m.Run(t, everything)
		expectStored(t, m.target.Server, m.index, nil)

		all := []docs.Doc{{ID: "1", Source: `{"n":1}`}, {ID: "2", Routing: "r", Source: `{"n":2}`}, {ID: "3", Source: `{"n":3}`}}
		loadDocs(t, m.source.Server, m.index, m.source.typeOr("event"), all)
		m.Run(t, `esdump --ids 1,2 "$SOURCE/$IX" "$TARGET" | apply es "$TARGET"`)
		expectStored(t, m.target.Server, m.index, all[:2])
		m.Run(t, everything)
		m.expectEqual(t)
	})
}

// Elasticsearch 9.2 leaves vectors out of _source unless they are asked for.
func TestDialectVectors(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, m *migration) {
		m.source.create(t, m.index, `"number_of_shards":2`, "", `{"properties":{"in":{"properties":{"v":{"type":"dense_vector","dims":2}}}}}`)
		old, other := docs.Doc{ID: "1", Source: `{"in":{"v":[0.5,1.5]}}`}, docs.Doc{ID: "2", Source: `{"in":{"v":[3.5,4.5]}}`}
		loadDocs(t, m.source.Server, m.index, "", []docs.Doc{old, other})
		const dump, finder = `esdump "$TARGET/$IX"`, `esdump "$SOURCE/$IX" "$TARGET"`
		m.Run(t, restoring)
		expectPlantedDocs(t, dump, m.Run(t, dump), m.index, []docs.Difference{{From: &old}, {From: &other}})

		changed := docs.Doc{ID: "1", Source: `{"in":{"v":[0.5,2.5]}}`}
		loadDocs(t, m.source.Server, m.index, "", []docs.Doc{changed})
		expectPlantedDocs(t, finder, m.Run(t, finder), m.index, []docs.Difference{{From: &changed, To: &old}})
		m.expectSaid(t, finder, 0, "may give its vectors back with other digits")
		m.Run(t, repairing)
		expectPlantedDocs(t, dump, m.Run(t, dump), m.index, []docs.Difference{{From: &changed}, {From: &other}})
		m.ExpectSilence(t, finder)
	}
	runMigration(t, between(opensearch.ES8, opensearch.ES9), test)
	runMigration(t, between(opensearch.ES9, opensearch.ES8), test)
}
