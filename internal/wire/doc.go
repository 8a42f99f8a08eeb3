package wire

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Doc is a difference between two indices.
type Doc struct {
	Op      Op     `json:"op"`
	Index   string `json:"index"`
	ID      string `json:"id"`
	Routing string `json:"routing"`
	// OldRouting is set if the target has the document under another routing, or with "", none.
	OldRouting *string `json:"old_routing"`
	// Type and Parent come from Elasticsearch 5 and 6. Multitype says that the
	// source index has several types, which may share an id.
	Type      string `json:"type"`
	Parent    string `json:"parent"`
	Multitype bool   `json:"multitype"`
	// Backing is the index that held the document, where a data stream has several, which may share an id.
	Backing string `json:"backing"`
	// Source is strict JSON on one line. SourceText stands in for any other.
	Source     jsontext.Value `json:"source"`
	SourceText Bytes          `json:"source_text"`
	// Differing names the fields that differ, for the text view alone.
	Differing []string `json:"-"`
}

// Doc decodes a doc record.
func (r Record) Doc() (Doc, error) { return decodeKind[Doc](r, KindDoc) }

// DocWithoutSource decodes all but the document itself, which it doesn't copy.
func (r Record) DocWithoutSource() (Doc, error) {
	shadowed, err := decodeKind[struct {
		Doc
		Source     skipped `json:"source"`
		SourceText skipped `json:"source_text"`
	}](r, KindDoc)
	return shadowed.Doc, err
}

// skipped takes any value, and keeps nothing.
type skipped struct{}

func (*skipped) UnmarshalJSONFrom(dec *jsontext.Decoder) error { return dec.SkipValue() }

// Head implements Difference.
func (d Doc) Head() Head { return Head{KindDoc, d.Op} }

// AppendJSON implements Difference.
func (d Doc) AppendJSON(dst []byte) []byte {
	dst = appendString(append(d.Head().appendJSON(dst), `,"index":`...), d.Index)
	dst = appendString(append(dst, `,"id":`...), d.ID)
	dst = appendIfSet(dst, `,"routing":`, d.Routing)
	if d.OldRouting != nil {
		dst = appendString(append(dst, `,"old_routing":`...), *d.OldRouting)
	}
	dst = appendIfSet(appendIfSet(dst, `,"type":`, d.Type), `,"parent":`, d.Parent)
	if d.Multitype {
		dst = append(dst, `,"multitype":true`...)
	}
	dst = appendIfSet(dst, `,"backing":`, d.Backing)
	if d.SourceText != "" {
		dst = d.SourceText.appendJSON(append(dst, `,"source_text":`...))
	} else if d.Source != nil {
		dst = append(append(dst, `,"source":`...), d.Source...)
	}
	return append(dst, '}')
}

func appendIfSet(dst []byte, label, text string) []byte {
	if text == "" {
		return dst
	}
	return appendString(append(dst, label...), text)
}

// Describe implements Difference.
func (d Doc) Describe() string {
	text := d.Index + " " + strconv.Quote(d.ID)
	if d.Multitype {
		text += " of type " + d.Type
	}
	if d.Routing != "" {
		text += " routed by " + strconv.Quote(d.Routing)
	}
	why := d.Differing
	if d.OldRouting != nil {
		why = append([]string{"_routing was " + strconv.Quote(*d.OldRouting)}, why...)
	}
	if len(why) > 0 {
		text += "  (" + strings.Join(why, ", ") + ")"
	}
	return text
}
