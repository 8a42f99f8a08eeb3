package indices

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Ref says which document is meant.
type Ref struct {
	Index, ID, Routing, Type string
}

// A Hit is a document in the answer to a search or an _mget.
type Hit struct {
	Ref
	Parent string
	// Source is JSON to a Lenient reader, or nil if none was sent. Text is set
	// too if the document is not strict JSON, and is what the server keeps.
	Source jsontext.Value
	Text   []byte
	// The rest come from _mget alone.
	Found              bool
	SeqNo, PrimaryTerm int64
	Version            int64
	Error              *Cause
}

// Clone returns a copy that outlives the call that it was passed to.
func (h *Hit) Clone() *Hit {
	clone := *h
	clone.Source, clone.Text = bytes.Clone(h.Source), bytes.Clone(h.Text)
	return &clone
}

// EachHit calls each for the hits of a search. A Hit is valid only during the call.
func (c *Cluster) EachHit(body *Body, each func(*Hit) error) error {
	return c.eachIn(body, []string{"hits", "hits"}, each)
}

// eachIn reads strictly, which is fast and proves every source fit for a
// record. At the first that isn't, it starts over leniently.
func (c *Cluster) eachIn(body *Body, path []string, each func(*Hit) error) error {
	r := &hitReader{body: body, each: each, dec: jsontext.NewDecoder(body.Open(), jsontext.AllowDuplicateNames(!c.mayRepeatNames()))}
	err := r.walk(path)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax && r.stopped == nil {
		r.dec, r.lenient, r.skip = jsontext.NewDecoder(Blank(body.Open()), Lenient...), true, r.done
		err = r.walk(path)
	}
	switch {
	case err == nil || r.stopped != nil:
		return r.stopped
	case r.lenient && errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("document %q may end in a comment, which swallows the rest; index it again without", r.hit.ID)
	case r.hit.ID != "":
		err = fmt.Errorf("at or after document %q: %w", r.hit.ID, err)
	}
	return c.Malformed(err)
}

type hitReader struct {
	body    *Body
	dec     *jsontext.Decoder
	each    func(*Hit) error
	stopped error // by each
	lenient bool
	// done hits have been passed on, and a second reading must skip as many.
	done, skip int
	hit        Hit
	source     []byte
}

// members calls read with each name of an object. It must read the value.
func members(dec *jsontext.Decoder, read func(name []byte) error) error {
	if token, err := dec.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return fmt.Errorf("want an object, got %s", token)
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := read(name[1 : len(name)-1]); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (r *hitReader) walk(path []string) error {
	if len(path) > 0 {
		return members(r.dec, func(name []byte) error {
			if string(name) == path[0] {
				return r.walk(path[1:])
			}
			return r.dec.SkipValue()
		})
	}
	if _, err := r.dec.ReadToken(); err != nil {
		return err
	}
	member := r.member
	for r.dec.PeekKind() != ']' {
		r.hit = Hit{}
		if err := members(r.dec, member); err != nil {
			return err
		}
		if r.skip--; r.skip >= 0 {
			continue
		}
		if r.stopped = r.each(&r.hit); r.stopped != nil {
			return r.stopped
		}
		r.done++
	}
	_, err := r.dec.ReadToken()
	return err
}

func (r *hitReader) member(name []byte) error {
	h := &r.hit
	switch string(name) {
	case "_source":
		return r.readSource()
	case "_id":
		return r.readString(&h.ID)
	case "_routing":
		return r.readString(&h.Routing)
	case "_type":
		return r.readString(&h.Type)
	case "_parent":
		return r.readString(&h.Parent)
	case "found":
		return json.UnmarshalDecode(r.dec, &h.Found)
	case "_version":
		return json.UnmarshalDecode(r.dec, &h.Version)
	case "_seq_no":
		return json.UnmarshalDecode(r.dec, &h.SeqNo)
	case "_primary_term":
		return json.UnmarshalDecode(r.dec, &h.PrimaryTerm)
	case "error":
		return json.UnmarshalDecode(r.dec, &h.Error)
	}
	_, err := r.dec.ReadValue()
	return err
}

func (r *hitReader) readString(into *string) error {
	token, err := r.dec.ReadToken()
	if err == nil && token.Kind() == '"' {
		*into = token.String()
	} else if err == nil && token.Kind() != 'n' {
		return fmt.Errorf("want a string, got %s", token)
	}
	return err
}

func (r *hitReader) readSource() error {
	afterName := r.dec.InputOffset()
	value, err := r.dec.ReadValue()
	if err != nil {
		return err
	}
	r.source = append(r.source[:0], value...)
	if r.hit.Source = r.source; !r.lenient {
		return nil
	}
	text, err := r.body.slice(afterName, r.dec.InputOffset())
	if _, text, _ = bytes.Cut(text, []byte(":")); !jsontext.Value(text).IsValid() {
		r.hit.Text = text
	}
	return err
}
