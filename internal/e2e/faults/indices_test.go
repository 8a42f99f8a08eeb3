//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"syncpipe/internal/lab/opensearch"
)

// indexStore is two indices on one OpenSearch node.
type indexStore struct {
	node *opensearch.Server
}

var indexNames = [2]string{"old", "new"}

func openIndices(t *testing.T, _ *site) store {
	skipOn(t, opensearch.V2.Installed())
	node, err := opensearch.Start(context.Background(), opensearch.V2, opensearch.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, node.Close()) })
	x := &indexStore{node: node}
	for _, index := range indexNames {
		must(t, x.do(http.MethodPut, index, `{"settings":{"number_of_shards":2,"number_of_replicas":0},"mappings":{"dynamic":false}}`, &struct{}{}))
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

func (x *indexStore) servers() (string, string) {
	addr := strings.TrimPrefix(x.node.URL, "http://")
	return addr, addr
}

func (*indexStore) layouts() int { return 1 }

// One slice of small pages puts the scroll's id early among the bytes.
func (*indexStore) commands(_ int, via route) (finder, apply []string) {
	return []string{
		"esdump", "http://" + via.finderSource + "/" + indexNames[source], "http://" + via.finderTarget + "/" + indexNames[target],
		"--slices", "1", "--scroll-size", "30", "--scroll-time", "2h",
	}, []string{"apply", "es", "http://" + via.applyTarget}
}

func (x *indexStore) write(s side, changes items) error {
	var lines strings.Builder
	for key, version := range changes {
		if version == absent {
			fmt.Fprintf(&lines, `{"delete":{"_index":%q,"_id":%q}}`+"\n", indexNames[s], name(key))
		} else {
			fmt.Fprintf(&lines, `{"index":{"_index":%q,"_id":%q}}`+"\n"+`{"content":%q}`+"\n", indexNames[s], name(key), content(key, version))
		}
	}
	return x.node.Bulk(context.Background(), lines.String())
}

// read fetches by id, which needs no refresh and so does none for the finder.
func (x *indexStore) read(s side) (items, error) {
	var ids []string
	for key := range keys + 1 {
		ids = append(ids, `"`+name(key)+`"`)
	}
	var answer struct {
		Docs []struct {
			ID     string `json:"_id"`
			Found  *bool
			Source struct{ Content string } `json:"_source"`
		}
	}
	all, err := items{}, x.do(http.MethodPost, indexNames[s]+"/_mget", `{"ids":[`+strings.Join(ids, ",")+`]}`, &answer)
	for _, doc := range answer.Docs {
		if doc.Found == nil {
			return nil, fmt.Errorf("cannot read %s of %s", doc.ID, indexNames[s])
		} else if *doc.Found {
			all.add(doc.ID, doc.Source.Content)
		}
	}
	return all, err
}

func (x *indexStore) crash(_ side, down func()) error {
	x.node.Stop()
	down()
	if err := x.node.Restart(context.Background()); err != nil {
		return err
	}
	return x.do(http.MethodGet, "_cluster/health/"+strings.Join(indexNames[:], ",")+"?wait_for_status=green&timeout=2m", "", &struct{}{})
}

// fillTarget sets the block that a node sets when its disk is nearly full.
func (x *indexStore) fillTarget() (func() error, error) {
	block := func(value string) error {
		return x.do(http.MethodPut, indexNames[target]+"/_settings", `{"index.blocks.read_only_allow_delete":`+value+`}`, &struct{}{})
	}
	return func() error { return block("null") }, block("true")
}

func (x *indexStore) busy() (actions []string, err error) {
	var answer struct{ Tasks []struct{ Action string } }
	err = x.do(http.MethodGet, "_tasks?group_by=none&actions=indices:data/*", "", &answer)
	for _, task := range answer.Tasks {
		actions = append(actions, task.Action)
	}
	return actions, err
}

func (x *indexStore) scrolls(s side) (int, error) {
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

func (x *indexStore) litter(s side) ([]string, error) {
	open, err := x.scrolls(s)
	if open > 0 {
		return []string{fmt.Sprintf("%d scrolls on the shards of %s", open, indexNames[s])}, err
	}
	return nil, err
}

func (x *indexStore) clearLitter() error {
	_, _ = x.node.Do(context.Background(), http.MethodDelete, "_search/scroll/_all", "") // it fails if there are none
	return nil
}
