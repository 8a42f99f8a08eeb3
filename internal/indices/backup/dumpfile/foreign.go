package dumpfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices/lenient"
	"syncpipe/internal/wire"
)

// A name is an id or a routing. A server takes a number for its digits.
type name string

func (n *name) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	switch value.Kind() {
	case '"':
		text, err := jsontext.AppendUnquote(nil, value)
		*n = name(text)
		return err
	case '0':
		*n = name(value)
	case 'n':
	default:
		return errors.New("want a string")
	}
	return nil
}

// routes are the members that choose a shard, in the spellings of all versions.
type routes struct {
	Routing      name `json:"routing"`
	Parent       name `json:"parent"`
	UnderRouting name `json:"_routing"`
	UnderParent  name `json:"_parent"`
}

func (r routes) routing() string { return string(cmp.Or(r.UnderRouting, r.Routing)) }
func (r routes) parent() string  { return string(cmp.Or(r.UnderParent, r.Parent)) }

// A place names a document in a hit, or in an action of a _bulk body.
type place struct {
	Index name `json:"_index"`
	Type  name `json:"_type"`
	ID    name `json:"_id"`
	routes
}

func (p place) doc(op wire.Op) wire.Doc {
	doc := wire.Doc{Op: op, Index: cmp.Or(string(p.Index), Nameless), ID: string(p.ID), Routing: p.routing(), Parent: p.parent()}
	if p.Type != "_doc" { // which stands for no type
		doc.Type = string(p.Type)
	}
	return doc
}

// readHit reads a line of elasticdump, which is a hit as a search gave it.
func readHit(line []byte) (wire.Doc, error) {
	var hit struct {
		place
		// Old servers put the routing and the parent here.
		Fields struct {
			Routing name `json:"_routing"`
			Parent  name `json:"_parent"`
		} `json:"fields"`
		Source jsontext.Value `json:"_source"`
	}
	if err := json.Unmarshal(line, &hit, lenient.Options...); err != nil {
		return wire.Doc{}, malformed(wire.FormatElasticdump, err)
	}
	if hit.Source == nil {
		return wire.Doc{}, fmt.Errorf(`not a line of %s, as the first was: it has no "_source"`, wire.FormatElasticdump)
	}
	doc := hit.doc(wire.Create)
	doc.Routing = cmp.Or(doc.Routing, string(hit.Fields.Routing))
	doc.Parent = cmp.Or(doc.Parent, string(hit.Fields.Parent))
	return withContent(doc, hit.Source)
}

// An action is the first line of an item in a _bulk body.
type action struct {
	place
	Pipeline     name           `json:"pipeline"`
	Version      jsontext.Value `json:"version"`
	UnderVersion jsontext.Value `json:"_version"`
	IfSeqNo      jsontext.Value `json:"if_seq_no"`
}

// readAction reads an item of a _bulk body, which except for a delete goes on in the next line.
func (r *Reader) readAction(line []byte, entry *Entry) error {
	verb, item, err := parseAction(line)
	if err != nil {
		return err
	}
	entry.IfAbsent = verb == "create"
	entry.Versioned = item.Version != nil || item.UnderVersion != nil || item.IfSeqNo != nil
	if verb == "delete" {
		entry.Record = item.doc(wire.Delete)
		return nil
	}
	content, err := r.nextLine()
	if errors.Is(err, io.EOF) {
		return placedError{fmt.Errorf("line %d: the file is cut short: no document follows this action", entry.Line)}
	}
	if err != nil {
		return err
	}
	if looksLikeAction(content) {
		return fmt.Errorf("want the document for the action in line %d, got another action", entry.Line)
	}
	entry.Record, err = withContent(item.doc(wire.Create), bytes.Clone(content))
	return err
}

func parseAction(line []byte) (verb string, item action, err error) {
	if wire.FormatOf(line) != wire.FormatBulk {
		return "", action{}, fmt.Errorf(`want an action of %s, such as {"index":{"_id":"1"}}`, wire.FormatBulk)
	}
	var byVerb map[string]action
	if err := json.Unmarshal(line, &byVerb); err != nil {
		return "", action{}, malformed(wire.FormatBulk, err)
	}
	for verb, item = range byVerb { // of which there is one
		switch {
		case verb == "update":
			err = errors.New("an update holds only a part of its document, and a record holds all of it; send this file to _bulk itself")
		case item.Pipeline != "" && item.Pipeline != "_none":
			err = fmt.Errorf("the pipeline %q would change the document; send this file to _bulk itself", item.Pipeline)
		case item.ID == "":
			err = errors.New(`the action has no "_id", so its document can't be compared, nor written twice without harm; send this file to _bulk itself`)
		}
	}
	return verb, item, err
}

// looksLikeAction shows that a line was lost. A document may have a field named index, but hardly one that holds an _id.
func looksLikeAction(line []byte) bool {
	if !bytes.Contains(line, []byte(`"_id"`)) {
		return false
	}
	_, _, err := parseAction(line)
	return err == nil
}

// withContent gives a record its document, as source_text if only a server would take that for JSON.
func withContent(doc wire.Doc, content jsontext.Value) (wire.Doc, error) {
	doc.Routing = cmp.Or(doc.Routing, doc.Parent)
	if content.Kind() == '{' && content.IsValid() {
		doc.Source = content
		return doc, nil
	}
	doc.SourceText = wire.Bytes(content)
	_, err := Content(doc)
	return doc, err
}

// malformed rewords a decoder's error without Go's types.
func malformed(format wire.Format, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("malformed line of %s, at byte %d: %w", format, syntax.ByteOffset+1, syntax.Err)
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok && meaning.JSONPointer != "" {
		return fmt.Errorf("malformed line of %s: field %s has the wrong type of value", format, meaning.JSONPointer)
	}
	return fmt.Errorf("malformed line of %s: want a JSON object", format)
}

// foreignError says what a first line of no known format may be.
func foreignError(line []byte) error {
	const foreign = "not a dump of esdump or elasticdump, nor a _bulk body"
	syntaxErr := json.Unmarshal(line, new(jsontext.Value), lenient.Options...)
	switch {
	case line[0] == '[':
		return fmt.Errorf("%s: it starts a JSON array, and each document must have a line of its own", foreign)
	case string(line) == "{":
		return fmt.Errorf("%s: it starts indented JSON, and each document must have a line of its own", foreign)
	case line[0] == '{' && syntaxErr != nil:
		return malformed("JSON", syntaxErr)
	case syntaxErr == nil && (line[0] == '{' || line[0] == '"'): // elasticdump writes settings as a string
		return fmt.Errorf("%s: it names no document; of elasticdump's files, only those of --type=data without --sourceOnly do", foreign)
	}
	return fmt.Errorf("%s: want a JSON object, got %.40q", foreign, line)
}
