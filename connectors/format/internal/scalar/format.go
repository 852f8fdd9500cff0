package scalar

import (
	"encoding/base64"
	"strconv"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format/internal/swar"
)

// Formatter writes values of one type that is not nested, as Flink does.
type Formatter struct {
	kind    changelog.Kind
	dialect *Dialect
	format  func([]byte, *changelog.Vector, int) []byte

	// prefix spells second, the last whole second that was written.
	second int64
	prefix []byte
}

// NewFormatter returns a formatter for one goroutine.
func NewFormatter(t changelog.Type, d *Dialect) *Formatter {
	return &Formatter{kind: t.Kind, dialect: d, format: pgtext.Formatter(t, time.UTC)}
}

// Append appends value i of v, which is not NULL.
func (f *Formatter) Append(dst []byte, v *changelog.Vector, i int) []byte {
	switch word := v.Words[i]; f.kind {
	case changelog.Int2, changelog.Int4, changelog.Int8:
		return AppendInteger(dst, word)
	case changelog.Bool:
		return strconv.AppendBool(dst, word != 0)
	case changelog.Bytea:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes(i))
	case changelog.Timestamp, changelog.TimestampTZ:
		const year1, year10000 = -62135596800 * datetime.Second, 253402300800 * datetime.Second
		if year1 <= word && word < year10000 {
			return f.appendTimestamp(dst, word)
		}
	case changelog.Float4, changelog.Float8, changelog.Numeric:
		if f.dialect.DecimalComma {
			start := len(dst)
			dst = f.format(dst, v, i)
			swapPointAndComma(dst[start:])
			return dst
		}
	}
	return f.format(dst, v, i)
}

// AppendInteger appends n in decimal.
func AppendInteger(dst []byte, n int64) []byte {
	switch u := uint64(n); {
	case u < 1e8:
		return swar.AppendDigits(dst, u, 1)
	case u < 1e16:
		return swar.AppendDigits(swar.AppendDigits(dst, u/1e8, 1), u%1e8, 8)
	}
	return strconv.AppendInt(dst, n, 10)
}

func (f *Formatter) appendTimestamp(dst []byte, micros int64) []byte {
	fraction := micros - f.second
	if uint64(fraction) >= uint64(datetime.Second) || f.prefix == nil {
		fraction = datetime.FloorMod(micros, datetime.Second)
		f.spellSecond(micros - fraction)
	}
	dst = append(dst, f.prefix...)
	if fraction != 0 {
		dst = swar.AppendDigits(append(dst, '.'), uint64(fraction), 6)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	if f.kind == changelog.TimestampTZ {
		dst = append(dst, 'Z')
	}
	return dst
}

func (f *Formatter) spellSecond(micros int64) {
	date, clock := datetime.Split(micros)
	year, month, day := datetime.Civil(date)
	hour, minute, second, _ := datetime.SplitClock(clock)
	separators := "-- ::"
	if f.dialect.iso {
		separators = "--T::"
	}
	f.second, f.prefix = micros, swar.AppendDigits(f.prefix[:0], uint64(year), 4)
	for i, n := range [...]int{month, day, hour, minute, second} {
		f.prefix = append(f.prefix, separators[i], '0'+byte(n/10), '0'+byte(n%10))
	}
}
