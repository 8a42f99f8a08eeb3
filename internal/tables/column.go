package tables

import (
	"regexp"
	"strconv"
	"strings"

	"syncpipe/internal/wire"
)

// A Class is a family of types whose values are read and written alike.
type Class int

// The classes. Integer includes BIT and YEAR, Text includes ENUM and SET, and
// Binary includes geometry, which moves as the server's internal bytes.
const (
	Binary Class = iota
	Integer
	Decimal
	Float
	Time
	Text
	JSON
)

// classes has the class of each type. One that is not listed is Binary.
var classes = func() map[string]Class {
	byType := map[string]Class{}
	for class, types := range map[Class]string{
		Integer: "tinyint smallint mediumint int bigint bit year",
		Decimal: "decimal",
		Float:   "float double",
		Time:    "date datetime timestamp time",
		Text:    "char varchar tinytext text mediumtext longtext enum set uuid inet4 inet6",
		JSON:    "json",
	} {
		for name := range strings.FieldsSeq(types) {
			byType[name] = class
		}
	}
	return byType
}()

// A Column is a column as one server has it.
type Column struct {
	Name string
	// Type is the whole type, as "decimal(10,2) unsigned"; Base its first word.
	Type, Base string
	Class      Class
	// Length and Scale are the numbers in Type, or -1. A time's digits are its Scale.
	Length, Scale      int
	Charset, Collation string
	Nullable           bool
	Generated          bool
	// Stamped marks ON UPDATE CURRENT_TIMESTAMP.
	Stamped bool
}

var typePattern = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:,(\d+))?\))?`)

// NewColumn reads a type as SHOW COLUMNS gives it.
func NewColumn(name, columnType, collation string) *Column {
	parts := typePattern.FindStringSubmatch(columnType)
	c := &Column{Name: name, Type: columnType, Base: strings.ToLower(parts[1]), Length: -1, Scale: -1}
	c.Class = classes[c.Base]
	if parts[2] != "" {
		c.Length, _ = strconv.Atoi(parts[2])
	}
	if parts[3] != "" {
		c.Scale, _ = strconv.Atoi(parts[3])
	}
	switch c.Class {
	case Time:
		c.Length, c.Scale = -1, max(c.Length, 0)
	case Decimal:
		c.Scale = max(c.Scale, 0)
	case Text:
		c.Collation = collation
		c.Charset, _, _ = strings.Cut(collation, "_")
	case JSON:
		c.Charset = "utf8mb4"
	case Binary, Integer, Float:
	}
	return c
}

// UTF8 reports whether the column's bytes are its text as a connection gets it.
func (c *Column) UTF8() bool { return strings.HasPrefix(c.Charset, "utf8") }

// Numeric reports whether the column holds numbers.
func (c *Column) Numeric() bool { return c.Class == Integer || c.Class == Decimal || c.Class == Float }

// IsExactNumber reports whether the column holds numbers that are never rounded in binary.
func (c *Column) IsExactNumber() bool { return c.Class == Integer || c.Class == Decimal }

// IsPlainInteger reports whether the column takes every whole number as it is, unlike a YEAR or a BIT.
func (c *Column) IsPlainInteger() bool { return c.Class == Integer && strings.HasSuffix(c.Base, "int") }

// IsSet reports whether the column is a SET.
func (c *Column) IsSet() bool { return c.Base == "set" }

// Listed reports whether the column is an ENUM or SET, which sort by the place
// of a value in the list, but compare with a string as text.
func (c *Column) Listed() bool { return c.Base == "enum" || c.Base == "set" }

// Members returns the list of an ENUM or SET.
func (c *Column) Members() []string {
	if !c.Listed() {
		return nil
	}
	members := strings.Split(c.Type[strings.Index(c.Type, "('")+2:strings.LastIndex(c.Type, "')")], "','")
	for i, member := range members {
		members[i] = strings.ReplaceAll(member, "''", "'")
	}
	return members
}

// Large reports whether a value may be longer than a row.
func (c *Column) Large() bool {
	isBlobOrGeometry := c.Class == Binary && !strings.HasSuffix(c.Base, "binary")
	return strings.HasSuffix(c.Base, "text") || c.Class == JSON || isBlobOrGeometry
}

// Quoted is the column's name in backticks.
func (c *Column) Quoted() string { return Quote(c.Name) }

// Ordered returns the column as ranges of keys use it: an ENUM or SET as its number.
func (c *Column) Ordered() *Column {
	if !c.Listed() {
		return c
	}
	ordinal := *c
	ordinal.Class = Integer
	return &ordinal
}

// Value turns the text that a server has sent into a record's value.
func (c *Column) Value(text string) wire.Value {
	switch {
	case c.Class == Integer && fitsDouble(text):
		return wire.Value{Form: wire.Number, Text: text}
	case c.Class == Float:
		return wire.Value{Form: wire.Number, Text: c.Canonical(text)}
	}
	return wire.Value{Form: wire.String, Text: text}
}

// fitsDouble reports whether a reader of JSON that makes a double of every number would keep an integer exact.
func fitsDouble(integer string) bool {
	const alwaysExact = 15 // digits
	if len(integer) <= alwaysExact {
		return true
	}
	n, err := strconv.ParseInt(integer, 10, 64)
	return err == nil && n >= -1<<53 && n <= 1<<53
}

// Canonical drops from a value's text what only the column's type has put there.
func (c *Column) Canonical(text string) string {
	switch c.Class {
	case Float:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			if size := max(f, -f); size != 0 && (size < 1e-6 || size >= 1e15) {
				return strconv.FormatFloat(f, 'e', -1, 64)
			}
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
	case Decimal, Time:
		if strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		return strings.TrimSuffix(text, " 00:00:00")
	default:
	}
	return text
}

// NameList joins the quoted names.
func NameList(columns []*Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Quoted()
	}
	return strings.Join(names, ",")
}
