package pgtype

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// DecodeFunc appends to v the value that data holds, or nothing if it fails. It keeps no part of data.
type DecodeFunc = func(v *changelog.Vector, data []byte) *sqlerr.Error

// Decoder returns a function, for one goroutine, that reads PostgreSQL's binary
// form of t and applies its modifier. The zone is for values that travel as text.
func Decoder(t changelog.Type, zone *time.Location) DecodeFunc {
	if travelsAsText(t) {
		return pgtext.Parser(t, zone)
	}
	if t.Kind.IsRange() {
		return rangeDecoder(t.Kind, zone)
	}
	if t.Alias == changelog.Letter {
		decodeText := pgtext.Parser(t, zone)
		return func(v *changelog.Vector, data []byte) *sqlerr.Error {
			return decodeText(v, bytes.TrimPrefix(data, []byte{0}))
		}
	}
	switch t.Kind {
	case changelog.Text, changelog.Varchar, changelog.Char, changelog.JSON:
		return pgtext.Parser(t, zone)
	case changelog.JSONB:
		decodeText := pgtext.Parser(t, zone)
		return func(v *changelog.Vector, data []byte) *sqlerr.Error {
			if len(data) == 0 || data[0] != jsonbVersion {
				return malformed(t.Kind).WithDetail("It must begin with the version number %d.", jsonbVersion)
			}
			return decodeText(v, data[1:])
		}
	case changelog.Bytea:
		return func(v *changelog.Vector, data []byte) *sqlerr.Error {
			v.AppendBytes(data)
			return nil
		}
	case changelog.Numeric:
		return numericDecoder(t)
	case changelog.Array:
		return arrayDecoder(t, zone)
	case changelog.Row:
		return rowDecoder(t.Fields, zone)
	default:
		return fixedDecoder(t)
	}
}

// fixedDecoder reads a type whose values are all of one size.
func fixedDecoder(t changelog.Type) DecodeFunc {
	size := int(Size(t))
	return func(v *changelog.Vector, data []byte) *sqlerr.Error {
		if len(data) != size {
			return malformed(t.Kind).WithDetail("It has %d bytes instead of %d.", len(data), size)
		}
		switch t.Kind {
		case changelog.UUID:
			v.AppendBytes(data)
		case changelog.Interval:
			micros, days, months := signed(data[:8]), signed(data[8:12]), signed(data[12:])
			v.AppendInterval(pgtext.FitInterval(datetime.Interval{Months: int32(months), Days: int32(days), Micros: micros}, t))
		default:
			word, err := wordOf(t, signed(data))
			if err != nil {
				return err
			}
			v.AppendInt(word)
		}
		return nil
	}
}

// wordOf turns the number on the wire into a vector's word.
func wordOf(t changelog.Type, n int64) (int64, *sqlerr.Error) {
	switch t.Kind {
	case changelog.Bool:
		if n != 0 {
			return 1, nil
		}
	case changelog.Float4:
		return int64(math.Float64bits(float64(math.Float32frombits(uint32(n))))), nil
	case changelog.Date:
		switch n {
		case math.MaxInt32:
			return datetime.Infinity, nil
		case math.MinInt32:
			return datetime.NegInfinity, nil
		}
		return datetime.CheckDate(n + epochDate)
	case changelog.Time:
		if n < 0 || n > datetime.Day {
			return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time out of range")
		}
		return pgtext.FitTime(n, t), nil
	case changelog.Timestamp, changelog.TimestampTZ:
		if datetime.IsInfinite(n) {
			return n, nil
		}
		// A sum that wraps around is far below the least timestamp.
		ts, err := datetime.CheckTimestamp(n + epochTimestamp)
		if err != nil {
			return 0, err
		}
		return datetime.CheckTimestamp(pgtext.FitTime(ts, t))
	}
	return n, nil
}

// signed reads a big-endian integer of 1, 2, 4 or 8 bytes.
func signed(data []byte) int64 {
	switch len(data) {
	case 1:
		return int64(int8(data[0]))
	case 2:
		return int64(int16(binary.BigEndian.Uint16(data)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(data)))
	}
	return int64(binary.BigEndian.Uint64(data))
}

func malformed(kind changelog.Kind) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format for type %s", kind)
}
