package function

import (
	"math/bits"
	"slices"
	"strings"

	"streamsql/internal/sqlerr"
)

func init() { register("Binary strings", declareBinary) }

func declareBinary(f *family) {
	f.add("||", "Joins two binary strings.", append2(tBytea, tBytea, tBytea, appendBoth).total())
	f.add("length, octet_length", "The number of bytes.", func1(tBytea, tInt4, byteCount).cheap())
	f.add("bit_length", "The number of bits.", try1(tBytea, tInt4, bitCount))
	f.add("bit_count", "The number of bits that are set.", func1(tBytea, tInt8, func(s string) (n int64) {
		for i := range len(s) {
			n += int64(bits.OnesCount8(s[i]))
		}
		return n
	}))
	f.add("substr, substring", "The bytes from a position on, counted from 1, or a number of them.", substrings(tBytea, skipBytes)...)
	f.add("overlay", "Replaces the bytes from a position on.", overlays(tBytea, skipBytes, func(s string) int { return len(s) })...)
	f.add("position", "Where the second binary string first occurs in the first, from 1, or 0.",
		func2(tBytea, tBytea, tInt4, func(s, part string) int64 { return int64(strings.Index(s, part) + 1) }))
	f.add("btrim", "Removes the given bytes from both ends.", trimBytes(true, true))
	f.add("ltrim", "Removes the given bytes from the start.", trimBytes(true, false))
	f.add("rtrim", "Removes the given bytes from the end.", trimBytes(false, true))
	f.add("reverse", "The bytes in reverse order.", append1(tBytea, tBytea, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		dst = append(dst, s...)
		slices.Reverse(dst[len(dst)-len(s):])
		return dst, nil
	}).total())
	f.add("get_byte", "A byte, counted from 0.", getBits(tInt4, 8))
	f.add("get_bit", "A bit, counted from 0 at the low end of each byte.", getBits(tInt8, 1))
	f.add("set_byte", "With one byte changed.", setBits(tInt4, 8))
	f.add("set_bit", "With one bit changed.", setBits(tInt8, 1))
}

func trimBytes(left, right bool) body {
	return func2(tBytea, tBytea, tBytea, func(s, set string) string {
		var member [256]bool
		for i := range len(set) {
			member[set[i]] = true
		}
		for left && s != "" && member[s[0]] {
			s = s[1:]
		}
		for right && s != "" && member[s[len(s)-1]] {
			s = s[:len(s)-1]
		}
		return s
	})
}

// getBits reads a field of 1 or 8 bits.
func getBits(index codec[int64], width int64) body {
	return try2(tBytea, index, tInt4, func(s string, n int64) (int64, *sqlerr.Error) {
		if err := checkBitField(s, n, width); err != nil {
			return 0, err
		}
		return int64(s[n*width/8]) >> (n * width % 8) & (1<<width - 1), nil
	})
}

func setBits(index codec[int64], width int64) body {
	return append3(tBytea, index, tInt4, tBytea, func(dst []byte, s string, n, value int64) ([]byte, *sqlerr.Error) {
		if err := checkBitField(s, n, width); err != nil {
			return nil, err
		}
		if width == 1 && value&^1 != 0 {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")
		}
		at, shift := len(dst)+int(n*width/8), n*width%8
		dst = append(dst, s...)
		dst[at] = dst[at]&^(byte(1<<width-1)<<shift) | byte(value)<<shift
		return dst, nil
	})
}

func checkBitField(s string, n, width int64) *sqlerr.Error {
	if count := int64(len(s)) * 8 / width; n < 0 || n >= count {
		return sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", n, count-1)
	}
	return nil
}
