//go:build linux

package indices

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/opensearch"
)

// The suite may restart the node, so it runs before the parallel tests that share it.
func TestLiveFaults(t *testing.T) {
	open := func(t *testing.T, _ *faults.Site) faults.LiveStore {
		return openBusyIndices(t, sharedNode(t, opensearch.V2))
	}
	faults.RunLive(t, faults.LiveKind{Number: 2, Open: open, SlowStart: true, HasState: true})
}

// busyPrefixes start the names of each side's indices that are in use.
var busyPrefixes = [2]string{"busy-from-", "busy-to-"}

// busyIndices are an indexStore with more indices and a data stream, which are in use.
type busyIndices struct {
	*indexStore
	// hasLate says that the source has the index that comes and goes.
	hasLate bool
	// events are documents of each side's stream, as paths in their backing indices.
	events    [2][]string
	lastEvent int
	rollovers [2]int
}

func openBusyIndices(t *testing.T, node *opensearch.Server) *busyIndices {
	b := &busyIndices{indexStore: openIndices(t, node)}
	t.Cleanup(func() { harness.Must(t, node.Remove(context.Background(), "busy-")) })
	// With templates, an index is the same whether apply makes it or a write does.
	const template = `"template":{"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":"1h"},
		"mappings":{"dynamic":false,"properties":{"parts":{"type":"nested"}}}}`
	harness.Must(t, b.send(http.MethodPut, "_index_template/busy-indices", fmt.Sprintf(`{"index_patterns":["busy-*"],`+template+`}`, 2)))
	harness.Must(t, b.send(http.MethodPut, "_index_template/busy-streams",
		fmt.Sprintf(`{"index_patterns":["busy-*-events"],"priority":1,"data_stream":{},`+template+`}`, 1)))
	for _, path := range []string{"busy-from-plain", "busy-from-routed", "_data_stream/busy-from-events"} {
		harness.Must(t, b.send(http.MethodPut, path, ""))
	}
	return b
}

// send takes it as no failure that something is missing: a repair may be under way.
func (b *busyIndices) send(method, path, body string) error {
	_, err := b.node.Do(context.Background(), method, path, body)
	if err != nil && strings.Contains(err.Error(), ": 404 ") {
		return nil
	}
	return err
}

func (*busyIndices) Commands(_ int, via faults.Route) (finder, apply []string) {
	return []string{
		"esdump", "http://" + via.FinderSource, "http://" + via.FinderTarget, "--schema",
		"--pair", indexNames[faults.Source] + "=" + indexNames[faults.Target],
		"--pair", busyPrefixes[faults.Source] + "*=" + busyPrefixes[faults.Target] + "*",
	}, []string{"apply", "es", "--schema", "http://" + via.ApplyTarget}
}

func (b *busyIndices) Difference() (string, error) {
	pairs := [][2]string{indexNames}
	for _, name := range []string{"plain", "routed", "events", "late"} {
		if name != "late" || b.hasLate {
			pairs = append(pairs, [2]string{busyPrefixes[faults.Source] + name, busyPrefixes[faults.Target] + name})
		}
	}
	for _, pair := range pairs {
		if difference, err := (clusterPair{b.node, b.node}).firstDifference(pair[0], pair[1]); err != nil || difference != "" {
			return pair[0] + ": " + difference, err
		}
	}
	return "", nil
}

// Change never refreshes, which the finder must do for itself.
func (b *busyIndices) Change(s faults.Side, random *rand.Rand, allowed faults.Allowed) (string, error) {
	if allowed.Upheavals && random.IntN(30) == 0 {
		return b.upheaval(s, random)
	}
	if random.IntN(4) == 0 {
		return b.changeStream(s, random)
	}
	var lines strings.Builder
	for range faults.Draw(random, 1, 1, 2, 5) {
		lines.WriteString(b.drawActions(s, random))
	}
	err := b.node.Bulk(context.Background(), lines.String())
	if err != nil && strings.Contains(err.Error(), "index_not_found_exception") && s == faults.Target {
		err = nil
	}
	return strings.ReplaceAll(lines.String(), "\n", " "), err
}

