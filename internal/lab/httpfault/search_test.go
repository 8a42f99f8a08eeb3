package httpfault

import (
	"net/http"
	"testing"
)

func TestAScrollIsOpenUntilItsLatestIDIsCleared(t *testing.T) {
	var s scrolls
	for i, step := range []struct {
		method, uri, body, answer string
		left                      int
	}{
		{http.MethodPost, "/x/_search?scroll=1m", `{}`, `{"_scroll_id":"a"}`, 1},
		{http.MethodPost, "/_search/scroll", `{"scroll_id":"a"}`, `{"_scroll_id":"b"}`, 1},
		{http.MethodDelete, "/_search/scroll", `{"scroll_id":["a"]}`, `{}`, 1},
		{http.MethodDelete, "/_search/scroll", `{"scroll_id":["b"]}`, `{}`, 0},
		{http.MethodPost, "/_search/scroll", `{"scroll_id":"b"}`, `{"_scroll_id":"b"}`, 0},
	} {
		s.follow(Request{Method: step.method, URI: step.uri, Body: []byte(step.body)}, []byte(step.answer))
		if s.opened != 1 || len(s.open) != step.left {
			t.Fatalf("step %d: %d opened, %d left", i+1, s.opened, len(s.open))
		}
	}
}
