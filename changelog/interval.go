package changelog

import (
	"encoding/binary"

	"streamsql/changelog/datetime"
)

// intervalSize is the length of an interval's span: its microseconds, days and months, little-endian.
const intervalSize = 16

// Interval returns interval value i, or the zero interval under a NULL.
func (v *Vector) Interval(i int) datetime.Interval { return readInterval(v.Bytes(i)) }

func readInterval(b []byte) datetime.Interval {
	if len(b) < intervalSize {
		return datetime.Interval{}
	}
	return datetime.Interval{
		Micros: int64(binary.LittleEndian.Uint64(b)),
		Days:   int32(binary.LittleEndian.Uint32(b[8:])),
		Months: int32(binary.LittleEndian.Uint32(b[12:])),
	}
}

// AppendInterval adds an interval.
func (v *Vector) AppendInterval(x datetime.Interval) {
	start := len(v.Data)
	v.Data = binary.LittleEndian.AppendUint64(v.Data, uint64(x.Micros))
	v.Data = binary.LittleEndian.AppendUint32(v.Data, uint32(x.Days))
	v.Data = binary.LittleEndian.AppendUint32(v.Data, uint32(x.Months))
	v.EndSpan(start)
}
