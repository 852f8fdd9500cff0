package pgtype

import (
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// A range is a byte of flags, and a field for each bound that it has. The flag for the upper bound follows that for the lower.
const (
	rangeEmpty     = 0x01
	boundInclusive = 0x02
	boundAbsent    = 0x08
)

func rangeEncoder(kind changelog.Kind, zone *time.Location) EncodeFunc {
	value := changelog.NewVector(kind.Subtype().Type())
	encode := Encoder(value.Type, zone)
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		if len(v.Bytes(i)) == 0 {
			return append(dst, rangeEmpty)
		}
		flags := len(dst)
		dst = append(dst, 0)
		lower, upper := changelog.Bounds(v.Bytes(i))
		for side, b := range [...]changelog.Bound{lower, upper} {
			if b.IsAbsent() {
				dst[flags] |= boundAbsent << side
				continue
			}
			if b.Inclusive {
				dst[flags] |= boundInclusive << side
			}
			value.Reset()
			value.ReadValue(b.Value)
			dst = AppendField(dst, encode, value, 0)
		}
		return dst
	}
}

func rangeDecoder(kind changelog.Kind, zone *time.Location) DecodeFunc {
	bound, r := newMember(kind.Subtype().Type(), zone), nestedReader{kind: kind}
	var span []byte
	return func(v *changelog.Vector, data []byte) *sqlerr.Error {
		r.begin(data)
		flags, ok := r.take(1)
		if !ok || flags[0]&rangeEmpty != 0 {
			return r.end(v)
		}
		for side := range 2 {
			if flags[0]&(boundAbsent<<side) != 0 {
				r.stored = changelog.AppendNull(r.stored)
			} else {
				r.field(bound)
			}
		}
		if r.err == nil {
			lower, upper := changelog.SplitValue(r.stored)
			span, r.err = changelog.AppendRange(span[:0], kind, changelog.Bound{Value: lower, Inclusive: flags[0]&boundInclusive != 0},
				changelog.Bound{Value: upper, Inclusive: flags[0]&(boundInclusive<<1) != 0, Upper: true})
			span, r.stored = r.stored, span
		}
		return r.end(v)
	}
}
