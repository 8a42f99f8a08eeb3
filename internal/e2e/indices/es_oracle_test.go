package indices

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/url"

	"syncpipe/internal/lab/opensearch"
)

// A storedKey tells a document from the others of its index.
type storedKey struct {
	ID      string `json:"_id"`
	Routing string `json:"_routing"`
}

// firstDifference reads both indices whole, and returns "" if they hold the same documents.
func (p clusterPair) firstDifference(source, target string) (string, error) {
	want, sourceErr := readStored(p.source, source)
	got, targetErr := readStored(p.target, target)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return "", err
	}
	for key, text := range want {
		if other, found := got[key]; !found {
			return fmt.Sprintf("the target lacks %+v", key), nil
		} else if !bytes.Equal(text, other) && byValue(text) != byValue(other) {
			return fmt.Sprintf("%+v is %.500s in the source, and %.500s in the target", key, text, other), nil
		}
		delete(got, key)
	}
	for key := range got {
		return fmt.Sprintf("only the target has %+v", key), nil
	}
	return "", nil
}

// readStored refreshes an index, and returns each _source as the server keeps it.
func readStored(server *opensearch.Server, index string) (map[storedKey][]byte, error) {
	ctx, path := context.Background(), url.PathEscape(index)
	if _, err := server.Do(ctx, http.MethodPost, path+"/_refresh", ""); err != nil {
		return nil, err
	}
	stored, err := scrollStored(server, path, true)
	if _, loose := errors.AsType[*json.SyntaxError](err); !loose {
		return stored, err
	}
	// One document that isn't strict JSON spoils its page, so each is fetched by itself.
	stored, err = scrollStored(server, path, false)
	for key := range stored {
		one := path + "/_source/" + url.PathEscape(key.ID)
		if isTyped(server) {
			one = documentsPath(server, index) + "/" + url.PathEscape(key.ID) + "/_source"
		}
		if key.Routing != "" {
			one += "?routing=" + url.QueryEscape(key.Routing)
		}
		if stored[key], err = server.Do(ctx, http.MethodGet, one, ""); err != nil {
			break
		}
	}
	return stored, err
}

func scrollStored(server *opensearch.Server, index string, withSource bool) (map[storedKey][]byte, error) {
	ctx, stored := context.Background(), map[storedKey][]byte{}
	path, request := index+"/_search?scroll=1m", fmt.Sprintf(`{"size":1000,"sort":["_doc"],"_source":%t}`, withSource)
	for {
		answer, err := server.Do(ctx, http.MethodPost, path, request)
		if err != nil {
			return nil, err
		}
		var page struct {
			ScrollID string                          `json:"_scroll_id"`
			Shards   struct{ Total, Successful int } `json:"_shards"`
			Hits     struct {
				Hits []struct {
					storedKey
					Source json.RawMessage `json:"_source"`
				}
			}
		}
		if err := json.Unmarshal(answer, &page); err != nil {
			return nil, err
		} else if page.Shards.Successful != page.Shards.Total {
			return nil, fmt.Errorf("%s: a shard did not answer", index)
		}
		if len(page.Hits.Hits) == 0 {
			_, err := server.Do(ctx, http.MethodDelete, "_search/scroll", fmt.Sprintf(`{"scroll_id":[%q]}`, page.ScrollID))
			return stored, err
		}
		for _, hit := range page.Hits.Hits {
			stored[hit.storedKey] = hit.Source
		}
		path, request = "_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.ScrollID)
	}
}

// byValue spells a document with sorted names and exact fractions, or as it is if it isn't strict JSON.
func byValue(text []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return string(text)
	}
	return fmt.Sprintf("%#v", withFractions(value))
}

func withFractions(value any) any {
	switch v := value.(type) {
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(v)); ok {
			return struct{ fraction string }{exact.String()}
		}
	case []any:
		for i := range v {
			v[i] = withFractions(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = withFractions(v[name])
		}
	}
	return value
}
