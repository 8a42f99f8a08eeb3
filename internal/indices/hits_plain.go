package indices

import (
	"bytes"

	"syncpipe/internal/indices/jsonscan"
)

// A plainReader reads the hits of a search as servers write them as a rule: with
// no white space around the documents, and no escapes in their ids. It is several
// times as fast as a hitReader, to which it leaves all else, errors included.
type plainReader struct {
	size int // of the whole answer
	rest []byte
	// sourceEnds are the offsets at which the next documents are known to end. Those are not checked.
	sourceEnds []int
	hit        Hit
	// beforeID is the text of the last hit up to its id, which gives index and docType.
	beforeID       []byte
	index, docType string
}

// readPlainly gives each the hits up to the first that it can't read, and counts them.
// whole says that these were all, and that the answer has ended as it should.
func readPlainly(answer []byte, sourceEnds []int, each func(*Hit) error) (delivered int, whole bool, err error) {
	r := plainReader{size: len(answer), rest: answer, sourceEnds: sourceEnds}
	hasResult := r.enter(`"hits":`) // whose list has the same name
	if !hasResult || !r.enter(`"hits":`) || !r.skip("[") {
		return 0, false, nil
	}
	for r.readHit() {
		if err := each(&r.hit); err != nil {
			return delivered, false, err
		}
		delivered++
		if !r.skip(",") {
			return delivered, string(r.rest) == "]}}", nil
		}
	}
	return delivered, false, nil
}

// skip passes over text, if that comes next.
func (r *plainReader) skip(text string) bool {
	found := len(r.rest) >= len(text) && string(r.rest[:len(text)]) == text
	if found {
		r.rest = r.rest[len(text):]
	}
	return found
}

// value returns nil unless a valid one comes next.
func (r *plainReader) value() []byte {
	length := jsonscan.Length(r.rest)
	if length == 0 {
		return nil
	}
	value := r.rest[:length:length]
	r.rest = r.rest[length:]
	return value
}

// source returns nil unless a document comes next.
func (r *plainReader) source() []byte {
	if len(r.sourceEnds) == 0 {
		return r.value()
	}
	length := r.sourceEnds[0] - (r.size - len(r.rest))
	if length <= 0 || r.rest[0] != '{' {
		return nil
	}
	source := r.rest[:length:length]
	r.rest, r.sourceEnds = r.rest[length:], r.sourceEnds[1:]
	return source
}

// text reads a string that has no escapes.
func (r *plainReader) text() (content []byte, ok bool) {
	value := r.value()
	if value == nil || value[0] != '"' || bytes.IndexByte(value, '\\') >= 0 {
		return nil, false
	}
	return value[1 : len(value)-1], true
}

// enter goes into an object, and on to the value behind a label.
func (r *plainReader) enter(label string) bool {
	if !r.skip("{") {
		return false
	}
	for !r.skip(label) {
		if _, ok := r.text(); !ok || !r.skip(":") || r.value() == nil || !r.skip(",") {
			return false
		}
	}
	return true
}

func (r *plainReader) readHit() bool {
	if !r.readUpToID() || !r.readString(&r.hit.ID) {
		return false
	}
	// This is how most hits go on, and it is quicker than a member at a time.
	if r.skip(`,"_score":null,"_source":`) {
		r.hit.Source = r.source()
		if r.hit.Source == nil || (r.skip(`,"sort":`) && r.value() == nil) {
			return false
		}
	}
	for r.skip(",") {
		if !r.readMember() {
			return false
		}
	}
	return r.skip("}")
}

// readUpToID starts a hit. Most start as the one before them did.
func (r *plainReader) readUpToID() bool {
	if r.beforeID != nil && bytes.HasPrefix(r.rest, r.beforeID) {
		r.rest = r.rest[len(r.beforeID):]
	} else {
		start := r.rest
		r.docType = ""
		if !r.skip(`{"_index":`) || !r.readString(&r.index) {
			return false
		}
		if r.skip(`,"_type":`) && !r.readString(&r.docType) {
			return false
		}
		if !r.skip(`,"_id":`) {
			return false
		}
		r.beforeID = start[:len(start)-len(r.rest)]
	}
	r.hit = Hit{}
	r.hit.Index, r.hit.Type = r.index, r.docType
	return true
}

func (r *plainReader) readMember() bool {
	h := &r.hit
	switch {
	case r.skip(`"_score":`), r.skip(`"sort":`), r.skip(`"_ignored":`):
		return r.value() != nil
	case r.skip(`"_source":`):
		h.Source = r.source()
		return h.Source != nil
	case r.skip(`"_routing":`):
		return r.readString(&h.Routing)
	}
	return false
}

func (r *plainReader) readString(into *string) bool {
	content, ok := r.text()
	*into = string(content)
	return ok
}
