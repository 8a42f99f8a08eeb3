package indices

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Shards says how many shards took part in a request.
type Shards struct {
	Total      int `json:"total"`
	Successful int `json:"successful"`
	Failed     int `json:"failed"`
	Failures   []struct {
		Reason Cause `json:"reason"`
	} `json:"failures"`
}

// Why gives the first shard's reason for failing, or a guess.
func (s Shards) Why() string {
	if len(s.Failures) > 0 {
		return s.Failures[0].Reason.Error()
	}
	return "is the index red?"
}

// A Page is what the answer to a search says besides its hits.
type Page struct {
	ScrollID string
	// Total is the number of hits on all pages, where the search was a scroll.
	Total    int64
	Empty    bool
	timedOut *bool
	shards   *Shards
	counted  bool
}

var errEnough = errors.New("the rest is hits")

// ReadPage fails unless every shard has answered in full: a lost one gives
// status 200, and counts as no failure. It returns a scroll's id even then.
func (c *Cluster) ReadPage(body *Body) (Page, error) {
	var p Page
	dec := jsontext.NewDecoder(Blank(body.Open()), Lenient...)
	err := members(dec, func(name []byte) error {
		switch string(name) {
		case "_scroll_id":
			return json.UnmarshalDecode(dec, &p.ScrollID)
		case "timed_out":
			return json.UnmarshalDecode(dec, &p.timedOut)
		case "_shards":
			return json.UnmarshalDecode(dec, &p.shards)
		case "hits":
			return members(dec, func(name []byte) error { return p.readHits(dec, string(name)) })
		}
		return dec.SkipValue()
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return p, c.Malformed(err)
	case p.shards == nil || !p.counted:
		return p, c.Malformed(errors.New("it is not the result of a search"))
	case p.shards.Successful != p.shards.Total || p.shards.Failed > 0 || p.shards.Total == 0:
		return p, fmt.Errorf("%s: only %d of %d shards answered: %s", c.Label, p.shards.Successful, p.shards.Total, p.shards.Why())
	case *cmp.Or(p.timedOut, new(bool)):
		return p, fmt.Errorf("%s: the search timed out on the server, and its result is partial", c.Label)
	}
	return p, nil
}

func (p *Page) readHits(dec *jsontext.Decoder, name string) error {
	switch name {
	case "total":
		if p.counted = true; dec.PeekKind() == '0' { // before Elasticsearch 7
			return json.UnmarshalDecode(dec, &p.Total)
		}
		return json.UnmarshalDecode(dec, &struct {
			Value *int64 `json:"value"`
		}{&p.Total})
	case "hits":
		if _, err := dec.ReadToken(); err != nil {
			return err
		}
		if p.Empty = dec.PeekKind() == ']'; p.counted && p.shards != nil && p.timedOut != nil {
			return errEnough
		}
		for dec.PeekKind() != ']' {
			if err := dec.SkipValue(); err != nil {
				return err
			}
		}
		_, err := dec.ReadToken()
		return err
	}
	return dec.SkipValue()
}
