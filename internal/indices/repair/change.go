package repair

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/lenient"
	"syncpipe/internal/wire"
)

// maxID is the longest id, in bytes. With a longer one the server refuses the whole request.
const maxID = 512

// A change is a doc record on its way into the target.
type change struct {
	// doc is the record. Its Source is what is sent, even if it came as source_text.
	doc wire.Doc
	// docType and parent are as the target takes them, or "".
	docType, parent string
	// lostItsType says that the source's types are merged in the target. backing, if not "", is the source's
	// backing index, which is merged with the others. Either way another document may come with the same id.
	lostItsType bool
	backing     string
	// skipsIfSame spares the write where the target has an equal document.
	skipsIfSame bool

	outcome    applier.Outcome
	hasOutcome bool
	// inTarget says that the document has been written, or was there already.
	inTarget bool
}

// decode refuses all that could make a server refuse the records around this one.
func (c *change) decode(record wire.Record) error {
	var err error
	c.doc, err = record.Doc()
	if err != nil {
		return err
	}
	doc := &c.doc
	doc.Routing = cmp.Or(doc.Routing, doc.Parent)
	// Were the old routing the new one, the new copy would be deleted as the old.
	sameRouting := doc.OldRouting != nil && *doc.OldRouting == doc.Routing
	if sameRouting || doc.Op == wire.Delete {
		doc.OldRouting = nil
	}
	switch {
	case doc.Index == "":
		return errors.New(`the record has no "index"`)
	case doc.ID == "":
		return errors.New(`the record has no "id"`)
	case len(doc.ID) > maxID:
		return fmt.Errorf("the id has %d bytes, and at most %d are allowed", len(doc.ID), maxID)
	}
	if doc.Op != wire.Delete {
		doc.Source, err = sourceToSend(*doc, record.Raw)
		if err != nil {
			return err
		}
	}
	return indices.CheckName(doc.Index)
}

// sourceToSend returns the document of a create or an update, on one line. line is the whole record.
func sourceToSend(doc wire.Doc, line []byte) ([]byte, error) {
	switch {
	case doc.SourceText != "" && doc.Source != nil:
		return nil, errors.New(`the record has both "source" and "source_text"`)
	case doc.SourceText != "":
		return onOneLine([]byte(doc.SourceText))
	case doc.Source == nil:
		return nil, errors.New(`the record has no "source"`)
	case doc.Source.Kind() != '{':
		return nil, errors.New(`"source" must be a JSON object`)
	}
	// The source is usually the record's last member. Using those bytes lets the decoder's copy be freed.
	beforeBrace := line[:len(line)-1]
	if bytes.HasSuffix(beforeBrace, doc.Source) {
		return beforeBrace[len(beforeBrace)-len(doc.Source):], nil
	}
	return doc.Source, nil
}

// onOneLine makes a source_text fit for _bulk, and changes it only if it must.
func onOneLine(text []byte) ([]byte, error) {
	compact, err := lenient.Compact(text)
	if err != nil {
		return nil, errors.New(`"source_text" must hold one JSON object`)
	}
	if bytes.IndexByte(text, '\n') >= 0 {
		return compact, nil
	}
	return text, nil
}

func (c *change) setOutcome(outcome applier.Outcome) {
	c.outcome = outcome
	c.hasOutcome = true
}

func (c *change) fail(err error) { c.setOutcome(applier.Fail(c.withID(err))) }

func (c *change) retry(err error) { c.setOutcome(applier.Retry(c.withID(err))) }

func (c *change) hold(err error) { c.setOutcome(applier.Hold(0, c.withID(err))) }

// withID says which document an error is about, if its id is fit to be shown.
func (c *change) withID(err error) error {
	if c.doc.ID == "" || len(c.doc.ID) > maxID {
		return err
	}
	return fmt.Errorf("document %q: %w", c.doc.ID, err)
}

// groupsWithDistinctIDs splits the changes that have no outcome yet: the first of each
// id goes into the first group, the second into the second, and so on. An id may come
// under several routings, and on one shard each write changes what the next one finds.
func groupsWithDistinctIDs(changes []*change) [][]*change {
	timesSeen := make(map[string]int, len(changes))
	var groups [][]*change
	for _, c := range changes {
		if c.hasOutcome {
			continue
		}
		i := timesSeen[c.doc.ID]
		timesSeen[c.doc.ID]++
		if i == len(groups) {
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}
