package pgtype

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// An array is its number of dimensions, whether it holds a NULL, the OID of its
// elements, a length and a lower bound for each dimension, and a field for each
// element. An int2vector or an oidvector is an array from 0 that has one dimension, even
// when it is empty, and no NULL. A record is its number of fields, and then an OID and a field for each.

func arrayEncoder(t changelog.Type, zone *time.Location) EncodeFunc {
	elem, lowerBound := t.Elem(), t.FirstSubscript()
	encode, oid, elements := Encoder(elem, zone), OID(elem), changelog.NewVector(elem)
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		elements.Reset()
		var hasNull uint32
		for stored := changelog.Elements(v.Bytes(i)); len(stored) > 0; stored = elements.ReadValue(stored) {
			if changelog.StartsWithNull(stored) {
				hasNull = 1
			}
		}
		shape := changelog.ShapeOf(v.Bytes(i))
		if t.Alias.IsVector() {
			shape.N = 1
		}
		dst = appendUint32s(dst, uint32(shape.N), hasNull, oid)
		for _, length := range shape.Lengths[:shape.N] {
			dst = appendUint32s(dst, uint32(length), uint32(lowerBound))
		}
		for e := range elements.Len() {
			dst = AppendField(dst, encode, elements, e)
		}
		return dst
	}
}

func rowEncoder(fields []changelog.Column, zone *time.Location) EncodeFunc {
	row := changelog.NewBatch(changelog.TypesOf(fields))
	encoders := make([]EncodeFunc, len(fields))
	for f, field := range fields {
		encoders[f] = Encoder(field.Type, zone)
	}
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		row.Reset()
		changelog.ReadRow(row.Cols, v.Bytes(i))
		dst = appendUint32s(dst, uint32(len(fields)))
		for f, value := range row.Cols {
			dst = AppendField(appendUint32s(dst, OID(value.Type)), encoders[f], value, 0)
		}
		return dst
	}
}

var errVector = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid int2vector or oidvector data").
	WithDetail("It must have one dimension, that begins at 0, and no NULL.")

func arrayDecoder(t changelog.Type, zone *time.Location) DecodeFunc {
	element, r, vector := newMember(t.Elem(), zone), nestedReader{kind: changelog.Array}, t.Alias.IsVector()
	return func(v *changelog.Vector, data []byte) *sqlerr.Error {
		r.begin(data)
		dimensions, hasNull := r.int32(), r.int32()
		r.expectType(t.Elem())
		switch {
		case dimensions < 0 || hasNull&^1 != 0:
			r.fail(malformed(r.kind))
		case vector && dimensions > 1:
			r.fail(errVector)
		case dimensions > changelog.MaxDimensions:
			r.fail(changelog.ErrDimensions)
		}
		var shape changelog.Shape
		for ; shape.N < dimensions && r.err == nil; shape.N++ {
			switch length, lowerBound := r.int32(), r.int32(); {
			case length < 0:
				r.fail(malformed(r.kind))
			case vector && lowerBound != 0:
				r.fail(errVector)
			case length > 0 && lowerBound != 1 && int64(lowerBound) != t.FirstSubscript():
				r.fail(pgtext.ErrLowerBound)
			default:
				shape.Lengths[shape.N] = int32(length)
			}
		}
		r.stored = shape.AppendHeader(r.stored)
		for e := shape.Size(); e > 0 && r.err == nil; e-- {
			if null := r.field(element); null && vector {
				r.fail(errVector)
			}
		}
		return r.end(v)
	}
}

func rowDecoder(fields []changelog.Column, zone *time.Location) DecodeFunc {
	members, r := make([]member, len(fields)), nestedReader{kind: changelog.Row}
	for f, field := range fields {
		members[f] = newMember(field.Type, zone)
	}
	return func(v *changelog.Vector, data []byte) *sqlerr.Error {
		r.begin(data)
		if count := r.int32(); count != len(fields) {
			r.fail(sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(fields)))
		}
		for _, m := range members {
			r.expectType(m.value.Type)
			r.field(m)
		}
		return r.end(v)
	}
}

// member decodes an element or a field into a vector of its own.
type member struct {
	decode DecodeFunc
	value  *changelog.Vector
}

func newMember(t changelog.Type, zone *time.Location) member {
	return member{Decoder(t, zone), changelog.NewVector(t)}
}

// nestedReader turns the binary form of an array or a record into its stored
// form. After the first error it reads only zeros.
type nestedReader struct {
	kind   changelog.Kind
	rest   []byte
	stored []byte
	err    *sqlerr.Error
}

func (r *nestedReader) begin(data []byte) { r.rest, r.stored, r.err = data, r.stored[:0], nil }

// end appends the value to v, if all of the data was read without error.
func (r *nestedReader) end(v *changelog.Vector) *sqlerr.Error {
	if len(r.rest) > 0 {
		r.fail(malformed(r.kind))
	}
	if r.err == nil {
		v.AppendBytes(r.stored)
	}
	return r.err
}

func (r *nestedReader) fail(err *sqlerr.Error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

func (r *nestedReader) take(n int) (b []byte, ok bool) {
	if r.err != nil || n < 0 || n > len(r.rest) {
		r.fail(malformed(r.kind))
		return nil, false
	}
	b, r.rest = r.rest[:n], r.rest[n:]
	return b, true
}

func (r *nestedReader) int32() int {
	if b, ok := r.take(4); ok {
		return int(signed(b))
	}
	return 0
}

// expectType reads an OID, which must be of a type with the binary form of want.
func (r *nestedReader) expectType(want changelog.Type) {
	oid := uint32(r.int32())
	got, known := Lookup(oid)
	bothText := got.Kind.IsText() && (want.Kind.IsText() || travelsAsText(want))
	if !known || !bothText && OID(got) != OID(want) && (got.Kind != changelog.Int4 || want.Kind != changelog.Int4) {
		r.fail(sqlerr.New(sqlerr.DatatypeMismatch, "binary data has the type with OID %d where %s is expected", oid, want))
	}
}

func (r *nestedReader) field(m member) (null bool) {
	length := r.int32()
	if uint32(length) == nullLength {
		r.stored = changelog.AppendNull(r.stored)
		return true
	}
	if data, ok := r.take(length); ok {
		m.value.Reset()
		if err := m.decode(m.value, data); err != nil {
			r.fail(err)
		} else {
			r.stored = changelog.AppendValue(r.stored, m.value, 0)
		}
	}
	return false
}
