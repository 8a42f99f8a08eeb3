package wire

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a difference in a definition, such as that of a view or a template.
type Object struct {
	Op   Op     `json:"op"`
	Type string `json:"type"`
	Name string `json:"name"`
	// Why says, in an update, what differs.
	Why []string `json:"why"`
	// Definition is the source's, on one line: SQL as a string, or a cluster's JSON. A delete has none.
	Definition jsontext.Value `json:"definition"`
	// Settings is an object, on one line, of what the definition needs beside it, such as its sql_mode.
	Settings jsontext.Value `json:"settings"`
	// AfterData says that the object would act on a copy of the data, as a trigger does, and so must wait for it.
	AfterData bool `json:"after_data"`
}

// Object decodes an object record.
func (r Record) Object() (Object, error) { return decodeKind[Object](r, KindObject) }

// Head implements Difference.
func (o Object) Head() Head { return Head{KindObject, o.Op} }

// AppendJSON implements Difference.
func (o Object) AppendJSON(dst []byte) []byte {
	dst = appendString(append(o.Head().appendJSON(dst), `,"type":`...), o.Type)
	dst = appendString(append(dst, `,"name":`...), o.Name)
	if len(o.Why) > 0 {
		dst = appendStrings(append(dst, `,"why":`...), o.Why)
	}
	if o.Definition != nil {
		dst = append(append(dst, `,"definition":`...), o.Definition...)
	}
	if o.Settings != nil {
		dst = append(append(dst, `,"settings":`...), o.Settings...)
	}
	if o.AfterData {
		dst = append(dst, `,"after_data":true`...)
	}
	return append(dst, '}')
}

// Describe implements Difference.
func (o Object) Describe() string {
	text := o.Type + " " + o.Name
	if len(o.Why) > 0 {
		text += "  (" + strings.Join(o.Why, "; ") + ")"
	}
	return text
}

// SQLDefinition spells a statement, which may hold any bytes, as an Object's Definition.
func SQLDefinition(statement string) jsontext.Value { return Bytes(statement).appendJSON(nil) }

// SQL returns the statement that SQLDefinition has spelled.
func (o Object) SQL() (string, error) {
	var statement Bytes
	err := statement.UnmarshalJSONFrom(jsontext.NewDecoder(bytes.NewReader(o.Definition)))
	return string(statement), plainly(err)
}
