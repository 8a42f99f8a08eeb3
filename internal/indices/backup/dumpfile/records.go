package dumpfile

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices/lenient"
	"syncpipe/internal/wire"
)

// readRecord reads a line of our own.
func (r *Reader) readRecord(line []byte) (wire.Difference, error) {
	if incomplete := wire.AsIncomplete(line); incomplete != nil {
		return nil, fmt.Errorf("the run that wrote the file failed: %s", incomplete.Message)
	}
	record, err := wire.Parse(line, r.lines.Line())
	if err != nil {
		if format := wire.FormatOf(line); format != "" && format != wire.FormatRecords {
			return nil, fmt.Errorf("a line of %s among records; keep each format in a file of its own", format)
		}
		return nil, err
	}
	difference, mark, err := record.InDump()
	if err != nil {
		return nil, err
	}
	if err := record.Op.Check(); err != nil {
		return nil, err
	}
	r.marks.add(difference, mark, record.Line)
	switch d := difference.(type) {
	case wire.Doc:
		err = checkContent(d)
	case wire.Index:
		if record.Op != wire.Create || d.Definition.Settings.Kind() != '{' || d.Definition.Mappings.Kind() != '{' {
			err = errors.New(`an index record must be a create, with the "settings" and "mappings" of its "definition"`)
		}
	}
	return difference, err
}

func checkContent(doc wire.Doc) error {
	switch {
	case doc.Op == wire.Delete:
		return nil
	case doc.SourceText != "" && doc.Source != nil:
		return errors.New(`the record has both "source" and "source_text"`)
	case doc.SourceText == "" && doc.Source.Kind() != '{':
		return errors.New(`the record has no "source" that is a JSON object`)
	}
	_, err := Content(doc)
	return err
}

// Content returns a document as JSON without comments.
func Content(doc wire.Doc) (jsontext.Value, error) {
	if doc.SourceText == "" {
		return doc.Source, nil
	}
	content, err := lenient.Compact([]byte(doc.SourceText))
	if err != nil {
		return nil, errors.New("the document is not one JSON object")
	}
	return content, nil
}
