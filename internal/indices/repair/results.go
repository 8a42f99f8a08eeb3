package repair

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
)

// A result is what a server says of one entry of a _bulk request.
type result struct {
	ID     string         `json:"_id"`
	Status int            `json:"status"`
	Result string         `json:"result"`
	Error  *indices.Cause `json:"error"`
}

// results reads the items of an answer straight into the entries.
type results struct {
	entries []entry
	count   int
}

// readResults fails unless the answer has a result for each entry.
func readResults(answer io.Reader, entries []entry) error {
	body := struct {
		Items results `json:"items"`
	}{results{entries: entries}}
	// An error may quote a document's bytes.
	if err := json.UnmarshalRead(answer, &body, indices.Lenient...); err != nil {
		return err
	} else if body.Items.count != len(entries) {
		return fmt.Errorf("it has %d results for %d documents", body.Items.count, len(entries))
	}
	return nil
}

func (r *results) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	// An item has one member, which is named after the verb.
	var item struct {
		Create result `json:"create"`
		Index  result `json:"index"`
		Delete result `json:"delete"`
	}
	for ; dec.PeekKind() != ']'; r.count++ {
		item.Create, item.Index, item.Delete = result{}, result{}, result{}
		if err := json.UnmarshalDecode(dec, &item); err != nil {
			return err
		} else if r.count >= len(r.entries) {
			continue
		}
		if err := r.entries[r.count].take(cmp.Or(item.Create, item.Index, item.Delete)); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (e *entry) take(r result) error {
	switch e.status, e.err = r.Status, nil; {
	case r.Status == 0:
		return fmt.Errorf("the result for document %q has no status", e.ID)
	case r.Error != nil:
		e.err = r.Error
	case r.Result == "noop":
		e.err = errors.New("a pipeline of the target has dropped it")
	case r.ID != e.ID:
		e.err = fmt.Errorf("the target has stored it under the id %q", r.ID)
	case r.Status >= http.StatusMultipleChoices && (r.Status != http.StatusNotFound || e.verb != verbDelete):
		e.err = fmt.Errorf("%d %s", r.Status, http.StatusText(r.Status))
	}
	return nil
}
