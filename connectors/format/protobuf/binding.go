package protobuf

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"streamsql/changelog"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

// message joins a message type to some columns. It is for one goroutine.
type message struct {
	// fields follow the columns.
	fields []*field
	// low finds those with small numbers, and high the rest. They also have the
	// members of a oneof that are no column, since those clear their rivals.
	low  []*field
	high map[protowire.Number]*field
	// unfilled names a required field that has no column.
	unfilled protoreflect.Name
}

const lowNumbers = 256

// field joins a field to a column.
type field struct {
	name   string
	number protowire.Number
	// column is its place among its kin, or -1.
	column int
	// rivals are the other members of its oneof that are columns.
	rivals []*field
	// element is the field's one value, or each of those of a list or map.
	element
	repeated, packed, required bool
	// implicit says that a zero is not written, and defaulted that absence is read as fallback.
	implicit, defaulted bool
	fallback            value
	// items has the elements of a list, or the keys and values of a map.
	items []*changelog.Vector
	order []int32

	// These are what the message being read has for it. Merged is a buffer.
	last   value
	seen   bool
	merged []byte
}

// value is one as it is sent: a number, or else bytes.
type value struct {
	word uint64
	data []byte
}

// element is the type of one value.
type element struct {
	kind   protoreflect.Kind
	wire   protowire.Type
	scalar *typed.Conversion
	// symbols is set for an enum that is read as text.
	symbols protoreflect.EnumValueDescriptors
	// inner is set for a message, whose fields go into parts.
	inner *message
	shape shape
	parts []*changelog.Vector
	// nullText is what is written for a NULL that cannot be left out.
	nullText []byte
}

// shape is what a message stands for.
type shape uint8

const (
	row shape = iota
	entry
	wrapper
	timestamp
)

var (
	wireTypes = map[protoreflect.Kind]protowire.Type{
		protoreflect.Fixed32Kind: protowire.Fixed32Type, protoreflect.Sfixed32Kind: protowire.Fixed32Type, protoreflect.FloatKind: protowire.Fixed32Type,
		protoreflect.Fixed64Kind: protowire.Fixed64Type, protoreflect.Sfixed64Kind: protowire.Fixed64Type, protoreflect.DoubleKind: protowire.Fixed64Type,
		protoreflect.StringKind: protowire.BytesType, protoreflect.BytesKind: protowire.BytesType, protoreflect.MessageKind: protowire.BytesType,
	}
	classes = map[protoreflect.Kind]typed.Class{
		protoreflect.BoolKind: typed.Bool, protoreflect.FloatKind: typed.Float, protoreflect.DoubleKind: typed.Float,
		protoreflect.StringKind: typed.Text, protoreflect.BytesKind: typed.Bytes, protoreflect.EnumKind: typed.Int,
		protoreflect.Int32Kind: typed.Int, protoreflect.Sint32Kind: typed.Int, protoreflect.Sfixed32Kind: typed.Int,
		protoreflect.Int64Kind: typed.Int, protoreflect.Sint64Kind: typed.Int, protoreflect.Sfixed64Kind: typed.Int,
		protoreflect.Uint32Kind: typed.Unsigned, protoreflect.Fixed32Kind: typed.Unsigned,
		protoreflect.Uint64Kind: typed.Unsigned, protoreflect.Fixed64Kind: typed.Unsigned,
	}
)

func (m *message) index(f *field) {
	if f.number >= lowNumbers {
		m.high[f.number] = f
		return
	}
	for len(m.low) <= int(f.number) {
		m.low = append(m.low, nil)
	}
	m.low[f.number] = f
}

func (m *message) find(number protowire.Number) *field {
	if int(number) < len(m.low) {
		return m.low[number]
	}
	return m.high[number]
}

func (c *codec) bindMessage(d protoreflect.MessageDescriptor, columns []changelog.Column) (*message, *typed.Fault) {
	m, all := &message{high: map[protowire.Number]*field{}}, d.Fields()
	names := make([]string, all.Len())
	for i := range names {
		names[i] = string(all.Get(i).Name())
	}
	for column, place := range typed.Match(columns, names) {
		if place < 0 {
			return nil, typed.Failed(sqlerr.New(sqlerr.UndefinedColumn, "message %s has no such field", d.FullName())).In(columns[column].Label())
		}
		f, fault := c.bindField(all.Get(place), columns[column].Type)
		if fault != nil {
			return nil, fault.In(columns[column].Label())
		}
		f.name, f.column, m.fields = columns[column].Label(), column, append(m.fields, f)
		m.index(f)
	}
	for i := range all.Len() {
		fd := all.Get(i)
		f, oneof := m.find(fd.Number()), fd.ContainingOneof()
		if f == nil && fd.Cardinality() == protoreflect.Required {
			m.unfilled = fd.Name()
		}
		if oneof == nil {
			continue
		}
		if f == nil {
			f = &field{number: fd.Number(), column: -1}
			m.index(f)
		}
		for _, rival := range m.fields {
			if rival != f && oneof.Fields().ByNumber(rival.number) != nil {
				f.rivals = append(f.rivals, rival)
			}
		}
	}
	return m, nil
}

