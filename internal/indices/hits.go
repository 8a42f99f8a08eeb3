package indices

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices/lenient"
)

// A Ref says which document is meant.
type Ref struct {
	Index, ID, Routing, Type string
}

// A Hit is a document in the answer to a search or an _mget.
type Hit struct {
	Ref
	Parent string
	// Source is the document with any comments blanked, or nil if none was sent.
	// Its bytes may be those of the answer, and must not be changed.
	Source jsontext.Value
	// Text is the document as the server keeps it. It is set only if that is not strict JSON.
	Text []byte

	// The rest come from _mget. A search gives SeqNo if it is asked to.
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
	return c.eachHit(body, nil, each)
}

func (c *Cluster) eachHit(body *Body, sourceEnds []int, each func(*Hit) error) error {
	path := []string{"hits", "hits"}
	if body.memory == nil || c.Dialect.mayRepeatNames() {
		return c.eachIn(body, path, 0, each)
	}
	delivered, whole, err := readPlainly(body.memory.Bytes(), sourceEnds, each)
	if whole || err != nil {
		return err
	}
	return c.eachIn(body, path, delivered, each)
}

// eachIn calls each for the hits in the array that path leads to, but for the first that
// are delivered. It first reads the answer as strict JSON, which proves that each document
// can stand in a record as it is. At a syntax error it starts over leniently.
func (c *Cluster) eachIn(body *Body, path []string, delivered int, each func(*Hit) error) error {
	r := &hitReader{body: body, each: each, delivered: delivered}
	// Looking for repeated names takes time, so it is done only where there may be some.
	r.dec = jsontext.NewDecoder(body.Open(), jsontext.AllowDuplicateNames(!c.Dialect.mayRepeatNames()))
	err := r.descend(path)
	_, badSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if badSyntax && r.callerErr == nil {
		r.dec = lenient.NewDecoder(body.Open())
		r.isLenient = true
		err = r.descend(path)
	}
	switch {
	case err == nil || r.callerErr != nil:
		return r.callerErr
	case r.isLenient && errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("document %q may end in a comment, which swallows the rest; index it again without", r.hit.ID)
	case r.hit.ID != "":
		err = fmt.Errorf("at or after document %q: %w", r.hit.ID, err)
	}
	return c.Malformed(err)
}

type hitReader struct {
	body      *Body
	dec       *jsontext.Decoder
	isLenient bool

	each      func(*Hit) error
	callerErr error // what each has returned
	delivered int   // hits that each has had, which a second reading must skip

	hit    Hit
	source []byte // the memory of hit.Source, reused for each hit

	// index is that of the last hit, and quotedIndex its spelling in the answer.
	index       string
	quotedIndex []byte
}

// eachMember calls read with each name of an object. read must consume the value.
func eachMember(dec *jsontext.Decoder, read func(name []byte) error) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '{' {
		return fmt.Errorf("want an object, got %s", token)
	}
	for dec.PeekKind() != '}' {
		quoted, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := read(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
	_, err = dec.ReadToken()
	return err
}

// descend follows the names in path, and reads the hits at its end.
func (r *hitReader) descend(path []string) error {
	if len(path) == 0 {
		return r.readHits()
	}
	return eachMember(r.dec, func(name []byte) error {
		if string(name) == path[0] {
			return r.descend(path[1:])
		}
		return r.dec.SkipValue()
	})
}

func (r *hitReader) readHits() error {
	if _, err := r.dec.ReadToken(); err != nil {
		return err
	}
	for position := 0; r.dec.PeekKind() != ']'; position++ {
		r.hit = Hit{}
		if err := eachMember(r.dec, r.member); err != nil {
			return err
		}
		if position < r.delivered {
			continue
		}
		r.callerErr = r.each(&r.hit)
		if r.callerErr != nil {
			return r.callerErr
		}
		r.delivered++
	}
	_, err := r.dec.ReadToken()
	return err
}

func (r *hitReader) member(name []byte) error {
	h := &r.hit
	switch string(name) {
	case "_source":
		return r.readSource()
	case "_index":
		return r.readIndex()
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

// readString takes null for "".
func (r *hitReader) readString(into *string) error {
	token, err := r.dec.ReadToken()
	switch {
	case err != nil:
		return err
	case token.Kind() == '"':
		*into = token.String()
	case token.Kind() != 'n':
		return fmt.Errorf("want a string, got %s", token)
	}
	return nil
}

// readIndex makes no new string while the hits come from one index.
func (r *hitReader) readIndex() error {
	quoted, err := r.dec.ReadValue()
	if err != nil {
		return err
	}
	if !bytes.Equal(quoted, r.quotedIndex) {
		r.quotedIndex = append(r.quotedIndex[:0], quoted...)
		err = json.Unmarshal(quoted, &r.index)
	}
	r.hit.Index = r.index
	return err
}

func (r *hitReader) readSource() error {
	afterName := r.dec.InputOffset()
	value, err := r.dec.ReadValue()
	if err != nil {
		return err
	}
	r.source = append(r.source[:0], value...)
	r.hit.Source = r.source
	if !r.isLenient {
		return nil
	}
	// The decoder has seen comments as spaces, so the original comes from the body.
	colonAndValue, err := r.body.slice(afterName, r.dec.InputOffset())
	if err != nil {
		return err
	}
	_, original, _ := bytes.Cut(colonAndValue, []byte(":"))
	if !jsontext.Value(original).IsValid() {
		r.hit.Text = original
	}
	return nil
}
