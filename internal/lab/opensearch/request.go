package opensearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Do sends a request, with none of the product's code, and returns the answer.
// A status of failure is an error, which comes with the answer.
func (s *Server) Do(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+"/"+strings.TrimPrefix(path, "/"), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.1000s", method, path, response.Status, answer)
	}
	return answer, err
}

// Bulk sends lines to _bulk, and fails if any item does.
func (s *Server) Bulk(ctx context.Context, lines string) error { return s.BulkInto(ctx, "", lines) }

// BulkInto is Bulk for lines that name no index. path is an index, or "index/type".
func (s *Server) BulkInto(ctx context.Context, path, lines string) error {
	answer, err := s.Do(ctx, http.MethodPost, path+"/_bulk?filter_path=items.*.error", lines)
	if err == nil && string(answer) != "{}" {
		err = fmt.Errorf("_bulk: %.1000s", answer)
	}
	return err
}

// Remove deletes the data streams, templates and pipelines whose names start
// with the prefix, and the indices whose names hold it.
func (s *Server) Remove(ctx context.Context, prefix string) error {
	if prefix == "" {
		return errors.New("an empty prefix would remove everything")
	}
	// These fail where there are none, or the server is too old to have them.
	for _, kind := range []string{"_data_stream", "_index_template", "_template", "_ingest/pipeline"} {
		_, _ = s.Do(ctx, http.MethodDelete, kind+"/"+prefix+"*", "")
	}
	// A cluster may refuse to delete by a wildcard.
	answer, err := s.Do(ctx, http.MethodGet, "*"+prefix+"*/_settings/index.uuid?expand_wildcards=all", "")
	if err != nil {
		return err
	}
	var found map[string]struct{}
	if err := json.Unmarshal(answer, &found); err != nil || len(found) == 0 {
		return err
	}
	var names []string
	for name := range found {
		names = append(names, url.PathEscape(name))
	}
	_, err = s.Do(ctx, http.MethodDelete, strings.Join(names, ","), "")
	return err
}
