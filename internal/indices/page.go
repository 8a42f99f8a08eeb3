package indices

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices/lenient"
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

// Err gives the first shard's reason for failing, or a guess.
func (s Shards) Err() error {
	if len(s.Failures) > 0 {
		return &s.Failures[0].Reason
	}
	return errShardsMissing
}

// A Page is what the answer to a search says besides its hits.
type Page struct {
	ScrollID string
	// Total is the number of hits on all pages, where the search was a scroll.
	Total int64
	Empty bool

	// These are unset until the answer has shown them.
	timedOut *bool
	shards   *Shards
	hasTotal bool
}

// Shards is the number of shards that were searched, once ReadPage has succeeded.
func (p *Page) Shards() int { return p.shards.Total }

// errHeaderRead stops the reading of a page when only its hits are left.
var errHeaderRead = errors.New("the rest is hits")

// ReadPage fails unless every shard has answered in full. The status can't tell:
// a search that has lost a shard gives 200, and may even count no shard as failed.
// The scroll's id is returned with an error too, so that the scroll can be cleared.
func (c *Cluster) ReadPage(body *Body) (Page, error) {
	var p Page
	dec := lenient.NewDecoder(body.Open())
	err := eachMember(dec, func(name []byte) error {
		switch string(name) {
		case "_scroll_id":
			return json.UnmarshalDecode(dec, &p.ScrollID)
		case "timed_out":
			return json.UnmarshalDecode(dec, &p.timedOut)
		case "_shards":
			return json.UnmarshalDecode(dec, &p.shards)
		case "hits":
			return p.readHitsObject(dec)
		}
		return dec.SkipValue()
	})
	switch {
	case err != nil && !errors.Is(err, errHeaderRead):
		return p, c.Malformed(err)
	case p.shards == nil || !p.hasTotal:
		return p, c.Malformed(errors.New("it is not the result of a search"))
	case !p.shards.allAnswered():
		return p, fmt.Errorf("%s: only %d of %d shards answered: %w", c.Label, p.shards.Successful, p.shards.Total, p.shards.Err())
	case p.timedOut != nil && *p.timedOut:
		return p, fmt.Errorf("%s: the search timed out on the server, and its result is partial", c.Label)
	}
	return p, nil
}

func (s Shards) allAnswered() bool { return s.Total != 0 && s.Successful == s.Total && s.Failed == 0 }

func (p *Page) readHitsObject(dec *jsontext.Decoder) error {
	return eachMember(dec, func(name []byte) error {
		switch string(name) {
		case "total":
			return p.readTotal(dec)
		case "hits":
			return p.skipHits(dec)
		}
		return dec.SkipValue()
	})
}

func (p *Page) readTotal(dec *jsontext.Decoder) error {
	p.hasTotal = true
	if dec.PeekKind() == '0' { // a bare number, before Elasticsearch 7
		return json.UnmarshalDecode(dec, &p.Total)
	}
	var total struct {
		Value int64 `json:"value"`
	}
	err := json.UnmarshalDecode(dec, &total)
	p.Total = total.Value
	return err
}

// skipHits notes whether there are any. Servers put the hits last, and then they needn't be read.
func (p *Page) skipHits(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	p.Empty = dec.PeekKind() == ']'
	if p.hasTotal && p.shards != nil && p.timedOut != nil {
		return errHeaderRead
	}
	for dec.PeekKind() != ']' {
		if err := dec.SkipValue(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}
