package schema

import (
	"context"
	"net/http"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// A Request is spelled by hand, since esapi has none of OpenSearch's own, and can't print one for a dry run.
type Request struct {
	// Path is escaped, and may have a query.
	Method, Path, Body string
}

// Do implements esapi.Request.
func (r Request) Do(ctx context.Context, transport esapi.Transport) (*esapi.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.Path, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if r.Body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := transport.Perform(request) //nolint:bodyclose // the caller does
	if err != nil {
		return nil, err
	}
	return &esapi.Response{StatusCode: response.StatusCode, Header: response.Header, Body: response.Body}, nil
}

// Answer makes the request.
func (r Request) Answer(ctx context.Context, cluster *indices.Cluster) (*jsontree.Node, error) {
	return indices.Decode[*jsontree.Node](ctx, cluster, func() esapi.Request { return r })
}

// Get returns nil if the server has nothing at that path.
func Get(ctx context.Context, cluster *indices.Cluster, path string) (*jsontree.Node, error) {
	answer, err := Request{Method: http.MethodGet, Path: path}.Answer(ctx, cluster)
	if indices.Status(err) == http.StatusNotFound {
		return nil, nil
	}
	return answer, err
}

// LacksAPI reports whether a request has failed because the server has no such feature.
// Older servers take the path for that of a document, and find fault with the method or the index's name.
func LacksAPI(err error) bool {
	switch indices.Status(err) {
	case http.StatusMethodNotAllowed, http.StatusGone:
		return true
	case http.StatusBadRequest:
		text := strings.ToLower(err.Error())
		return strings.Contains(text, "no handler found") || strings.Contains(text, "invalid_index_name")
	}
	return false
}
