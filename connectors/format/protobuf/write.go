package protobuf

import (
	"encoding/binary"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// insertLength puts before dst[start:] its length.
func insertLength(dst []byte, start int) []byte {
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(dst, start, protowire.AppendVarint(length[:0], uint64(len(dst)-start))...)
}

var lacksRequired = typed.Failed(sqlerr.New(sqlerr.NullValueNotAllowed, "the message requires a value"))

// write appends row i of the vectors as a message.
func (m *message) write(dst []byte, vectors []*changelog.Vector, i int) (_ []byte, fault *typed.Fault) {
	if m.unfilled != "" {
		return dst, lacksRequired.In(string(m.unfilled))
	}
	for column, f := range m.fields {
		v := vectors[column]
		switch {
		case v.IsNull(i) && f.required:
			fault = lacksRequired
		case v.IsNull(i):
		case slices.ContainsFunc(f.rivals, func(rival *field) bool { return !vectors[rival.column].IsNull(i) }):
			fault = typed.Failed(sqlerr.New(sqlerr.DataException, "another member of its oneof has a value too"))
		case f.repeated:
			dst, fault = f.writeItems(dst, v, i)
		default:
			dst, fault = f.writeTagged(dst, v, i)
		}
		if fault != nil {
			return dst, fault.In(f.name)
		}
	}
	return dst, nil
}

func (f *field) writeTagged(dst []byte, v *changelog.Vector, i int) ([]byte, *typed.Fault) {
	start := len(dst)
	dst = protowire.AppendTag(dst, f.number, f.wire)
	tagged := len(dst)
	dst, fault := f.write(dst, v, i)
	if f.implicit && !slices.ContainsFunc(dst[tagged:], func(b byte) bool { return b != 0 }) {
		dst = dst[:start]
	}
	return dst, fault
}

func (f *field) writeItems(dst []byte, v *changelog.Vector, i int) (_ []byte, fault *typed.Fault) {
	v.Unpack(i, f.items)
	n := f.items[0].Len()
	if f.packed && n > 0 {
		dst = protowire.AppendTag(dst, f.number, protowire.BytesType)
	}
	start := len(dst)
	for item := 0; item < n && fault == nil; item++ {
		switch {
		case f.packed:
			dst, fault = f.write(dst, f.items[0], item)
		case f.shape != entry:
			dst, fault = f.writeTagged(dst, f.items[0], item)
		default:
			dst = protowire.AppendTag(dst, f.number, f.wire)
			entry := len(dst)
			for part := 0; part < len(f.items) && fault == nil; part++ {
				dst, fault = f.inner.fields[part].writeTagged(dst, f.items[part], item)
			}
			dst = insertLength(dst, entry)
		}
	}
	if f.packed && n > 0 {
		dst = insertLength(dst, start)
	}
	return dst, fault
}

// write appends value i without a tag. A NULL is written as its type's zero.
func (e *element) write(dst []byte, v *changelog.Vector, i int) ([]byte, *typed.Fault) {
	out, err := value{data: e.nullText}, (*sqlerr.Error)(nil)
	switch {
	case v.IsNull(i):
	case e.inner != nil:
		return e.writeMessage(dst, v, i)
	case e.symbols != nil:
		out.word, err = e.numberOf(v.Bytes(i))
	case e.wire == protowire.BytesType:
		out.data, err = e.scalar.Bytes(v, i)
	case e.scalar.Class == typed.Float:
		out.word, err = e.scalar.FloatBits(v, i, bitsOf(e.kind))
	default:
		var x int64
		x, err = e.scalar.Int(v, i, bitsOf(e.kind))
		out.word = wordOf(e.kind, x)
	}
	switch e.wire {
	case protowire.BytesType:
		dst = protowire.AppendBytes(dst, out.data)
	case protowire.Fixed32Type:
		dst = protowire.AppendFixed32(dst, uint32(out.word))
	case protowire.Fixed64Type:
		dst = protowire.AppendFixed64(dst, out.word)
	default:
		dst = protowire.AppendVarint(dst, out.word)
	}
	return dst, typed.Failed(err)
}

// numberOf takes a symbol of the enum, or the digits that an unknown one is read as.
func (e *element) numberOf(name []byte) (uint64, *sqlerr.Error) {
	if symbol := e.symbols.ByName(protoreflect.Name(unsafecast.String(name))); symbol != nil {
		return uint64(symbol.Number()), nil
	}
	number, err := strconv.ParseInt(string(name), 10, 32)
	if err != nil {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "%q is not a symbol of the Protobuf enum", name)
	}
	return uint64(number), nil
}

func (e *element) writeMessage(dst []byte, v *changelog.Vector, i int) ([]byte, *typed.Fault) {
	for _, part := range e.parts {
		part.Reset()
	}
	switch e.shape {
	case wrapper:
		e.parts[0].AppendFrom(v, i)
	case timestamp:
		micros, err := e.scalar.Int(v, i, 64)
		if err != nil {
			return dst, typed.Failed(err)
		}
		e.parts[0].AppendInt(datetime.FloorDiv(micros, datetime.Second))
		e.parts[1].AppendInt(datetime.FloorMod(micros, datetime.Second) * 1000)
	default:
		v.Unpack(i, e.parts)
	}
	start := len(dst)
	dst, fault := e.inner.write(dst, e.parts, 0)
	return insertLength(dst, start), fault
}
