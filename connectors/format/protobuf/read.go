package protobuf

import (
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func malformed(message string, args ...any) *typed.Fault {
	return typed.Failed(sqlerr.New(sqlerr.InvalidBinaryRepresentation, "malformed Protobuf: "+message, args...))
}

var cutShort = malformed("a field is cut short or has no valid tag")

// consume returns the value that data begins with, and its size, which is negative if it is damaged.
func consume(number protowire.Number, wire protowire.Type, data []byte) (v value, n int) {
	switch wire {
	case protowire.VarintType:
		v.word, n = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		v.data, n = protowire.ConsumeBytes(data)
	case protowire.Fixed64Type:
		v.word, n = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		word, size := protowire.ConsumeFixed32(data)
		v.word, n = uint64(word), size
	default:
		n = protowire.ConsumeFieldValue(number, wire, data)
	}
	return v, n
}

// read adds the fields of a message to the vectors that are wanted.
func (m *message) read(data []byte, vectors []*changelog.Vector) *typed.Fault {
	for _, f := range m.fields {
		f.seen = false
		for _, item := range f.items {
			item.Reset()
		}
	}
	for len(data) > 0 {
		number, wire, n := protowire.ConsumeTag(data)
		if n < 0 {
			return cutShort
		}
		v, size := consume(number, wire, data[n:])
		if size < 0 {
			return cutShort
		}
		data = data[n+size:]
		f := m.find(number)
		if f == nil {
			continue
		}
		for _, rival := range f.rivals {
			rival.seen = false
		}
		if f.column >= 0 && vectors[f.column] != nil {
			if fault := f.note(wire, v); fault != nil {
				return fault.In(f.name)
			}
		}
	}
	for i, f := range m.fields {
		var fault *typed.Fault
		switch v := vectors[i]; {
		case v == nil:
		case !f.defaulted && (!f.seen || f.repeated && f.items[0].Len() == 0):
			v.AppendNull()
		case f.repeated:
			f.order = format.AppendNested(v, f.items, f.order)
		case f.seen:
			fault = f.add(v, f.last)
		default:
			fault = f.add(v, f.fallback)
		}
		if fault != nil {
			return fault.In(f.name)
		}
	}
	return nil
}

// note takes one occurrence of a field. The last counts, but those of a message are merged.
func (f *field) note(wire protowire.Type, v value) (fault *typed.Fault) {
	again := f.seen
	switch f.seen = true; {
	case wire != f.wire && f.repeated && wire == protowire.BytesType:
		for packed := v.data; len(packed) > 0 && fault == nil; {
			item, n := consume(f.number, f.wire, packed)
			if n < 0 {
				return cutShort
			}
			fault, packed = f.add(f.items[0], item), packed[n:]
		}
	case wire != f.wire:
		return malformed("field %d is not sent as a %s is, so the message may be of another type", f.number, f.kind)
	case f.shape == entry:
		return f.inner.read(v.data, f.items)
	case f.repeated:
		return f.add(f.items[0], v)
	case again && f.inner != nil:
		if len(f.merged) == 0 {
			f.merged = append(f.merged, f.last.data...)
		}
		f.merged = append(f.merged, v.data...)
		f.last.data = f.merged
	default:
		f.last, f.merged = v, f.merged[:0]
	}
	return fault
}

// add adds one value to a vector.
func (e *element) add(to *changelog.Vector, v value) *typed.Fault {
	switch {
	case e.inner != nil:
		return e.addMessage(to, v.data)
	case e.wire == protowire.BytesType:
		return typed.Failed(e.scalar.AppendBytes(to, v.data))
	case e.kind == protoreflect.FloatKind:
		return typed.Failed(e.scalar.AppendFloat(to, float64(math.Float32frombits(uint32(v.word)))))
	case e.kind == protoreflect.DoubleKind:
		return typed.Failed(e.scalar.AppendFloat(to, math.Float64frombits(v.word)))
	}
	if e.kind == protoreflect.Sint32Kind {
		v.word &= math.MaxUint32
	}
	x := int64(v.word)
	if isZigZag(e.kind) {
		x = protowire.DecodeZigZag(v.word)
	}
	if bitsOf(e.kind) == 32 {
		if x = int64(int32(x)); e.scalar.Class == typed.Unsigned {
			x = int64(uint32(x))
		}
	}
	if e.symbols == nil {
		return typed.Failed(e.scalar.AppendInt(to, x))
	}
	if symbol := e.symbols.ByNumber(protoreflect.EnumNumber(x)); symbol != nil {
		return typed.Failed(e.scalar.AppendBytes(to, unsafecast.Bytes(string(symbol.Name()))))
	}
	return typed.Failed(e.scalar.AppendBytes(to, strconv.AppendInt(nil, x, 10)))
}

func (e *element) addMessage(to *changelog.Vector, data []byte) *typed.Fault {
	for _, part := range e.parts {
		part.Reset()
	}
	if fault := e.inner.read(data, e.parts); fault != nil {
		return fault
	}
	switch e.shape {
	case wrapper:
		to.AppendFrom(e.parts[0], 0)
	case timestamp:
		seconds, nanos := e.parts[0].Words[0], e.parts[1].Words[0]
		if limit := math.MaxInt64/datetime.Second - 3; seconds > limit || seconds < -limit {
			return typed.Failed(datetime.ErrTimestampRange)
		}
		return typed.Failed(e.scalar.AppendInt(to, seconds*datetime.Second+nanos/1000))
	default:
		to.AppendPacked(e.parts)
	}
	return nil
}
