package avro

import (
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func appendBytes(dst, b []byte) []byte { return append(binary.AppendVarint(dst, int64(len(b))), b...) }

// appendRecord appends row i of the table's columns.
func appendRecord(dst []byte, b *binding, cols []*changelog.Vector, i int) ([]byte, error) {
	start := len(dst)
	dst, fault := appendFields(dst, b, cols, i)
	if fault == nil && len(dst)-start >= format.MaxRecordBytes {
		return dst, format.TooLong()
	}
	return dst, fault.AsError()
}

func appendFields(dst []byte, b *binding, vectors []*changelog.Vector, i int) (_ []byte, fault *typed.Fault) {
	for place, kid := range b.kids {
		if kid != nil {
			if dst, fault = appendValue(dst, kid, vectors[kid.column], i); fault != nil {
				return dst, fault.In(kid.name)
			}
		} else if branch := b.parts[place].nullBranch(); branch >= 0 {
			dst = binary.AppendVarint(dst, int64(branch))
		}
	}
	return dst, nil
}

func appendValue(dst []byte, b *binding, v *changelog.Vector, i int) ([]byte, *typed.Fault) {
	isNull := v.IsNull(i)
	if b.kind == union {
		branch := b.valueBranch()
		if isNull {
			branch = b.nullBranch()
		}
		if branch >= 0 {
			dst, b = binary.AppendVarint(dst, int64(branch)), b.kids[branch]
		}
	}
	switch {
	case isNull && b.kind == null:
		return dst, nil
	case isNull:
		return dst, typed.Failed(sqlerr.New(sqlerr.NullValueNotAllowed, "the value is NULL, which the Avro schema does not allow"))
	}
	switch b.kind {
	case null, union:
		return dst, mismatch("the Avro schema allows only NULL")
	case boolean:
		return append(dst, byte(v.Words[i])), nil
	case int32Kind, long:
		x, err := b.scalar.Int(v, i, 32<<(b.kind-int32Kind))
		return binary.AppendVarint(dst, x), typed.Failed(err)
	case float, double:
		bits, err := b.scalar.FloatBits(v, i, 8*int(b.width()))
		return binary.LittleEndian.AppendUint64(dst, bits)[:len(dst)+int(b.width())], typed.Failed(err)
	case record, array, mapKind:
		return appendNested(dst, b, v, i)
	}
	data, err := b.scalar.Bytes(v, i)
	switch {
	case err != nil:
		return dst, typed.Failed(err)
	case b.kind == enum:
		if symbol := slices.Index(b.names, unsafecast.String(data)); symbol >= 0 {
			return binary.AppendVarint(dst, int64(symbol)), nil
		}
		return dst, typed.Failed(sqlerr.New(sqlerr.InvalidTextRepresentation, "%q is not a symbol of the Avro enum", data))
	case b.kind != fixed:
		return appendBytes(dst, data), nil
	case len(data) > b.size || len(data) < b.size && b.meaning.Class != typed.Decimal || b.size >= format.MaxRecordBytes:
		return dst, typed.Failed(sqlerr.New(sqlerr.DataException, "the value has %d bytes, and the Avro schema wants %d", len(data), b.size))
	}
	return typed.AppendWidened(dst, data, b.size), nil
}

func appendNested(dst []byte, b *binding, v *changelog.Vector, i int) (_ []byte, fault *typed.Fault) {
	if v.Unpack(i, b.vectors); b.kind == record {
		return appendFields(dst, b, b.vectors, 0)
	}
	n := b.vectors[0].Len()
	if n > 0 {
		dst = binary.AppendVarint(dst, int64(n))
	}
	for item := range n {
		for place, kid := range b.kids {
			if dst, fault = appendValue(dst, kid, b.vectors[place], item); fault != nil {
				return dst, fault
			}
		}
	}
	return append(dst, 0), nil
}
