package parquet

import (
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

// field is an element of a file's schema.
type field struct {
	meta.SchemaElement
	children []*field
	// def counts the fields down to this one that are optional or repeated, and rep the repeated ones.
	def, rep uint8
	// column is a leaf's place in a row group.
	column int
}

// schemaReader turns the list of a schema's elements into a tree.
type schemaReader struct {
	elements []meta.SchemaElement
	leaves   int
}

func (r *schemaReader) read(parent *field, depth int) (*field, *sqlerr.Error) {
	if len(r.elements) == 0 || depth > maxDepth {
		return nil, malformed("the schema is cut short, or nests more than %d deep", maxDepth)
	}
	f := &field{SchemaElement: r.elements[0], column: r.leaves}
	if r.elements = r.elements[1:]; parent != nil {
		if f.def, f.rep = parent.def, parent.rep; f.RepetitionType.V != meta.Required {
			f.def++
		}
		if f.isRepeated() {
			f.rep++
		}
	}
	if f.isLeaf() {
		r.leaves++
	}
	for range f.NumChildren.V {
		child, err := r.read(f, depth+1)
		if err != nil {
			return nil, err
		}
		f.children = append(f.children, child)
	}
	return f, nil
}

func (f *field) isLeaf() bool { return f.Type.Valid && f.NumChildren.V <= 0 }

func (f *field) isRepeated() bool { return f.RepetitionType.V == meta.Repeated }

func (f *field) isBytes() bool {
	return f.Type.V == meta.ByteArray || f.Type.V == meta.FixedLenByteArray || f.Type.V == meta.Int96
}

// width returns the bytes of each value, or else 0.
func (f *field) width() int {
	switch f.Type.V {
	case meta.Int32, meta.Float:
		return 4
	case meta.Int64, meta.Double:
		return 8
	case meta.Int96:
		return 12
	case meta.FixedLenByteArray:
		return max(int(f.TypeLength.V), 0)
	}
	return 0
}

func (f *field) describe() string {
	switch {
	case f.LogicalType.Value != nil:
		return f.LogicalType.String()
	case f.isLeaf():
		return f.Type.V.String()
	}
	return "a group"
}

var (
	physicalClasses = map[meta.Type]typed.Class{
		meta.Boolean: typed.Bool, meta.Int32: typed.Int, meta.Int64: typed.Int, meta.Int96: typed.Instant,
		meta.Float: typed.Float, meta.Double: typed.Float, meta.ByteArray: typed.Bytes, meta.FixedLenByteArray: typed.Bytes,
	}
	convertedMeanings = map[deprecated.ConvertedType]typed.Meaning{
		deprecated.UTF8: {Class: typed.Text}, deprecated.Enum: {Class: typed.Text}, deprecated.Json: {Class: typed.Text},
		deprecated.Date: {Class: typed.Date}, deprecated.Decimal: {Class: typed.Decimal},
		deprecated.TimeMillis: {Class: typed.Time, PerSecond: 1e3}, deprecated.TimeMicros: {Class: typed.Time, PerSecond: 1e6},
		deprecated.TimestampMillis: {Class: typed.Instant, PerSecond: 1e3}, deprecated.TimestampMicros: {Class: typed.Instant, PerSecond: 1e6},
		deprecated.Uint32: {Class: typed.Unsigned}, deprecated.Uint64: {Class: typed.Unsigned},
	}
)

func perSecond(unit meta.TimeUnit) int64 {
	if unit.Value == nil {
		return 0
	}
	return int64(time.Second / unit.Value.Duration())
}

// meaning returns what a leaf's values mean. Its class is 0 if that is unknown, or does not go with how they are stored.
func (f *field) meaning() typed.Meaning {
	stored := physicalClasses[f.Type.V]
	m := typed.Meaning{Class: stored, PerSecond: datetime.Second}
	if converted, known := convertedMeanings[f.ConvertedType.V]; known && f.ConvertedType.Valid {
		m = converted
		m.Precision, m.Scale = int(f.Precision.V), int(f.Scale.V)
	}
	switch t := f.LogicalType.Value.(type) {
	case *meta.StringType, *meta.EnumType, *meta.JsonType:
		m.Class = typed.Text
	case *meta.UUIDType:
		m.Class = typed.UUID
	case *meta.DateType:
		m.Class = typed.Date
	case *meta.DecimalType:
		m = typed.Meaning{Class: typed.Decimal, Precision: int(t.Precision), Scale: int(t.Scale)}
	case *meta.TimeType:
		m = typed.Meaning{Class: typed.Time, PerSecond: perSecond(t.Unit)}
	case *meta.TimestampType:
		if m = (typed.Meaning{Class: typed.Local, PerSecond: perSecond(t.Unit)}); t.IsAdjustedToUTC {
			m.Class = typed.Instant
		}
	case *meta.IntType:
		if !t.IsSigned {
			m.Class = typed.Unsigned
		}
	}
	valid := m.Class == stored
	switch m.Class {
	case typed.Text, typed.UUID:
		valid = stored == typed.Bytes
	case typed.Decimal:
		valid = (stored == typed.Bytes || stored == typed.Int) && m.Scale >= 0 && m.Scale <= decimal.MaxPrecision
	case typed.Unsigned, typed.Date:
		valid = stored == typed.Int
	case typed.Time, typed.Local, typed.Instant:
		valid = (valid || stored == typed.Int) && m.PerSecond > 0
	}
	if !valid {
		m.Class = 0
	}
	return m
}

// node binds a type to a field. It has either a leaf, or a child for each of the type's fields.
type node struct {
	changelog.Column
	// A value is not NULL from the level def on. An array or map has an entry from
	// the level after that, and a further entry has the repetition level rep.
	def, rep uint8
	// children has nil for a field that the file lacks.
	children []*node
	// leaves are all those below the node, as places in its binder.
	leaves []int
}

// leaf is a column of a file, and the type that its values have here.
type leaf struct {
	*field
	path string
	to   changelog.Type
	zone *time.Location
}

func (l *leaf) conversion() *typed.Conversion { return typed.New(l.meaning(), l.to, l.zone) }

type binder struct {
	zone   *time.Location
	leaves []*leaf
}

func names(fields []*field) (list []string) {
	for _, f := range fields {
		list = append(list, f.Name)
	}
	return list
}

// bind returns nil for a field that is always NULL. If isItem, the field's repetition belongs to the array around it.
func (b *binder) bind(c changelog.Column, f *field, path string, isItem bool) (n *node, err *sqlerr.Error) {
	path = strings.TrimPrefix(strings.TrimSuffix(path+"."+c.Name, "."), ".")
	n = &node{Column: c, def: f.def}
	first, kind := len(b.leaves), c.Type.Kind
	var entries *field
	if len(f.children) == 1 && f.children[0].isRepeated() {
		entries = f.children[0]
	}
	_, isNull := f.LogicalType.Value.(*meta.NullType)
	// sources has the field for each of the type's fields.
	var sources []*field
	switch {
	case f.isRepeated() && !isItem:
		if kind == changelog.Array {
			n.def, n.rep, sources, entries = f.def-1, f.rep, []*field{f}, f
		}
	case isNull && !isItem && f.rep == 0:
		return nil, nil
	case f.isLeaf():
		if l := (&leaf{f, path, c.Type, b.zone}); l.conversion() != nil || isNull {
			b.leaves = append(b.leaves, l)
		}
	case kind == changelog.Row:
		for _, place := range typed.Match(c.Type.Fields, names(f.children)) {
			if sources = append(sources, nil); place >= 0 {
				sources[len(sources)-1] = f.children[place]
			}
		}
		entries = nil
	case kind == changelog.Map && entries != nil && len(entries.children) == 2:
		n.rep, sources = entries.rep, entries.children
	case kind == changelog.Array && entries != nil:
		// In older files the repeated field is the element itself.
		if n.rep, sources = entries.rep, entries.children; len(sources) != 1 || entries.Name == "array" || entries.Name == f.Name+"_tuple" {
			sources = []*field{entries}
		}
	}
	for i, source := range sources {
		if n.children = append(n.children, nil); source != nil {
			if n.children[i], err = b.bind(c.Type.Fields[i], source, path, source == entries); err != nil {
				return nil, err
			}
		}
	}
	for i := first; i < len(b.leaves); i++ {
		n.leaves = append(n.leaves, i)
	}
	if n.leaves == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "column %q is %s in the file, which cannot be read as %s", path, f.describe(), c.Type)
	}
	return n, nil
}
