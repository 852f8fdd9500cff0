package function

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"streamsql/internal/unsafecast"
)

// These loops look at eight bytes at a time.
const (
	eachByte    = 0x0101010101010101
	eachHighBit = 0x80 * eachByte
)

func eightBytes(s string) uint64 { return binary.LittleEndian.Uint64(unsafecast.Bytes(s)) }

// continuations counts the bytes of the form 10xxxxxx.
func continuations(chunk uint64) int { return bits.OnesCount64(chunk &^ (chunk << 1) & eachHighBit) }

// isASCII reads the end of s in one piece, which may overlap the one before. That spares it a loop over the remainder.
func isASCII(s string) bool {
	var seen uint64
	switch n := len(s); {
	case n >= 32:
		for seen = thirtyTwoBytes(s[n-32:]); len(s) > 32; s = s[32:] {
			seen |= thirtyTwoBytes(s)
		}
	case n >= 8:
		for seen = eightBytes(s[n-8:]); len(s) > 8; s = s[8:] {
			seen |= eightBytes(s)
		}
	default:
		for i := range n {
			seen |= uint64(s[i])
		}
	}
	return seen&eachHighBit == 0
}

func thirtyTwoBytes(s string) uint64 {
	b, load := (*[32]byte)(unsafecast.Bytes(s)), binary.LittleEndian
	return load.Uint64(b[:]) | load.Uint64(b[8:]) | load.Uint64(b[16:]) | load.Uint64(b[24:])
}

// flipCase flips the case of the 26 letters from first on, and reports whether all bytes were ASCII.
// If not, it leaves nonsense. It may change up to 7 bytes past the end of b, which needs the capacity.
func flipCase(b []byte, first byte) bool {
	n := len(b)
	b = b[:(n+7)&^7]
	clear(b[n:])
	var seen uint64
	for ; len(b) >= 8; b = b[8:] {
		chunk := binary.LittleEndian.Uint64(b)
		fromFirst, pastLast := chunk+eachByte*uint64(0x80-first), chunk+eachByte*uint64(0x80-first-26)
		binary.LittleEndian.PutUint64(b, chunk^fromFirst&^pastLast&eachHighBit>>2)
		seen |= chunk
	}
	return seen&eachHighBit == 0
}

// characterCount counts the characters of valid UTF-8.
func characterCount(s string) int {
	count := len(s)
	if isASCII(s) {
		return count
	}
	for ; len(s) >= 8; s = s[8:] {
		count -= continuations(eightBytes(s))
	}
	for i := range len(s) {
		count -= int(bit(!utf8.RuneStart(s[i])))
	}
	return count
}

// skipCharacters returns the size of the first n characters of s, or of all if there are fewer.
func skipCharacters(s string, n int) int {
	if n <= 0 || n >= len(s) {
		return skipBytes(s, n)
	}
	at := 0
	for ; n >= 8 && at+8 <= len(s); at += 8 {
		n -= 8 - continuations(eightBytes(s[at:]))
	}
	for ; at < len(s); at++ {
		if n -= int(bit(utf8.RuneStart(s[at]))); n < 0 {
			break
		}
	}
	return at
}

func skipBytes(s string, n int) int { return max(min(n, len(s)), 0) }

// equalBytes sets the high bit of each byte of chunk that is c, and no other bit.
func equalBytes(chunk uint64, c byte) uint64 {
	x := chunk ^ eachByte*uint64(c)
	return ^((x&^eachHighBit + (eachHighBit - eachByte)) | x) & eachHighBit
}

// nthByte returns where c occurs for the nth time in s, counted from 1, or -1.
func nthByte(s string, c byte, n int) int {
	at := 0
	for ; at+8 <= len(s); at += 8 {
		for hits := equalBytes(eightBytes(s[at:]), c); hits != 0; hits &= hits - 1 {
			if n--; n == 0 {
				return at + bits.TrailingZeros64(hits)/8
			}
		}
	}
	for ; at < len(s); at++ {
		if n -= int(bit(s[at] == c)); n == 0 {
			return at
		}
	}
	return -1
}
