package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors/format/internal/wire"
	"streamsql/internal/sqlerr"
)

// The library unpacks the bits, and the runs around them are read here. Its own decoders are not told how many
// values a page has: five bytes make them allocate 16 million. They also panic on a run that is cut short, and
// read a run of true booleans as one in eight.

// unpackBits fills dst from numbers of width bits, of which the lowest bit comes first. Bits past the end are zero.
func unpackBits[T uint8 | int32 | int64](dst []T, src []byte, width int) {
	if width == 0 {
		clear(dst)
		return
	}
	if size := (len(dst)*width+7)/8 + bitpack.PaddingInt64; len(src) < size {
		src = append(make([]byte, 0, size), src...)[:size]
	}
	switch dst := any(dst).(type) {
	case []int32:
		bitpack.Unpack(dst, src, uint(width))
	case []int64:
		bitpack.Unpack(dst, src, uint(width))
	case []uint8:
		var wide [64]int32
		for part := range slices.Chunk(dst, len(wide)) {
			bitpack.Unpack(wide[:len(part)], src, uint(width))
			for i := range part {
				part[i] = uint8(wide[i])
			}
			src = src[len(part)*width/8:]
		}
	}
}

// readHybrid fills dst from runs that are either one repeated value or packed bits.
func readHybrid[T uint8 | int32 | int64](dst []T, src []byte, width int) *sqlerr.Error {
	for in := (wire.Input{Data: src}); len(dst) > 0; {
		head := in.Uvarint()
		n := int(min(head>>1, uint64(len(dst))))
		if head&1 == 0 {
			x := T(in.Fixed((width + 7) / 8))
			for i := range dst[:n] {
				dst[i] = x
			}
		} else {
			n = min(8*n, len(dst))
			unpackBits(dst[:n], in.Data, width)
			in.Take(uint64(n*width+7) / 8)
		}
		if dst = dst[n:]; in.Overrun {
			return errCutShort
		}
	}
	return nil
}

// appendLevels appends levels of at most most, after their length. A run shorter than eight is packed with what follows it.
func appendLevels(dst, levels []uint8, most uint8) []byte {
	const group = 8
	width, start := bits.Len8(most), len(dst)
	dst = append(dst, 0, 0, 0, 0)
	for len(levels) > 0 {
		n := 1
		for n < len(levels) && levels[n] == levels[0] {
			n++
		}
		if n >= group || n == len(levels) {
			dst = append(binary.AppendUvarint(dst, uint64(n)<<1), levels[0])
		} else {
			n = min(group, len(levels))
			var packed uint64
			for i, level := range levels[:n] {
				packed |= uint64(level) << (i * width)
			}
			dst = binary.LittleEndian.AppendUint64(append(dst, 1<<1|1), packed)[:len(dst)+1+width]
		}
		levels = levels[n:]
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// readDeltas fills dst from the encoding DELTA_BINARY_PACKED. Bad data counts as an overrun.
func readDeltas(in *wire.Input, dst []int64) {
	block, parts, total, last := in.Uvarint(), in.Uvarint(), in.Uvarint(), in.Varint()
	if total != uint64(len(dst)) || block > maxPageValues || parts == 0 || block/parts == 0 || block/parts%8 != 0 {
		in.Fail()
		return
	}
	if len(dst) > 0 {
		dst[0], dst = last, dst[1:]
	}
	for len(dst) > 0 && !in.Overrun {
		least := in.Varint()
		for _, width := range in.Take(parts) {
			if in.Overrun = in.Overrun || width > 64; len(dst) == 0 || in.Overrun {
				break
			}
			part := dst[:min(len(dst), int(block/parts))]
			unpackBits(part, in.Data, int(width))
			in.Take(block / parts * uint64(width) / 8)
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			dst = dst[len(part):]
		}
	}
}

// physical is values as a file has them: a word each, which for bytes is their span in data.
type physical struct {
	words []int64
	data  []byte
}

// readValues reads n values that do not refer to a dictionary.
func (f *field) readValues(encoding meta.Encoding, data []byte, n int) (physical, *sqlerr.Error) {
	p, in := physical{make([]int64, n, n+1), data}, wire.Input{Data: data}
	switch kind := f.Type.V; {
	case n == 0:
	case encoding == meta.Plain && kind == meta.Boolean:
		unpackBits(p.words, in.Take(uint64(n+7)/8), 1)
	case encoding == meta.RLE && kind == meta.Boolean:
		return p, readHybrid(p.words, in.Take(in.Fixed(4)), 1)
	case encoding == meta.Plain && kind == meta.ByteArray:
		at := 0
		for i := range p.words {
			if len(data)-at < 4 {
				return p, errCutShort
			}
			size := int(binary.LittleEndian.Uint32(data[at:]))
			p.words[i], at = changelog.SpanWord(at+4, size), at+4+size
		}
		in.Take(uint64(at))
	case (encoding == meta.Plain || encoding == meta.ByteStreamSplit) && f.width() > 0:
		if p.data = in.Take(uint64(n) * uint64(f.width())); in.Overrun {
			break
		}
		if encoding == meta.ByteStreamSplit {
			var err error
			if p.data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, p.data, f.width()); err != nil {
				return p, malformed("%w", err)
			}
		}
		p.readFixed(f)
	case encoding == meta.DeltaBinaryPacked && !f.isBytes():
		readDeltas(&in, p.words)
	case encoding == meta.DeltaLengthByteArray && f.isBytes():
		p.readLengths(&in)
	case encoding == meta.DeltaByteArray && f.isBytes():
		p.readPrefixed(&in)
	default:
		return p, sqlerr.Unsupported("the Parquet encoding %s for %s", encoding, kind)
	}
	if in.Overrun {
		return p, errCutShort
	}
	return p, nil
}

func (p *physical) readFixed(f *field) {
	width := f.width()
	switch {
	case f.isBytes():
		for i := range p.words {
			p.words[i] = changelog.SpanWord(i*width, width)
		}
	case width == 4:
		for i := range p.words {
			p.words[i] = int64(binary.LittleEndian.Uint32(p.data[4*i:]))
		}
	default:
		for i := range p.words {
			p.words[i] = int64(binary.LittleEndian.Uint64(p.data[8*i:]))
		}
	}
}

func (p *physical) readLengths(in *wire.Input) {
	readDeltas(in, p.words)
	for i, size := range p.words {
		p.words[i] = changelog.SpanWord(len(p.data)-len(in.Data), len(in.Take(uint64(uint32(size)))))
	}
}

func (p *physical) readPrefixed(in *wire.Input) {
	shared := make([]int64, len(p.words))
	readDeltas(in, shared)
	readDeltas(in, p.words)
	var joined, last []byte
	for i, size := range p.words {
		start, prefix := len(joined), int(uint32(shared[i]))
		if in.Overrun = in.Overrun || prefix > len(last) || start > maxPageBytes; in.Overrun {
			return
		}
		joined = append(append(joined, last[:prefix]...), in.Take(uint64(uint32(size)))...)
		p.words[i], last = changelog.SpanWord(start, len(joined)-start), joined[start:]
	}
	p.data = joined
}
