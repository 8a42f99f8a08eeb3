package bulk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/lenient"
)

// An itemAnswer is what a server says of one item.
type itemAnswer struct {
	ID     string         `json:"_id"`
	Status int            `json:"status"`
	Result string         `json:"result"`
	Error  *indices.Cause `json:"error"`
}

// readResults gives each item its Result. It fails unless the answer has one for each.
func readResults(answer io.Reader, items []Item) error {
	var body struct {
		Items resultReader `json:"items"`
	}
	body.Items.items = items
	// It is read leniently, since an error may quote a document's bytes.
	if err := json.UnmarshalRead(answer, &body, lenient.Options...); err != nil {
		return err
	}
	if body.Items.count != len(items) {
		return fmt.Errorf("it has %d results for %d documents", body.Items.count, len(items))
	}
	return nil
}

// A resultReader reads the array "items" one element at a time, so that no copy of it is kept.
type resultReader struct {
	items []Item
	count int
}

func (r *resultReader) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	// An element has one member, which is named after the action.
	type byAction struct {
		Create itemAnswer `json:"create"`
		Index  itemAnswer `json:"index"`
		Delete itemAnswer `json:"delete"`
	}
	var element byAction
	for ; dec.PeekKind() != ']'; r.count++ {
		element = byAction{}
		if err := json.UnmarshalDecode(dec, &element); err != nil {
			return err
		}
		if r.count >= len(r.items) {
			continue // readResults reports the surplus
		}
		item, answer := &r.items[r.count], cmp.Or(element.Create, element.Index, element.Delete)
		if answer.Status == 0 {
			return fmt.Errorf("the result for document %q has no status", item.Ref.ID)
		}
		item.Result = Result{Status: answer.Status, Err: answer.failure(item)}
	}
	_, err := dec.ReadToken()
	return err
}

// failure returns nil if the item was carried out as it was meant.
func (a itemAnswer) failure(item *Item) error {
	alreadyDeleted := item.Action == Delete && a.Status == http.StatusNotFound
	switch {
	case a.Error != nil:
		return a.Error
	case a.Result == "noop":
		return errors.New("a pipeline of the target has dropped it")
	case a.ID != item.Ref.ID:
		return fmt.Errorf("the target has stored it under the id %q", a.ID)
	case a.Status >= http.StatusMultipleChoices && !alreadyDeleted:
		return fmt.Errorf("%d %s", a.Status, http.StatusText(a.Status))
	}
	return nil
}
