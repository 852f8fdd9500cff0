package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"streamsql/changelog/decimal"
	"streamsql/connectors/format/internal/typed"
)

// kind is one of Avro's types.
type kind uint8

const (
	null kind = iota
	boolean
	int32Kind
	long
	float
	double
	bytesKind
	stringKind
	record
	enum
	array
	mapKind
	fixed
	union
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "array", "map", "fixed", "union"}

// schema is a parsed type. It may contain itself.
type schema struct {
	kind    kind
	logical string
	meaning typed.Meaning
	// parts are a record's fields, a union's branches, or the items of an array or map.
	parts []*schema
	// names are those of a record's fields, or an enum's symbols.
	names []string
	size  int
	// empty says that its values take no bytes.
	empty bool
}

func (s *schema) String() string {
	if s.kind != union {
		return cmp.Or(s.logical, kindNames[s.kind])
	}
	branches := make([]string, len(s.parts))
	for i, part := range s.parts {
		branches[i] = part.String()
	}
	return strings.Join(branches, " or ")
}

// definition is a type as JSON has it: a name, a union or an object.
type definition struct {
	Type        *definition `json:"type,omitempty"`
	Name        string      `json:"name,omitempty"`
	Namespace   *string     `json:"namespace,omitempty"`
	Fields      []field     `json:"fields,omitempty"`
	Symbols     []string    `json:"symbols,omitempty"`
	Items       *definition `json:"items,omitempty"`
	Values      *definition `json:"values,omitempty"`
	Size        int         `json:"size,omitempty"`
	LogicalType string      `json:"logicalType,omitempty"`
	Precision   int         `json:"precision,omitempty"`
	Scale       int         `json:"scale,omitempty"`
	reference   string
	branches    []definition
}

type field struct {
	Name    string          `json:"name"`
	Type    definition      `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

// object is a definition without its methods.
type object definition

func (d *definition) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &d.reference)
	case '[':
		return json.Unmarshal(text, &d.branches)
	}
	return json.Unmarshal(text, (*object)(d))
}

func (d definition) MarshalJSON() ([]byte, error) {
	switch {
	case d.reference != "":
		return json.Marshal(d.reference)
	case d.branches != nil:
		return json.Marshal(d.branches)
	}
	return json.Marshal(object(d))
}

const (
	// maxSchemaBytes and maxDepth bound the work of parsing a schema. The latter also bounds values of a recursive one.
	maxSchemaBytes = 4 << 20
	maxDepth       = 200
)

// namedTypes are the records, enums and fixeds that have been defined, by full name.
type namedTypes map[string]*schema

func parseSchema(text string) (*schema, error) { return namedTypes{}.parse(text) }

func (named namedTypes) parse(text string) (*schema, error) {
	if len(text) > maxSchemaBytes || nesting(text) > maxDepth {
		return nil, fmt.Errorf("the schema is longer than %d MB, or nested more than %d deep", maxSchemaBytes>>20, maxDepth)
	}
	var d definition
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return nil, fmt.Errorf("expected an Avro schema in JSON: %w", err)
	}
	return named.build(&d, "")
}

// nesting returns how deep the brackets of JSON go.
func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

func (named namedTypes) build(d *definition, space string) (*schema, error) {
	switch {
	case d == nil || d.reference == "" && d.branches == nil && d.Type == nil:
		return nil, errors.New("a type is missing from the schema")
	case d.branches != nil:
		s := &schema{kind: union}
		for i := range d.branches {
			if err := named.addPart(s, &d.branches[i], space); err != nil {
				return nil, err
			}
			if s.parts[i].kind == union {
				return nil, errors.New("the schema has a union within a union")
			}
		}
		return s, nil
	case d.reference != "":
		return named.build(&definition{Type: d}, space)
	case d.Type.reference == "":
		return named.build(d.Type, space)
	}
	name := strings.Replace(d.Type.reference, "error", "record", 1)
	for k, known := range kindNames[:union] {
		if name == known {
			return named.define(&schema{kind: kind(k), names: d.Symbols, size: d.Size}, d, space)
		}
	}
	if s := cmp.Or(named[space+"."+d.Type.reference], named[d.Type.reference], named["."+d.Type.reference]); s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("the schema does not define type %q", d.Type.reference)
}

func (named namedTypes) addPart(s *schema, d *definition, space string) error {
	part, err := named.build(d, space)
	s.parts = append(s.parts, part)
	return err
}

func (named namedTypes) define(s *schema, d *definition, space string) (*schema, error) {
	if s.kind == record || s.kind == enum || s.kind == fixed {
		name := d.Name
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			space, name = name[:dot], name[dot+1:]
		} else if d.Namespace != nil {
			space = *d.Namespace
		}
		if named[space+"."+name] = s; name == "" || s.size < 0 {
			return nil, fmt.Errorf("a %s in the schema has no name, or a negative size", s)
		}
	}
	switch s.kind {
	case array:
		return s, named.addPart(s, d.Items, space)
	case mapKind:
		return s, named.addPart(s, d.Values, space)
	case record:
		empty := true
		s.names = nil
		for i, f := range d.Fields {
			if err := named.addPart(s, &f.Type, space); err != nil {
				return nil, err
			}
			s.names, empty = append(s.names, f.Name), empty && s.parts[i].empty
		}
		s.empty = empty
	default:
		s.empty = s.kind == null || s.kind == fixed && s.size == 0
		s.interpret(d)
	}
	return s, nil
}

var (
	plainClasses = map[kind]typed.Class{
		boolean: typed.Bool, int32Kind: typed.Int, long: typed.Int, float: typed.Float, double: typed.Float,
		bytesKind: typed.Bytes, fixed: typed.Bytes, stringKind: typed.Text, enum: typed.Text,
	}
	logicalTimes = map[string]typed.Meaning{
		"date":                   {Class: typed.Date},
		"time-millis":            {Class: typed.Time, PerSecond: 1e3},
		"time-micros":            {Class: typed.Time, PerSecond: 1e6},
		"timestamp-millis":       {Class: typed.Instant, PerSecond: 1e3},
		"timestamp-micros":       {Class: typed.Instant, PerSecond: 1e6},
		"timestamp-nanos":        {Class: typed.Instant, PerSecond: 1e9},
		"local-timestamp-millis": {Class: typed.Local, PerSecond: 1e3},
		"local-timestamp-micros": {Class: typed.Local, PerSecond: 1e6},
		"local-timestamp-nanos":  {Class: typed.Local, PerSecond: 1e9},
	}
)

// interpret applies a logical type. As Avro asks, one that is unknown or does not fit is ignored.
func (s *schema) interpret(d *definition) {
	s.meaning.Class = plainClasses[s.kind]
	switch when, isTime := logicalTimes[d.LogicalType]; {
	case isTime && s.meaning.Class == typed.Int:
		s.meaning = when
	case d.LogicalType == "uuid" && s.kind == fixed && s.size == 16:
		s.meaning.Class = typed.UUID
	case d.LogicalType == "decimal" && s.meaning.Class == typed.Bytes && 0 <= d.Scale && max(d.Scale, 1) <= d.Precision && d.Precision <= decimal.MaxPrecision:
		s.meaning = typed.Meaning{Class: typed.Decimal, Precision: d.Precision, Scale: d.Scale}
	default:
		return
	}
	s.logical = d.LogicalType
}
