package changelog

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A stored row is its values, one after the other. Each begins with a tag:
//
//	0        NULL
//	1..9     a word, zigzag coded, in tag-1 little-endian bytes
//	10..254  tag-10 bytes
//	255      a 4-byte little-endian length, and that many bytes
//
// So a value can be skipped without knowing its type, rows can be joined by
// concatenation, and two rows are identical exactly when their bytes are.
const (
	tagNull  = 0
	tagWord  = 1
	tagShort = 10
	tagLong  = 255
)

// AppendValue appends the stored form of value i of v.
func AppendValue(dst []byte, v *Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, tagNull)
	}
	word := v.Words[i]
	if layout := v.Type.Kind.Layout(); layout == Fixed || layout == Mixed && word&1 == 0 {
		return AppendWord(dst, word)
	}
	return AppendSpan(dst, v.Bytes(i))
}

// AppendNull appends the stored form of NULL.
func AppendNull(dst []byte) []byte { return append(dst, tagNull) }

// AppendWord appends the stored form of a value that is its word.
func AppendWord(dst []byte, word int64) []byte {
	zigzag := uint64(word<<1 ^ word>>63)
	size, at := (bits.Len64(zigzag)+7)>>3, len(dst)
	if cap(dst)-at < 9 {
		dst = slices.Grow(dst, 9)
	}
	out := dst[at : at+9]
	out[0] = byte(tagWord + size)
	binary.LittleEndian.PutUint64(out[1:], zigzag)
	return dst[:at+1+size]
}

// AppendSpan appends the stored form of a value that is bytes.
func AppendSpan(dst, b []byte) []byte {
	if len(b) < tagLong-tagShort {
		dst = append(dst, byte(tagShort+len(b)))
	} else {
		dst = binary.LittleEndian.AppendUint32(append(dst, tagLong), uint32(len(b)))
	}
	return append(dst, b...)
}

// AppendRow appends the stored form of row i of cols.
func AppendRow(dst []byte, cols []*Vector, i int) []byte {
	for _, v := range cols {
		dst = AppendValue(dst, v, i)
	}
	return dst
}

// ReadWord returns the first value of src, which [AppendWord] wrote, and what follows it.
func ReadWord(src []byte) (word int64, rest []byte) {
	size := int(src[0]) - tagWord
	var zigzag uint64
	if len(src) >= 9 {
		zigzag = binary.LittleEndian.Uint64(src[1:]) & (1<<(8*uint(size)) - 1)
	} else {
		for i := size; i > 0; i-- {
			zigzag = zigzag<<8 | uint64(src[i])
		}
	}
	return int64(zigzag>>1) ^ -int64(zigzag&1), src[1+size:]
}

// ReadSpan returns the first value of src, which [AppendSpan] wrote, and what follows it.
func ReadSpan(src []byte) (b, rest []byte) {
	start, size := 1, int(src[0])-tagShort
	if src[0] == tagLong {
		start, size = 5, int(binary.LittleEndian.Uint32(src[1:]))
	}
	return src[start : start+size], src[start+size:]
}

// StartsWithNull reports whether the first value of src is NULL.
func StartsWithNull(src []byte) bool { return src[0] == tagNull }

// StartsWithWord reports whether [AppendWord] wrote the first value of src.
func StartsWithWord(src []byte) bool { return src[0] >= tagWord && src[0] < tagShort }

// SplitValue returns the stored form of the first value of src, and what follows it.
func SplitValue(src []byte) (value, rest []byte) {
	size := 1
	switch tag := int(src[0]); {
	case tag == tagLong:
		size = 5 + int(binary.LittleEndian.Uint32(src[1:]))
	case tag >= tagShort:
		size += tag - tagShort
	case tag >= tagWord:
		size += tag - tagWord
	}
	return src[:size], src[size:]
}

// ReadValue adds a copy of the first value of src, and returns what follows it.
func (v *Vector) ReadValue(src []byte) []byte {
	switch tag := src[0]; {
	case tag == tagNull:
		v.AppendNull()
		return src[1:]
	case tag < tagShort:
		word, rest := ReadWord(src)
		v.Words = append(v.Words, word)
		return rest
	}
	b, rest := ReadSpan(src)
	v.AppendBytes(b)
	return rest
}

// ReadRow adds one value of src to each of cols, and returns what follows them.
func ReadRow(cols []*Vector, src []byte) []byte {
	for _, v := range cols {
		src = v.ReadValue(src)
	}
	return src
}
