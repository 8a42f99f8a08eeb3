package bulk

import (
	"strconv"

	"syncpipe/internal/indices"
)

// An Action is what an item does to its document.
type Action string

const (
	// Create fails with a conflict if the shard has the id already.
	Create Action = "create"
	// Index writes the document, whether it exists or not.
	Index Action = "index"
	// Delete succeeds even if the document doesn't exist.
	Delete Action = "delete"
)

// An Item is one action of a _bulk request.
type Item struct {
	Action Action
	Ref    indices.Ref
	// Parent and Source are not sent with a Delete. Source must be on one line.
	Parent string
	Source []byte
	// IfSeqNo and IfPrimaryTerm, unless the term is 0, are those that the document must still have.
	IfSeqNo, IfPrimaryTerm int64

	Result Result
}

// A Result is what became of an item.
type Result struct {
	// Status is as in HTTP.
	Status int
	// Err is nil if the item was carried out.
	Err error
}

// size is about how much the item adds to a request.
func (item *Item) size() int64 {
	const punctuation = 64
	ref := item.Ref
	return int64(punctuation + len(ref.Index) + len(ref.ID) + len(ref.Routing) + len(ref.Type) + len(item.Parent) + len(item.Source))
}

// appendTo appends the line of the action, and that of the document if there is one.
func (item *Item) appendTo(dst []byte, dialect indices.Dialect) []byte {
	dst = append(dst, `{"`...)
	dst = append(dst, item.Action...)
	dst = append(dst, `":{`...)
	dst = dialect.AppendRef(dst, item.Ref)
	if item.Parent != "" && item.Action != Delete {
		dst = indices.Quote(append(dst, `,"parent":`...), item.Parent)
	}
	if item.IfPrimaryTerm > 0 {
		dst = strconv.AppendInt(append(dst, `,"if_seq_no":`...), item.IfSeqNo, 10)
		dst = strconv.AppendInt(append(dst, `,"if_primary_term":`...), item.IfPrimaryTerm, 10)
	}
	dst = append(dst, "}}\n"...)
	if item.Action == Delete {
		return dst
	}
	dst = append(dst, item.Source...)
	return append(dst, '\n')
}
