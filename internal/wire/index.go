package wire

import "github.com/go-json-experiment/json/jsontext"

// An Index is an index or a data stream that the target lacks.
type Index struct {
	Index string `json:"index"`
	// Server is where the definition is from, as "opensearch 2.19.1".
	Server     string     `json:"server"`
	Definition Definition `json:"definition"`
	// DataStream says that it is a data stream, which only a template of the target can make.
	DataStream bool `json:"data_stream"`
	// Plain says that it backs no data stream, though its name is like that of an index that does.
	Plain bool `json:"plain"`
	// AliasOf is the source's own name for it, if Index is only an alias there.
	AliasOf string `json:"alias_of"`
}

// A Definition is an index's settings and mappings, as its server gave them.
type Definition struct {
	Settings jsontext.Value `json:"settings"`
	Mappings jsontext.Value `json:"mappings"`
}

// Index decodes an index record.
func (r Record) Index() (Index, error) { return decodeKind[Index](r, KindIndex) }

// Head implements Difference.
func (Index) Head() Head { return Head{KindIndex, Create} }

// AppendJSON implements Difference. The definition's parts must be on one line.
func (x Index) AppendJSON(dst []byte) []byte {
	dst = appendString(append(x.Head().appendJSON(dst), `,"index":`...), x.Index)
	dst = append(appendIfSet(dst, `,"server":`, x.Server), `,"definition":{"settings":`...)
	dst = append(append(dst, x.Definition.Settings...), `,"mappings":`...)
	dst = append(append(dst, x.Definition.Mappings...), '}')
	if x.DataStream {
		dst = append(dst, `,"data_stream":true`...)
	}
	if x.Plain {
		dst = append(dst, `,"plain":true`...)
	}
	return append(appendIfSet(dst, `,"alias_of":`, x.AliasOf), '}')
}

// Describe implements Difference.
func (x Index) Describe() string {
	if x.DataStream {
		return "data stream " + x.Index
	}
	return "index " + x.Index
}
