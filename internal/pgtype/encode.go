package pgtype

import (
	"encoding/binary"
	"math"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
)

// PostgreSQL counts dates and timestamps from 2000-01-01.
const (
	epochDate      = 10957
	epochTimestamp = epochDate * datetime.Day
)

const (
	// nullLength stands for the length of a NULL field.
	nullLength = math.MaxUint32
	// jsonbVersion comes before the text of a jsonb value.
	jsonbVersion = 1
)

// EncodeFunc appends value i of v, which is not NULL.
type EncodeFunc = func(dst []byte, v *changelog.Vector, i int) []byte

// Encoder returns a function, for one goroutine, that writes values of t in
// PostgreSQL's binary form. The zone is for values that travel as text.
func Encoder(t changelog.Type, zone *time.Location) EncodeFunc {
	if travelsAsText(t) {
		return pgtext.Formatter(t, zone)
	}
	if t.Kind.IsRange() {
		return rangeEncoder(t.Kind, zone)
	}
	if t.Alias == changelog.Letter {
		return encodeLetter
	}
	switch t.Kind {
	case changelog.Bool:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, byte(v.Words[i])) }
	case changelog.Int2:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return binary.BigEndian.AppendUint16(dst, uint16(v.Words[i]))
		}
	case changelog.Int4:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return binary.BigEndian.AppendUint32(dst, uint32(v.Words[i]))
		}
	case changelog.Int8, changelog.Float8, changelog.Time:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return binary.BigEndian.AppendUint64(dst, uint64(v.Words[i]))
		}
	case changelog.Float4:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats()[i])))
		}
	case changelog.Numeric:
		return numericEncoder()
	case changelog.Bytea, changelog.UUID:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	case changelog.Date:
		return encodeDate
	case changelog.Timestamp, changelog.TimestampTZ:
		return encodeTimestamp
	case changelog.Interval:
		return encodeInterval
	case changelog.JSONB:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return append(append(dst, jsonbVersion), v.Bytes(i)...)
		}
	case changelog.Array:
		return arrayEncoder(t, zone)
	case changelog.Row:
		return rowEncoder(t.Fields, zone)
	default: // The strings, and json.
		return pgtext.Formatter(t, zone)
	}
}

// AppendField appends value i of v after its length, or only the length that
// means NULL. Rows of results and of COPY, arrays and records are made of such fields.
func AppendField(dst []byte, encode EncodeFunc, v *changelog.Vector, i int) []byte {
	dst = binary.BigEndian.AppendUint32(dst, nullLength)
	if v.IsNull(i) {
		return dst
	}
	start := len(dst)
	dst = encode(dst, v, i)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// encodeLetter writes an empty "char" as a zero: clients count on its having a byte.
func encodeLetter(dst []byte, v *changelog.Vector, i int) []byte {
	if len(v.Bytes(i)) == 0 {
		return append(dst, 0)
	}
	return append(dst, v.Bytes(i)...)
}

func encodeDate(dst []byte, v *changelog.Vector, i int) []byte {
	days := int32(v.Words[i] - epochDate)
	switch v.Words[i] {
	case datetime.Infinity:
		days = math.MaxInt32
	case datetime.NegInfinity:
		days = math.MinInt32
	}
	return binary.BigEndian.AppendUint32(dst, uint32(days))
}

func encodeTimestamp(dst []byte, v *changelog.Vector, i int) []byte {
	micros := v.Words[i]
	if !datetime.IsInfinite(micros) {
		micros -= epochTimestamp
	}
	return binary.BigEndian.AppendUint64(dst, uint64(micros))
}

func encodeInterval(dst []byte, v *changelog.Vector, i int) []byte {
	interval := v.Interval(i)
	dst = binary.BigEndian.AppendUint64(dst, uint64(interval.Micros))
	return appendUint32s(dst, uint32(interval.Days), uint32(interval.Months))
}

func appendUint32s(dst []byte, values ...uint32) []byte {
	for _, value := range values {
		dst = binary.BigEndian.AppendUint32(dst, value)
	}
	return dst
}
