package bulk

import (
	"strings"
	"testing"

	"syncpipe/internal/indices"
)

func TestResultsMustMatchTheItems(t *testing.T) {
	const ok = `{"delete":{"_id":"1","status":200}}`
	for answer, want := range map[string]string{
		`{"items":[` + ok + `]}`:                                       "",
		`{"items":[{"delete":{"_id":"1","status":404}}]}`:              "",
		`{"items":[{"delete":{"_id":"1","status":404,"error":"no"}}]}`: "item",
		`{"items":[{"delete":{"_id":"1","status":500}}]}`:              "item",
		`{"items":[{"delete":{"_id":"2","status":200}}]}`:              "item",
		`{"items":[` + ok + `,` + ok + `]}`:                            "answer",
		`{"items":[{}]}`:                                               "answer",
		`{"items":null}`:                                               "answer",
		`{"errors":false}`:                                             "answer",
		`<html>`:                                                       "answer",
	} {
		items, got := []Item{{Action: Delete, Ref: indices.Ref{ID: "1"}}}, ""
		if readResults(strings.NewReader(answer), items) != nil {
			got = "answer"
		} else if items[0].Result.Err != nil {
			got = "item"
		}
		if got != want {
			t.Errorf("%s: blamed %q, want %q", answer, got, want)
		}
	}
}
