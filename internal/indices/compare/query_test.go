package compare

import "testing"

func TestOutsideDependence(t *testing.T) {
	for query, want := range map[string]string{
		``:                                     "",
		`{"term":{"index":"script"}}`:          "",
		`{"terms":{"index":["known","snow"]}}`: "",
		`{"range":{"at":{"gte":"2024-01-01||-1d"}}}`:                              "",
		`{"range":{"at":{"gte":"now-1d/d"}}}`:                                     `"now"`,
		`{"query_string":{"query":"at:[now-1h TO *]"}}`:                           `"now"`,
		`{"bool":{"filter":[{"terms":{"u":{"index":"a","id":"1","path":"p"}}}]}}`: "a terms lookup",
		`{"has_parent":{"parent_type":"a","query":{"match_all":{}}}}`:             `"has_parent"`,
		`{"script":{"script":"true"}}`:                                            `"script"`,
	} {
		if got := outsideDependence(query); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
