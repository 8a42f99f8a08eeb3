// Package dumpfile reads the files in which documents are kept: our own dumps,
// elasticdump's, and _bulk bodies. It also tells whether a file is all there.
package dumpfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// Nameless is the index of a document for which the file names none. No server allows it as a name.
const Nameless = "_"

// maxName is the most bytes that a server allows in an id. Other names are shorter.
const maxName = 512

// An Entry is one record of a file, or what stands for one in another format.
type Entry struct {
	// Line is where it starts.
	Line int64
	// Record is a wire.Doc, a wire.Index or a wire.Object.
	Record wire.Difference
	// IfAbsent marks a create of a _bulk body, which leaves a document that exists as it is.
	IfAbsent bool
	// Versioned marks an action of a _bulk body that depends on a version, which no record carries.
	Versioned bool
}

// A Reader returns the entries of a file, plain or compressed.
type Reader struct {
	lines  *wire.Scanner
	format wire.Format // as the first line has shown it
	marks  marks
	// typeOf has the mapping type of each index in a file of another format than ours.
	typeOf map[string]string
}

// NewReader returns a Reader that refuses lines longer than maxLine bytes.
func NewReader(in io.Reader, maxLine int) *Reader {
	return &Reader{lines: wire.NewScanner(in, wire.Lines, maxLine), typeOf: map[string]string{}}
}

// Next returns the next entry, or io.EOF. Any other error names its line.
func (r *Reader) Next() (Entry, error) {
	line, err := r.nextLine()
	if errors.Is(err, io.EOF) && r.format == "" {
		return Entry{}, errors.New("the file is empty, or was cut before its first line")
	}
	if err != nil {
		return Entry{}, err
	}
	if r.format == "" {
		r.format = wire.FormatOf(line)
	}
	entry := Entry{Line: r.lines.Line()}
	switch r.format {
	case wire.FormatRecords:
		entry.Record, err = r.readRecord(line)
	case wire.FormatElasticdump:
		entry.Record, err = readHit(line)
	case wire.FormatBulk:
		err = r.readAction(line, &entry)
	default:
		err = foreignError(line)
	}
	if err == nil {
		err = r.check(entry.Record)
	}
	if _, hasPlace := errors.AsType[placedError](err); err != nil && !hasPlace {
		err = fmt.Errorf("line %d: %w", r.lines.Line(), err)
	}
	return entry, err
}

// A placedError names its line already.
type placedError struct{ error }

// nextLine skips empty lines. What it returns is valid until the next call.
func (r *Reader) nextLine() ([]byte, error) {
	for {
		line, err := r.lines.Next()
		if errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil {
			return nil, placedError{err}
		}
		// Where files were joined, each may have brought a byte-order mark.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if !utf8.Valid(line) {
			return nil, placedError{fmt.Errorf("line %d: this is not UTF-8 text, nor gzip or zstd that holds some", r.lines.Line())}
		}
		if len(line) > 0 {
			return line, nil
		}
	}
}

// check refuses a record that names nothing that a cluster could hold.
func (r *Reader) check(record wire.Difference) error {
	if index, ok := record.(wire.Index); ok {
		return checkIndexName(index.Index)
	}
	doc, ok := record.(wire.Doc)
	switch {
	case !ok:
		return nil
	case doc.ID == "":
		return errors.New("the document has no id, so it can't be compared, nor written twice without harm")
	case len(doc.ID) > maxName || len(doc.Type) > maxName || len(doc.Backing) > maxName:
		return fmt.Errorf("an id, or the name of a type or an index, may have %d bytes at most", maxName)
	}
	if r.format != wire.FormatRecords {
		if err := r.checkOneType(doc); err != nil {
			return err
		}
	}
	if doc.Index == Nameless {
		return nil
	}
	return checkIndexName(doc.Index)
}

func checkIndexName(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("the name of the index has %d bytes, which no server allows", len(name))
	}
	return indices.CheckName(name)
}

// checkOneType is needed because only our own records say beforehand that types may share an id.
func (r *Reader) checkOneType(doc wire.Doc) error {
	if doc.Type == "" {
		return nil
	}
	earlier, seen := r.typeOf[doc.Index]
	if seen && earlier != doc.Type {
		return fmt.Errorf("index %s has the types %q and %q, which may share an id; give each type a file and an index of its own", doc.Index, earlier, doc.Type)
	}
	r.typeOf[doc.Index] = doc.Type
	return nil
}