func misfit(d protoreflect.FieldDescriptor, t changelog.Type) *typed.Fault {
	what := d.Kind().String()
	if d.IsMap() {
		what = "map"
	} else if d.IsList() {
		what = "repeated " + what
	}
	return typed.Failed(sqlerr.New(sqlerr.DatatypeMismatch, "type %s does not go with Protobuf's %s", t, what))
}

func (c *codec) bindField(d protoreflect.FieldDescriptor, t changelog.Type) (*field, *typed.Fault) {
	f := &field{
		number: d.Number(), repeated: d.IsList() || d.IsMap(), packed: d.IsPacked(), required: d.Cardinality() == protoreflect.Required,
		defaulted: readDefaults.Get(c.Options),
	}
	switch {
	case d.IsMap() && t.Kind != changelog.Map, d.IsList() && t.Kind != changelog.Array:
		return nil, misfit(d, t)
	case f.repeated:
		if f.items = changelog.NewParts(t); d.IsList() {
			t = t.Elem()
		}
	case d.Message() == nil:
		f.implicit, f.fallback = !d.HasPresence(), defaultOf(d)
		f.defaulted = f.defaulted || f.implicit
	}
	return f, c.bindElement(&f.element, d, t)
}

func (c *codec) bindElement(e *element, d protoreflect.FieldDescriptor, t changelog.Type) (fault *typed.Fault) {
	e.kind, e.wire = d.Kind(), wireTypes[d.Kind()]
	if e.kind != protoreflect.MessageKind {
		class := classes[e.kind]
		if e.kind == protoreflect.EnumKind && t.Kind.IsText() {
			class, e.symbols = typed.Text, d.Enum().Values()
		}
		if e.scalar = typed.New(typed.Meaning{Class: class}, t, c.Zone); e.scalar == nil {
			return misfit(d, t)
		}
		if e.kind == protoreflect.StringKind {
			e.nullText = []byte(nullString.Get(c.Options))
		}
		return nil
	}
	columns, inner := t.Fields, d.Message()
	switch {
	case d.IsMap():
		e.shape, columns = entry, []changelog.Column{{Name: "key", Type: t.Fields[0].Type}, {Name: "value", Type: t.Elem()}}
	case t.Kind == changelog.Row:
	case inner.FullName() == "google.protobuf.Timestamp" && t.Kind.IsTimestamp():
		e.shape, columns = timestamp, []changelog.Column{{Name: "seconds", Type: changelog.Int8.Type()}, {Name: "nanos", Type: changelog.Int4.Type()}}
		e.scalar = typed.New(typed.Meaning{Class: typed.Instant, PerSecond: 1e6}, t, c.Zone)
	case inner.ParentFile().Path() == "google/protobuf/wrappers.proto":
		e.shape, columns = wrapper, []changelog.Column{{Name: "value", Type: t}}
	default:
		return misfit(d, t)
	}
	e.parts = changelog.NewParts(changelog.RowOf(columns...))
	if e.inner, fault = c.bindMessage(inner, columns); fault == nil && e.shape == entry {
		for _, f := range e.inner.fields {
			f.defaulted, f.implicit = true, false
		}
	}
	return fault
}

// defaultOf returns the default of a field that is not a message, as it would be sent.
func defaultOf(d protoreflect.FieldDescriptor) value {
	switch x := d.Default(); {
	case d.Kind() == protoreflect.EnumKind:
		return value{word: uint64(x.Enum())}
	case d.Kind() == protoreflect.BoolKind:
		return value{word: protowire.EncodeBool(x.Bool())}
	case d.Kind() == protoreflect.StringKind:
		return value{data: []byte(x.String())}
	case d.Kind() == protoreflect.BytesKind:
		return value{data: x.Bytes()}
	case d.Kind() == protoreflect.FloatKind:
		return value{word: uint64(math.Float32bits(float32(x.Float())))}
	case d.Kind() == protoreflect.DoubleKind:
		return value{word: math.Float64bits(x.Float())}
	case classes[d.Kind()] == typed.Unsigned:
		return value{word: x.Uint()}
	default:
		return value{word: wordOf(d.Kind(), x.Int())}
	}
}

func isZigZag(k protoreflect.Kind) bool {
	return k == protoreflect.Sint32Kind || k == protoreflect.Sint64Kind
}

func wordOf(k protoreflect.Kind, x int64) uint64 {
	if isZigZag(k) {
		return protowire.EncodeZigZag(x)
	}
	return uint64(x)
}

func bitsOf(k protoreflect.Kind) int {
	switch k {
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind, protoreflect.Uint32Kind, protoreflect.Fixed32Kind,
		protoreflect.EnumKind, protoreflect.FloatKind:
		return 32
	}
	return 64
}
