package datagen

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format"
)

// field makes the values of a column, or of a part of a nested one. It never changes.
type field struct {
	typ      changelog.Type
	seed     uint64
	zone     *time.Location
	nullRate float64
	// sequence says that the values count up from least.
	sequence bool
	// least and greatest bound a number, as words of its type; or a length; or how far past a timestamp is.
	least, greatest int64
	// A nested value has count of each of parts.
	parts []*field
	count int
	// values is how many there are before a sequence ends.
	values int64
	// size estimates the bytes of a value.
	size int
}

// random is a stream of numbers: SplitMix64.
type random uint64

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (r *random) fraction() float64 { return float64(r.next()>>11) / (1 << 53) }

func (r *random) between(least, greatest int64) int64 {
	offset := r.next()
	if span := uint64(greatest-least) + 1; span != 0 {
		offset, _ = bits.Mul64(offset, span)
	}
	return least + int64(offset)
}

func (f *field) floatBounds() (least, greatest float64) {
	return math.Float64frombits(uint64(f.least)), math.Float64frombits(uint64(f.greatest))
}

// fill adds n values to v, beginning with value number from.
func (f *field) fill(v *changelog.Vector, from uint64, n int, now time.Time) {
	parts := changelog.NewBatch(changelog.TypesOf(f.typ.Fields))
	parse := pgtext.Parser(f.typ, f.zone)
	_, offset := now.In(f.zone).Zone()
	clock := now.UnixMicro()
	if f.typ.Kind != changelog.TimestampTZ {
		clock += (time.Duration(offset) * time.Second).Microseconds()
	}
	var digits []byte
	for i := range uint64(n) {
		r := random(f.seed + from + i)
		r = random(r.next())
		switch {
		case f.nullRate > 0 && r.fraction() < f.nullRate:
			v.AppendNull()
		case f.sequence && f.typ.Kind.IsInteger():
			v.AppendInt(f.least + int64(from+i))
		case f.sequence:
			digits = strconv.AppendInt(digits[:0], f.least+int64(from+i), 10)
			_ = parse(v, digits) // The type holds both ends of the sequence, and so all between them.
		case f.parts != nil:
			f.appendNested(v, parts, from+i, now)
		default:
			f.appendRandom(v, &r, clock)
		}
	}
}

func (f *field) appendRandom(v *changelog.Vector, r *random, clock int64) {
	switch start := len(v.Data); f.typ.Kind {
	case changelog.Bool:
		v.AppendInt(r.between(0, 1))
	case changelog.Int2, changelog.Int4, changelog.Int8:
		v.AppendInt(r.between(f.least, f.greatest))
	case changelog.Numeric:
		least, scale := changelog.SplitSmallNumeric(f.least)
		greatest, _ := changelog.SplitSmallNumeric(f.greatest)
		v.AppendInt(changelog.SmallNumeric(r.between(least, greatest), scale))
	case changelog.Float4, changelog.Float8:
		least, greatest := f.floatBounds()
		share := r.fraction()
		x := min(max(least*(1-share)+greatest*share, least), greatest)
		if f.typ.Kind == changelog.Float4 {
			x = float64(float32(x))
		}
		v.AppendFloat(x)
	case changelog.Date:
		v.AppendInt(datetime.TimestampToDate(clock))
	case changelog.Time:
		_, timeOfDay := datetime.Split(clock)
		v.AppendInt(f.truncate(timeOfDay))
	case changelog.Timestamp, changelog.TimestampTZ:
		v.AppendInt(f.truncate(clock - r.between(0, f.greatest)))
	case changelog.Interval:
		v.AppendInterval(datetime.Interval{Micros: r.between(0, (24*time.Hour).Microseconds()/1e6) * 1e6})
	case changelog.UUID:
		v.Data = binary.BigEndian.AppendUint64(v.Data, r.next()&^0xf000|0x4000)
		v.Data = binary.BigEndian.AppendUint64(v.Data, r.next()>>2|1<<63)
		v.EndSpan(start)
	default:
		end := start + int(r.between(f.least, f.greatest))
		for len(v.Data) < end {
			v.Data = binary.LittleEndian.AppendUint64(v.Data, r.next())
		}
		if v.Data = v.Data[:end]; f.typ.Kind != changelog.Bytea {
			for i := start; i < end; i++ {
				v.Data[i] = "0123456789abcdef"[v.Data[i]&15]
			}
		}
		v.EndSpan(start)
	}
}

// truncate drops the digits of a time that its type does not hold, so that it is never in the future.
func (f *field) truncate(micros int64) int64 {
	if !f.typ.Modified || f.typ.Precision >= datetime.MaxPrecision {
		return micros
	}
	return micros - datetime.FloorMod(micros, int64(math.Pow10(datetime.MaxPrecision-int(f.typ.Precision))))
}

func (f *field) appendNested(v *changelog.Vector, parts *changelog.Batch, index uint64, now time.Time) {
	parts.Reset()
	for i, part := range f.parts {
		part.fill(parts.Cols[i], index*uint64(f.count), f.count, now)
	}
	format.AppendNested(v, parts.Cols, nil)
}
