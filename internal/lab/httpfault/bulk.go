package httpfault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// RejectItems fails the items of a _bulk request whose ids match, as a full
// queue does with 429, and passes on the rest. The request as a whole succeeds.
func RejectItems(status int, ids *regexp.Regexp) Fault {
	return func(r Request, pass Handler) Answer {
		items, rest, err := rejectItems(r.Body, status, ids)
		if err != nil {
			return failure(http.StatusBadRequest, err.Error())
		}
		if len(rest) == len(r.Body) {
			return pass(r)
		}
		var result struct {
			Errors bool              `json:"errors"`
			Items  []json.RawMessage `json:"items"`
		}
		if r.Body = rest; len(rest) > 0 {
			if answer := pass(r); answer.Status != http.StatusOK || json.Unmarshal(answer.Body, &result) != nil {
				return answer
			}
		}
		for i := range items {
			if items[i] != nil {
				continue
			} else if len(result.Items) == 0 {
				return failure(http.StatusInternalServerError, "the cluster's answer lacks items")
			}
			items[i], result.Items = result.Items[0], result.Items[1:]
		}
		result.Errors, result.Items = true, items
		body, _ := json.Marshal(result) // every item is JSON
		return Answer{Status: http.StatusOK, Body: body}
	}
}

const rejectedItem = `{%q:{"_index":%s,"_id":%s,"status":%d,"error":{"type":"rejected_execution_exception","reason":"rejected by the proxy"}}}`

// rejectItems returns an entry for each item, which is nil for those that stay in rest.
func rejectItems(body []byte, status int, ids *regexp.Regexp) (items []json.RawMessage, rest []byte, err error) {
	for lines := slices.Collect(bytes.Lines(body)); len(lines) > 0; {
		var action map[string]struct {
			Index json.RawMessage `json:"_index"`
			ID    json.RawMessage `json:"_id"`
		}
		if err := json.Unmarshal(lines[0], &action); err != nil || len(action) != 1 {
			return nil, nil, fmt.Errorf("%.200q is no action", lines[0])
		}
		for verb, ref := range action {
			length := min(2, len(lines))
			if verb == "delete" {
				length = 1
			}
			if ref.Index == nil {
				ref.Index = json.RawMessage(`""`) // it is in the path
			}
			var item json.RawMessage
			if ref.ID != nil && ids.Match(bytes.Trim(ref.ID, `"`)) {
				item = fmt.Appendf(nil, rejectedItem, verb, ref.Index, ref.ID, status)
			} else {
				rest = append(rest, bytes.Join(lines[:length], nil)...)
			}
			items, lines = append(items, item), lines[length:]
		}
	}
	return items, rest, nil
}
