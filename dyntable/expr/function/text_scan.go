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

// characterCount counts the characters of valid UTF-8.
func characterCount(s string) int {
	count := len(s)
	for ; len(s) >= 8; s = s[8:] {
		if chunk := eightBytes(s); chunk&eachHighBit != 0 {
			count -= continuations(chunk)
		}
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

// nthByte returns where c occurs for the nth time in s, counted from 1, or -1.
func nthByte(s string, c byte, n int) int {
	at := 0
	for ; at+8 <= len(s); at += 8 {
		x := eightBytes(s[at:]) ^ eachByte*uint64(c)
		hits := ^((x&^eachHighBit + (eachHighBit - eachByte)) | x) & eachHighBit
		for ; hits != 0; hits &= hits - 1 {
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
