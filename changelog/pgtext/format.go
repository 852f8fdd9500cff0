// Package pgtext converts values to and from PostgreSQL's text forms, and
// applies the modifiers of types.
//
// [Formatter] and [Parser] choose the code for a type once, so that the function
// they return can be called for each row. Such a function may keep buffers, and
// is for one goroutine.
package pgtext

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
)

// FormatFunc appends the text of value i of v, which is not NULL. If a part of an array,
// row or map would be too large once quoted, it panics with a guard.Abort.
type FormatFunc = func(dst []byte, v *changelog.Vector, i int) []byte

// Formatter returns the output function of a type. Instants are shown in zone.
func Formatter(t changelog.Type, zone *time.Location) FormatFunc {
	switch t.Kind {
	case changelog.Bool:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, "ft"[v.Words[i]&1]) }
	case changelog.Int2, changelog.Int4, changelog.Int8:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return strconv.AppendInt(dst, v.Words[i], 10) }
	case changelog.Float4:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return AppendFloat(dst, v.Floats()[i], 32) }
	case changelog.Float8:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return AppendFloat(dst, v.Floats()[i], 64) }
	case changelog.Numeric:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return v.Decimal(i).Append(dst) }
	case changelog.Char:
		width := int(t.Precision)
		return func(dst []byte, v *changelog.Vector, i int) []byte { return appendPadded(dst, v.Bytes(i), width) }
	case changelog.Bytea:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
		}
	case changelog.Date:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return datetime.AppendDate(dst, v.Words[i]) }
	case changelog.Time:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return datetime.AppendTime(dst, v.Words[i]) }
	case changelog.Timestamp:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return datetime.AppendTimestamp(dst, v.Words[i]) }
	case changelog.TimestampTZ:
		return func(dst []byte, v *changelog.Vector, i int) []byte {
			return datetime.AppendTimestampTZ(dst, v.Words[i], zone)
		}
	case changelog.Interval:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return v.Interval(i).Append(dst) }
	case changelog.UUID:
		return func(dst []byte, v *changelog.Vector, i int) []byte { return appendUUID(dst, v.Bytes(i)) }
	case changelog.Array, changelog.Row, changelog.Map:
		if t.Alias.IsVector() {
			return formatVector
		}
		return newNestedFormatter(t, zone).format
	}
	if t.Kind.IsRange() {
		return rangeFormatter(t.Kind, zone)
	}
	return func(dst []byte, v *changelog.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
}

// Row spells row i of cols as (1,abc), for messages.
func Row(cols []*changelog.Vector, i int, zone *time.Location) string {
	t := changelog.RowOf()
	for _, col := range cols {
		t.Fields = append(t.Fields, changelog.Column{Type: col.Type})
	}
	row := changelog.NewVector(t)
	row.AppendBytes(changelog.AppendRow(nil, cols, i))
	return string(Formatter(t, zone)(nil, row, 0))
}

// Listed spells row i of cols as (1, abc, null), as the detail of a violated constraint does.
func Listed(cols []*changelog.Vector, i int, zone *time.Location) string {
	text := []byte{'('}
	for c, col := range cols {
		if c > 0 {
			text = append(text, ", "...)
		}
		if col.IsNull(i) {
			text = append(text, "null"...)
		} else {
			text = Formatter(col.Type, zone)(text, col, i)
		}
	}
	return string(append(text, ')'))
}

// AppendFloat appends the shortest text that reads back as x, for a bitSize of 32 or 64.
func AppendFloat(dst []byte, x float64, bitSize int) []byte {
	least, limit := 1e-4, 1e15
	if bitSize == 32 {
		least, limit = float64(float32(least)), 1e6
	}
	switch size := math.Abs(x); {
	case size >= least && size < limit || x == 0:
		return strconv.AppendFloat(dst, x, 'f', -1, bitSize)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, x, 'e', -1, bitSize)
}

func appendPadded(dst, text []byte, width int) []byte {
	dst = append(dst, text...)
	for range width - utf8.RuneCount(text) {
		dst = append(dst, ' ')
	}
	return dst
}

func appendUUID(dst, b []byte) []byte {
	for i := range b {
		if i >= 4 && i <= 10 && i%2 == 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, b[i:i+1])
	}
	return dst
}
