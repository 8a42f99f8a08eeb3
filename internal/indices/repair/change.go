package repair

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// maxID is the longest id, in bytes. With a longer one the server refuses the whole request.
const maxID = 512

// A change is a doc record on its way in. Its Source is what is sent.
type change struct {
	wire.Doc
	// docType and parent are as the target takes them, or "".
	docType, parent string
	// shared says that the id may also be that of another document of the source.
	shared bool

	outcome applier.Outcome
	settled bool
	// again says that the record will soon come back.
	again bool
	wrote bool
}

// decode refuses all that could make a server refuse the records around this one.
func (c *change) decode(rec wire.Record) (err error) {
	if c.Doc, err = rec.Doc(); err != nil {
		return err
	}
	if c.Routing = cmp.Or(c.Routing, c.Parent); c.OldRouting != nil && (*c.OldRouting == c.Routing || c.Op == wire.Delete) {
		c.OldRouting = nil
	}
	switch {
	case c.Index == "":
		return errors.New(`the record has no "index"`)
	case c.ID == "":
		return errors.New(`the record has no "id"`)
	case len(c.ID) > maxID:
		return fmt.Errorf("the id has %d bytes, and at most %d are allowed", len(c.ID), maxID)
	case c.Op == wire.Delete:
	case c.SourceText != "" && c.Source != nil:
		return errors.New(`the record has both "source" and "source_text"`)
	case c.SourceText != "":
		if c.Source, err = oneLine([]byte(c.SourceText)); err != nil {
			return err
		}
	case c.Source == nil:
		return errors.New(`the record has no "source"`)
	case c.Source.Kind() != '{':
		return errors.New(`"source" must be a JSON object`)
	case bytes.HasSuffix(rec.Raw[:len(rec.Raw)-1], c.Source):
		c.Source = rec.Raw[len(rec.Raw)-1-len(c.Source) : len(rec.Raw)-1] // so that the copy needn't stay
	}
	return indices.CheckName(c.Index)
}

func (c *change) settle(outcome applier.Outcome) { c.outcome, c.settled = outcome, true }

func (c *change) fail(err error) { c.settle(applier.Fail(c.name(err))) }

func (c *change) retry(err error) {
	c.again = true
	c.settle(applier.Retry(c.name(err)))
}

func (c *change) hold(err error) {
	c.settle(applier.Hold(0, c.name(err)))
}

func (c *change) name(err error) error {
	if c.ID == "" || len(c.ID) > maxID {
		return err
	}
	return fmt.Errorf("document %q: %w", c.ID, err)
}

// waves splits the unsettled changes of one index so that no id is twice in a wave.
// An id may come under several routings, and on one shard each would spoil the other's look.
func waves(changes []*change) [][]*change {
	seen := make(map[string]int, len(changes))
	var all [][]*change
	for _, c := range changes {
		if c.settled {
			continue
		}
		wave := seen[c.ID]
		if wave == len(all) {
			all = append(all, nil)
		}
		all[wave] = append(all[wave], c)
		seen[c.ID]++
	}
	return all
}
