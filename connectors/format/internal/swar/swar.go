// Package swar works on eight bytes at once, in a little-endian word.
//
// A test returns marks: the high bit of each byte that passes. Only the lowest
// mark is exact, since a borrow or carry may mark bytes above it.
package swar

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Load returns the eight bytes at b[i:].
func Load(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// LoadTwo returns the sixteen bytes at b[i:].
func LoadTwo(b []byte, i int) (low, high uint64) {
	both := (*[16]byte)(b[i : i+16])
	return binary.LittleEndian.Uint64(both[:8]), binary.LittleEndian.Uint64(both[8:])
}

// Repeat returns a word with c in every byte.
func Repeat(c byte) uint64 { return ones * uint64(c) }

// Equal marks the bytes that are the same in both words.
func Equal(w, repeated uint64) uint64 { return ((w ^ repeated) - ones) &^ (w ^ repeated) & highs }

// First returns the index of the lowest marked byte, or 8.
func First(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// Mask returns a word whose lowest n bytes are all ones.
func Mask(n int) uint64 { return 1<<(8*uint(n)) - 1 }

// NotPlain marks double quotes, control characters and bytes that are not ASCII.
// Flipping one bit moves the quote below the space, so that one subtraction finds all three.
func NotPlain(w uint64) uint64 { return (((w ^ ones*2) - ones*'!') | w) & highs }

// FirstOfTwo returns the index of the lowest marked byte in two words, or 16. It
// does not branch, since which word a text ends in cannot be predicted.
func FirstOfTwo(low, high uint64) int {
	n := First(low)
	return n + First(high)&-(n>>3)
}

// Special marks the bytes that are below limit, or repeated in a or b, which are ASCII.
func Special(w uint64, limit byte, a, b uint64) uint64 {
	return ((w - ones*uint64(limit)) | ((w ^ a) - ones) | ((w ^ b) - ones)) &^ w & highs
}

// HasAny reports whether text holds a control character, or a byte that is repeated in a or b.
func HasAny(text []byte, a, b uint64) bool {
	if len(text) < 8 {
		for _, c := range text {
			if c < ' ' || c == byte(a) || c == byte(b) {
				return true
			}
		}
		return false
	}
	marks := Special(Load(text, len(text)-8), ' ', a, b)
	for ; len(text) > 16; text = text[16:] {
		marks |= Special(Load(text, 0), ' ', a, b) | Special(Load(text, 8), ' ', a, b)
	}
	if len(text) > 8 {
		marks |= Special(Load(text, 0), ' ', a, b)
	}
	return marks != 0
}

// CountDigits returns how many decimal digits w begins with.
func CountDigits(w uint64) int {
	w ^= ones * '0'
	return First(((w + ones*(0x80-10)) | w) & highs)
}

// Digits returns the number that the first n bytes of w spell, for n from 1 to 8.
func Digits(w uint64, n int) uint64 {
	w = w & (ones * 0x0f) << (uint(64-8*n) & 63)
	w = w * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	w = w * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return w * (1 + 10000<<32) >> 32
}

// AppendDigits appends n, which is below 1e8, in decimal, with zeros in front
// to make at least width digits, for width from 1 to 8.
func AppendDigits(dst []byte, n uint64, width int) []byte {
	w := n/10000 | n%10000<<32
	hundreds := w * 10486 >> 20 & 0x0000007f0000007f
	w = hundreds | (w-100*hundreds)<<16
	tens := w * 103 >> 10 & 0x000f000f000f000f
	w = tens | (w-10*tens)<<8
	zeros := min(First(w), 8-width)
	dst = binary.LittleEndian.AppendUint64(dst, (w|ones*'0')>>(8*uint(zeros)&63))
	return dst[:len(dst)-zeros]
}
