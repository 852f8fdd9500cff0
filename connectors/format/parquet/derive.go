package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
)

const (
	// portablePrecision is the most digits of a decimal that other systems read. A numeric with more, or with no limit, is written as text.
	portablePrecision = 38
	int64Precision    = 18
)

func group(name string, repetition meta.FieldRepetitionType, children int) meta.SchemaElement {
	return meta.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(int32(children))}
}

// annotate gives an element its logical type, and the older name of that.
func annotate(e *meta.SchemaElement, logical meta.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

// appendElements appends the schema that a column is written with.
func appendElements(dst []meta.SchemaElement, name string, t changelog.Type, repetition meta.FieldRepetitionType) []meta.SchemaElement {
	e := group(name, repetition, 1)
	switch t.Kind {
	case changelog.Row:
		dst = append(dst, group(name, repetition, len(t.Fields)))
		for _, f := range t.Fields {
			dst = appendElements(dst, f.Label(), f.Type, meta.Optional)
		}
		return dst
	case changelog.Array:
		annotate(&e, &meta.ListType{}, deprecated.List)
		return appendElements(append(dst, e, group("list", meta.Repeated, 1)), "element", t.Elem(), meta.Optional)
	case changelog.Map:
		annotate(&e, &meta.MapType{}, deprecated.Map)
		dst = appendElements(append(dst, e, group("key_value", meta.Repeated, 2)), "key", t.Fields[0].Type, meta.Required)
		return appendElements(dst, "value", t.Elem(), meta.Optional)
	}
	e.NumChildren.Reset()
	e.Type.Set(describeLeaf(&e, t))
	return append(dst, e)
}

// describeLeaf annotates the element of a simple type, and returns how its values are stored.
func describeLeaf(e *meta.SchemaElement, t changelog.Type) meta.Type {
	micros := meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch t.Kind {
	case changelog.Bool:
		return meta.Boolean
	case changelog.Int2:
		annotate(e, &meta.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
		return meta.Int32
	case changelog.Int4:
		return meta.Int32
	case changelog.Int8:
		return meta.Int64
	case changelog.Float4:
		return meta.Float
	case changelog.Float8:
		return meta.Double
	case changelog.Bytea:
		return meta.ByteArray
	case changelog.Date:
		annotate(e, &meta.DateType{}, deprecated.Date)
		return meta.Int32
	case changelog.Time:
		e.LogicalType.Value = &meta.TimeType{Unit: micros}
		return meta.Int64
	case changelog.Timestamp, changelog.TimestampTZ:
		annotate(e, &meta.TimestampType{IsAdjustedToUTC: t.Kind == changelog.TimestampTZ, Unit: micros}, deprecated.TimestampMicros)
		return meta.Int64
	case changelog.UUID:
		e.LogicalType.Value, e.TypeLength = &meta.UUIDType{}, thrift.New[int32](16)
		return meta.FixedLenByteArray
	case changelog.Numeric:
		if t.Modified && t.Precision <= portablePrecision && t.Scale >= 0 && t.Scale <= t.Precision {
			annotate(e, &meta.DecimalType{Precision: t.Precision, Scale: t.Scale}, deprecated.Decimal)
			if e.Precision, e.Scale = thrift.New(t.Precision), thrift.New(t.Scale); t.Precision <= int64Precision {
				return meta.Int64
			}
			e.TypeLength.Set(16)
			return meta.FixedLenByteArray
		}
	}
	annotate(e, &meta.StringType{}, deprecated.UTF8)
	return meta.ByteArray
}
