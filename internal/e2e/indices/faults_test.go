//go:build linux

package indices

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/opensearch"
)

// The suite counts the tasks of a node, clears its scrolls and restarts it, so it runs before the parallel tests that share it.
func TestFaults(t *testing.T) {
	for _, version := range []opensearch.Version{opensearch.V2, opensearch.ES7} {
		t.Run(string(version), func(t *testing.T) {
			open := func(t *testing.T, _ *faults.Site) faults.Store { return openIndices(t, sharedNode(t, version)) }
			faults.Run(t, faults.Kind{Number: 2, Open: open, SlowStart: true, SaysOnResuming: "is read again"})
		})
	}
}

// indexStore is two indices on one node.
type indexStore struct {
	node *opensearch.Server
}

var indexNames = [2]string{"old", "new"}

func openIndices(t *testing.T, node *opensearch.Server) *indexStore {
	x := &indexStore{node: node}
	t.Cleanup(func() { harness.Must(t, x.do(http.MethodDelete, strings.Join(indexNames[:], ","), "", &struct{}{})) })
	for _, index := range indexNames {
		harness.Must(t, x.do(http.MethodPut, index, `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"dynamic":false}}`, &struct{}{}))
	}
	return x
}

func (x *indexStore) do(method, path, body string, answer any) error {
	text, err := x.node.Do(context.Background(), method, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

func (x *indexStore) Servers() (string, string) {
	addr := strings.TrimPrefix(x.node.URL, "http://")
	return addr, addr
}

func (*indexStore) Layouts() int { return 1 }

// Small pages put the ids of the shards' scrolls early among the bytes.
func (*indexStore) Commands(_ int, via faults.Route) (finder, apply []string) {
	return []string{
		"esdump", "http://" + via.FinderSource + "/" + indexNames[faults.Source], "http://" + via.FinderTarget + "/" + indexNames[faults.Target],
		"--scroll-size", "30", "--scroll-time", "2h",
	}, []string{"apply", "es", "http://" + via.ApplyTarget}
}

func (x *indexStore) Write(s faults.Side, changes faults.Items) error {
	var lines strings.Builder
	for key, version := range changes {
		if version == faults.Absent {
			fmt.Fprintf(&lines, `{"delete":{"_index":%q,"_id":%q}}`+"\n", indexNames[s], faults.ItemName(key))
		} else {
			fmt.Fprintf(&lines, `{"index":{"_index":%q,"_id":%q}}`+"\n"+`{"content":%q}`+"\n", indexNames[s], faults.ItemName(key), faults.Content(key, version))
		}
	}
	return x.node.Bulk(context.Background(), lines.String())
}

// Read fetches by id, which needs no refresh and so does none for the finder.
func (x *indexStore) Read(s faults.Side) (faults.Items, error) {
	var ids []string
	for key := range faults.Keys + 1 {
		ids = append(ids, `"`+faults.ItemName(key)+`"`)
	}
	var answer struct {
		Docs []struct {
			ID     string `json:"_id"`
			Found  *bool
			Source struct{ Content string } `json:"_source"`
		}
	}
	all, err := faults.Items{}, x.do(http.MethodPost, indexNames[s]+"/_mget", `{"ids":[`+strings.Join(ids, ",")+`]}`, &answer)
	for _, doc := range answer.Docs {
		if doc.Found == nil {
			return nil, fmt.Errorf("cannot read %s of %s", doc.ID, indexNames[s])
		} else if *doc.Found {
			all.Add(doc.ID, doc.Source.Content)
		}
	}
	return all, err
}

func (x *indexStore) Crash(_ faults.Side, down func()) error {
	x.node.Stop()
	down()
	if err := x.node.Restart(context.Background()); err != nil {
		return err
	}
	return x.do(http.MethodGet, "_cluster/health/"+strings.Join(indexNames[:], ",")+"?wait_for_status=green&timeout=2m", "", &struct{}{})
}

// FillTarget sets the block that a node sets when its disk is nearly full.
func (x *indexStore) FillTarget() (func() error, error) {
	block := func(value string) error {
		return x.do(http.MethodPut, indexNames[faults.Target]+"/_settings", `{"index.blocks.read_only_allow_delete":`+value+`}`, &struct{}{})
	}
	return func() error { return block("null") }, block("true")
}

func (x *indexStore) Busy() (actions []string, err error) {
	var answer struct{ Tasks []struct{ Action string } }
	err = x.do(http.MethodGet, "_tasks?group_by=none&actions=indices:data/*", "", &answer)
	for _, task := range answer.Tasks {
		actions = append(actions, task.Action)
	}
	return actions, err
}

func (x *indexStore) scrolls(s faults.Side) (int, error) {
	var answer struct {
		All struct {
			Total struct {
				Search struct {
					Open *int `json:"scroll_current"`
				}
			}
		} `json:"_all"`
	}
	if err := x.do(http.MethodGet, indexNames[s]+"/_stats/search", "", &answer); err != nil || answer.All.Total.Search.Open == nil {
		return 0, errors.Join(errors.New("no count of scrolls"), err)
	}
	return *answer.All.Total.Search.Open, nil
}

func (x *indexStore) Litter(s faults.Side) ([]string, error) {
	open, err := x.scrolls(s)
	if open > 0 {
		return []string{fmt.Sprintf("%d scrolls on the shards of %s", open, indexNames[s])}, err
	}
	return nil, err
}

func (x *indexStore) ClearLitter() error {
	_, _ = x.node.Do(context.Background(), http.MethodDelete, "_search/scroll/_all", "") // it fails if there are none
	return nil
}
