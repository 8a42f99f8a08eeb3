package indices

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"syncpipe/internal/lab/opensearch"
)

// Scenarios are written for Elasticsearch 7 and later. This file puts their requests to 5 and 6.

func isTyped(server *opensearch.Server) bool {
	return server.Release() != "" && !server.Release().Since("7")
}

// typeOf returns the type that an index has, or else one that it may be given.
func typeOf(server *opensearch.Server, index string) string {
	answer, _ := server.Do(context.Background(), http.MethodGet, url.PathEscape(index)+"/_mapping", "") // it may not exist
	for _, definition := range membersOf(answer) {
		for name := range membersOf(membersOf(definition)["mappings"]) {
			return name
		}
	}
	if server.Release().Since("6.2") {
		return "_doc"
	}
	return "doc"
}

// documentsPath is the index, with its type where there is one.
func documentsPath(server *opensearch.Server, index string) string {
	if isTyped(server) {
		return url.PathEscape(index) + "/" + typeOf(server, index)
	}
	return url.PathEscape(index)
}

// sendTypeless adds a type to the path of a document or mapping, and to the definition of a new index.
func sendTypeless(server *opensearch.Server, method, path, body string) ([]byte, error) {
	index, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	switch {
	case !isTyped(server) || strings.HasPrefix(index, "_"):
	case strings.HasPrefix(rest, "_doc/"):
		path = index + "/" + typeOf(server, index) + strings.TrimPrefix(rest, "_doc")
	case method == http.MethodPut && rest == "_mapping":
		path += "/" + typeOf(server, index)
	case method == http.MethodPut && rest == "":
		typed, err := typedDefinition(cmp.Or(body, "{}"), typeOf(server, index))
		if err != nil {
			return nil, err
		}
		body = string(typed)
	}
	return server.Do(context.Background(), method, path, body)
}

// typedDefinition also asks for one shard unless the definition names a number, since the default was five.
func typedDefinition(body, docType string) ([]byte, error) {
	var definition map[string]json.RawMessage
	if err := json.Unmarshal([]byte(body), &definition); err != nil {
		return nil, err
	}
	if mappings, found := definition["mappings"]; found {
		definition["mappings"] = json.RawMessage(`{"` + docType + `":` + string(mappings) + `}`)
	}
	if !strings.Contains(body, "number_of_shards") {
		settings := map[string]json.RawMessage{"number_of_shards": json.RawMessage("1")}
		maps.Copy(settings, membersOf(definition["settings"]))
		var err error
		if definition["settings"], err = json.Marshal(settings); err != nil {
			return nil, err
		}
	}
	return json.Marshal(definition)
}
