package avro

import (
	"encoding/binary"
	"math"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/connectors/format/internal/wire"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func malformed(message string, args ...any) *typed.Fault {
	return typed.Failed(sqlerr.New(sqlerr.InvalidBinaryRepresentation, "malformed Avro: "+message, args...))
}

var (
	cutShort = malformed("the record ends within a value, or is not of this schema")
	tooDeep  = malformed("values are nested more than %d deep", maxDepth)
)

// input is what is left of a record, or of a file.
type input struct{ wire.Input }

func newInput(data []byte) input { return input{wire.Input{Data: data}} }

func (in *input) bytes() []byte { return in.Take(uint64(in.Varint())) }

// index reads a number below n.
func (in *input) index(n int) (int, *typed.Fault) {
	i := in.Varint()
	if in.Overrun {
		return 0, cutShort
	}
	if uint64(i) >= uint64(n) {
		return 0, malformed("choice %d is not one of %d", i, n)
	}
	return int(i), nil
}

// count reads the number of items in the next block of an array or map, which is 0 after the last.
// There may be no more than bytes are left, even of items that take none.
func (in *input) count() int64 {
	n := in.Varint()
	if n < 0 {
		n = -n
		in.Varint()
	}
	if uint64(n) > uint64(len(in.Data)) {
		in.Fail()
		return 0
	}
	return n
}

// skip passes over a value.
func (in *input) skip(s *schema, depth int) (fault *typed.Fault) {
	switch {
	case s.empty:
		return nil
	case depth > maxDepth:
		return tooDeep
	}
	switch s.kind {
	case int32Kind, long, enum:
		in.Varint()
	case bytesKind, stringKind:
		in.bytes()
	case union:
		i, fault := in.index(len(s.parts))
		if fault != nil {
			return fault
		}
		return in.skip(s.parts[i], depth)
	case record:
		for i := 0; i < len(s.parts) && fault == nil; i++ {
			fault = in.skip(s.parts[i], depth+1)
		}
	case array, mapKind:
		for n := in.count(); n > 0 && fault == nil; {
			if s.kind == mapKind {
				in.bytes()
			} else if s.parts[0].empty {
				n = 1
			}
			fault = in.skip(s.parts[0], depth+1)
			if n--; n == 0 {
				n = in.count()
			}
		}
	default:
		in.Take(s.width())
	}
	if in.Overrun {
		return cutShort
	}
	return fault
}

// width returns the size of a value of a kind that has only one.
func (s *schema) width() uint64 {
	switch s.kind {
	case boolean:
		return 1
	case float:
		return 4
	case double:
		return 8
	}
	return uint64(s.size)
}

// read adds a value to v.
func (in *input) read(b *binding, v *changelog.Vector) *typed.Fault {
	if b.kind == union {
		i, fault := in.index(len(b.kids))
		if fault != nil {
			return fault
		}
		b = b.kids[i]
	}
	if b.misfit != nil {
		return b.misfit
	}
	var err *sqlerr.Error
	switch b.kind {
	case null:
		v.AppendNull()
	case int32Kind, long:
		err = b.scalar.AppendInt(v, in.Varint())
	case bytesKind, stringKind:
		err = b.scalar.AppendBytes(v, in.bytes())
	case enum:
		i, fault := in.index(len(b.names))
		if fault != nil {
			return fault
		}
		err = b.scalar.AppendBytes(v, unsafecast.Bytes(b.names[i]))
	case record, array, mapKind:
		return in.readNested(b, v)
	default:
		switch data := in.Take(b.width()); {
		case in.Overrun:
		case b.kind == boolean:
			err = b.scalar.AppendInt(v, int64(data[0]))
		case b.kind == float:
			err = b.scalar.AppendFloat(v, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
		case b.kind == double:
			err = b.scalar.AppendFloat(v, math.Float64frombits(binary.LittleEndian.Uint64(data)))
		default:
			err = b.scalar.AppendBytes(v, data)
		}
	}
	if in.Overrun {
		return cutShort
	}
	return typed.Failed(err)
}

func (in *input) readNested(b *binding, v *changelog.Vector) *typed.Fault {
	for _, part := range b.vectors {
		part.Reset()
	}
	if b.kind == record {
		if fault := in.readFields(b, b.vectors); fault != nil {
			return fault
		}
	} else {
		most := int64(len(in.Data))
		for n := in.count(); n > 0; n = in.count() {
			if most -= n; most < 0 {
				return cutShort
			}
			for range n {
				for i, kid := range b.kids {
					if fault := in.read(kid, b.vectors[i]); fault != nil {
						return fault
					}
				}
			}
		}
	}
	if in.Overrun {
		return cutShort
	}
	b.order = format.AppendNested(v, b.vectors, b.order)
	return nil
}

// readFields adds the fields of a record to the vectors that are wanted.
func (in *input) readFields(b *binding, vectors []*changelog.Vector) *typed.Fault {
	if b.misfit != nil {
		return b.misfit
	}
	for i, kid := range b.kids {
		if kid == nil || vectors[kid.column] == nil {
			if fault := in.skip(b.parts[i], 0); fault != nil {
				return fault
			}
		} else if fault := in.read(kid, vectors[kid.column]); fault != nil {
			return fault.In(kid.name)
		}
	}
	for _, column := range b.absent {
		if vectors[column] != nil {
			vectors[column].AppendNull()
		}
	}
	return nil
}

// readMessage adds the row of a message that holds just one.
func readMessage(b *binding, data []byte, span format.Span, out *format.Rows) {
	in := newInput(data)
	fault := in.readFields(b, out.Cols)
	if fault == nil && len(in.Data) > 0 {
		fault = malformed("%d bytes follow the record, which may be of another schema", len(in.Data))
	}
	if fault != nil {
		out.Reject(out.Len(), fault.At(span))
	} else {
		out.EndRow(1, span)
	}
}