// drawActions draws from so few ids that most are taken, and are used again once they are free.
func (b *busyIndices) drawActions(s faults.Side, random *rand.Rand) string {
	name, id := faults.Draw(random, "plain", "routed", "late"), faults.Draw(random, "d", "é/")+fmt.Sprint(random.IntN(15))
	if name == "late" && !b.hasLate {
		name = "plain"
	}
	action := func(verb, routing string) string {
		if name != "routed" {
			routing = ""
		}
		return fmt.Sprintf(`{%q:{"_index":%q,"_id":%q%s}}`+"\n", verb, busyPrefixes[s]+name, id, routing)
	}
	routings := []string{"", `,"routing":"a"`, `,"routing":"b"`, `,"routing":"c"`}
	var remove string
	for _, routing := range routings {
		if remove += action("delete", routing); name != "routed" {
			break
		}
	}
	put := action("index", faults.Draw(random, routings...)) +
		fmt.Sprintf(`{"note":%d,"parts":[%s]}`+"\n", random.IntN(1e6), faults.Draw(random, ``, `{"n":1}`, `{"n":1},{"n":2}`))
	if name == "routed" { // or the id would be in two shards
		return faults.Draw(random, remove, remove+put, remove+put)
	}
	return faults.Draw(random, remove, remove+put, put, put, put+put, put+remove)
}

func (b *busyIndices) changeStream(s faults.Side, random *rand.Rand) (string, error) {
	if events := b.events[s]; len(events) > 0 && random.IntN(3) == 0 {
		at := random.IntN(len(events))
		path := events[at]
		b.events[s] = slices.Delete(events, at, at+1)
		return "delete " + path, b.send(http.MethodDelete, path, "")
	}
	b.lastEvent++
	var answer struct {
		Index string `json:"_index"`
	}
	path := fmt.Sprintf("%sevents/_create/e%d", busyPrefixes[s], b.lastEvent)
	err := b.do(http.MethodPut, path, fmt.Sprintf(`{"@timestamp":%d}`, b.lastEvent), &answer)
	if err == nil {
		b.events[s] = append(b.events[s], fmt.Sprintf("%s/_doc/e%d", answer.Index, b.lastEvent))
	}
	return "create " + path, err
}

// upheaval leaves it to the pipeline to make again what it deletes from the target.
func (b *busyIndices) upheaval(s faults.Side, random *rand.Rand) (string, error) {
	const mostRollovers = 3
	remake := func(path string) (string, error) {
		if err := b.send(http.MethodDelete, path, ""); err != nil || s == faults.Target {
			return "delete " + path, err
		}
		return "remake " + path, b.send(http.MethodPut, path, "")
	}
	stream := busyPrefixes[s] + "events"
	switch roll := random.IntN(6); {
	case roll == 0:
		return remake(busyPrefixes[s] + faults.Draw(random, "plain", "routed"))
	case roll == 1:
		method := http.MethodPut
		if b.hasLate {
			method = http.MethodDelete
		}
		b.hasLate = !b.hasLate
		return method + " busy-from-late", b.send(method, "busy-from-late", "")
	case roll == 2: // which drops what deletes have left in the segments
		return "merge " + busyPrefixes[s] + "plain", b.send(http.MethodPost, busyPrefixes[s]+"plain/_forcemerge?max_num_segments=1", "")
	case b.rollovers[s] == mostRollovers:
		b.rollovers[s], b.events[s] = 0, nil
		return remake("_data_stream/" + stream)
	}
	b.rollovers[s]++
	err := b.send(http.MethodPost, stream+"/_rollover", "")
	if err != nil && strings.Contains(err.Error(), "does not exist") && s == faults.Target {
		return "", nil
	}
	return "roll over " + stream, err
}
