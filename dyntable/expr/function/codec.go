package function

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// codec carries a SQL type's values between vectors and a Go type, a column at a time.
type codec[T any] struct {
	changelog.Type
	// read returns v's values, in buf's memory if it needs any.
	read func(v *changelog.Vector, buf []T) []T
	// write gives f.Out the values.
	write func(f *expr.Frame, values []T)
}

// Strings and bytes that a function receives are views, valid for the batch.
// Those that it returns must stay valid as long: a part of an argument is best,
// since a part of the first is shared and not copied. To build one, use an append lifter.
var (
	tBool        = newCodec(changelog.Bool.Type(), (*changelog.Vector).IsTrue, (*changelog.Vector).AppendBool)
	tInt2        = wordCodec[int64](changelog.Int2)
	tInt4        = wordCodec[int64](changelog.Int4)
	tInt8        = wordCodec[int64](changelog.Int8)
	tFloat4      = wordCodec[float64](changelog.Float4)
	tFloat8      = wordCodec[float64](changelog.Float8)
	tDate        = wordCodec[int64](changelog.Date)
	tTime        = wordCodec[int64](changelog.Time)
	tTimestamp   = wordCodec[int64](changelog.Timestamp)
	tTimestampTZ = wordCodec[int64](changelog.TimestampTZ)
	tNumeric     = newCodec(changelog.Numeric.Type(), (*changelog.Vector).Decimal, (*changelog.Vector).AppendDecimal)
	tInterval    = newCodec(changelog.Interval.Type(), (*changelog.Vector).Interval, (*changelog.Vector).AppendInterval)
	tText        = spanCodec(changelog.Text.Type())
	tBytea       = spanCodec(changelog.Bytea.Type())
	tUUID        = spanCodec(changelog.UUID.Type())
	tJSON        = spanCodec(changelog.JSON.Type())
	tJSONB       = spanCodec(changelog.JSONB.Type())
	// tTextArray has the stored forms of the elements.
	tTextArray = spanCodec(changelog.ArrayOf(changelog.Text.Type()))
)

// newCodec makes a codec from a vector's accessors.
func newCodec[T any](t changelog.Type, get func(*changelog.Vector, int) T, put func(*changelog.Vector, T)) codec[T] {
	return codec[T]{
		Type: t,
		read: func(v *changelog.Vector, buf []T) []T {
			buf = resized(buf, v.Len())
			clear(buf)
			for i := range buf {
				if !v.IsNull(i) {
					buf[i] = get(v, i)
				}
			}
			return buf
		},
		write: func(f *expr.Frame, values []T) {
			for i := range values {
				if f.Out.IsNull(i) {
					f.Out.AppendNull()
				} else {
					put(f.Out, values[i])
				}
			}
		},
	}
}

func wordCodec[T int64 | float64](kind changelog.Kind) codec[T] {
	return codec[T]{
		Type:  kind.Type(),
		read:  func(v *changelog.Vector, _ []T) []T { return unsafecast.Words[T](v.Words) },
		write: func(f *expr.Frame, values []T) { copy(unsafecast.Words[T](f.Words()), values) },
	}
}

// spanCodec views the bytes of any type of Span layout as a string.
func spanCodec(t changelog.Type) codec[string] {
	return codec[string]{Type: t, read: readSpans, write: writeSpans}
}

func readSpans(v *changelog.Vector, buf []string) []string {
	buf = resized(buf, v.Len())
	data := unsafecast.String(v.Data)
	for i, word := range v.Words {
		offset, length := changelog.SpanOf(word)
		buf[i] = data[offset : offset+length]
	}
	return buf
}

func writeSpans(f *expr.Frame, values []string) {
	words := f.Words()
	if len(f.Args) > 0 && locateAll(words, values, f.Args[0].Data) {
		f.Out.ShareWith(f.Args[0])
		return
	}
	data := f.Out.Data
	for i, s := range values {
		if err := expr.CheckSize(len(s), len(data)+len(s)); err != nil {
			f.Fail(i, err)
			s = ""
		}
		words[i] = changelog.SpanWord(len(data), len(s))
		data = append(data, s...)
	}
	f.Out.Data = data
}

// locateAll makes words the spans of the values, if all are parts of data.
func locateAll(words []int64, values []string, data []byte) bool {
	for i, s := range values {
		offset, ok := unsafecast.Offset(data, s)
		if !ok {
			if s != "" {
				return false
			}
			offset = 0
		}
		words[i] = changelog.SpanWord(offset, len(s))
	}
	return true
}

// bytesOrNone returns the bytes of a span, or none for NULL.
func bytesOrNone(v *changelog.Vector, i int) []byte {
	if v.IsNull(i) {
		return nil
	}
	return v.Bytes(i)
}

func resized[T any](buf []T, n int) []T { return slices.Grow(buf[:0], n)[:n] }

// reader gets one argument's values for each batch. A constant is decoded only once.
type reader[T any] struct {
	read     func(*changelog.Vector, []T) []T
	index    int
	constant bool
	buf      []T
}

func (c codec[T]) reader(s *expr.Site, index int) *reader[T] {
	_, constant := s.Constant(index)
	return &reader[T]{read: c.read, index: index, constant: constant}
}

func (r *reader[T]) values(f *expr.Frame) []T {
	if !r.constant || len(r.buf) < f.Len {
		r.buf = r.read(f.Args[r.index], r.buf)
	}
	return r.buf[:f.Len]
}

// prepared is what a text argument stands for, or why it stands for nothing.
type prepared[T any] struct {
	value T
	err   *sqlerr.Error
}

// preparedText is the codec of a text parameter that must be looked up or
// compiled. That is done once for each run of equal texts, and prepare may keep the text.
func preparedText[T any](prepare func(string) (T, *sqlerr.Error)) codec[prepared[T]] {
	return codec[prepared[T]]{
		Type: changelog.Text.Type(),
		read: func(v *changelog.Vector, buf []prepared[T]) []prepared[T] {
			buf = resized(buf, v.Len())
			for i := range buf {
				if i > 0 && v.Text(i) == v.Text(i-1) {
					buf[i] = buf[i-1]
				} else {
					buf[i].value, buf[i].err = prepare(strings.Clone(v.Text(i)))
				}
			}
			return buf
		},
	}
}
