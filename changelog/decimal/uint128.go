package decimal

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

type uint128 struct{ hi, lo uint64 }

// uint256 is a product of two uint128s, least significant word first.
type uint256 [4]uint64

// wordDigits is how many digits always fit in a uint64.
const wordDigits = 19

var pow10 = func() (table [39]uint128) {
	table[0].lo = 1
	for i := 1; i < len(table); i++ {
		table[i], _ = table[i-1].mul(uint128{lo: 10})
	}
	return table
}()

func uint128FromBytes(b []byte) uint128 {
	return uint128{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

func (a uint128) appendBytes(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, a.hi), a.lo)
}

func (a uint128) big() *big.Int {
	var buf [16]byte
	return new(big.Int).SetBytes(a.appendBytes(buf[:0]))
}

func (a uint128) isZero() bool { return a.hi|a.lo == 0 }

func (a uint128) cmp(b uint128) int {
	if a.hi != b.hi {
		return cmp.Compare(a.hi, b.hi)
	}
	return cmp.Compare(a.lo, b.lo)
}

func (a uint128) less(b uint128) bool { return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo }

func (a uint128) add(b uint128) (sum uint128, ok bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, carry := bits.Add64(a.hi, b.hi, carry)
	return uint128{hi, lo}, carry == 0
}

func (a uint128) sub(b uint128) uint128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return uint128{a.hi - b.hi - borrow, lo}
}

func (a uint128) mul(b uint128) (product uint128, ok bool) {
	if a.hi|b.hi == 0 {
		product.hi, product.lo = bits.Mul64(a.lo, b.lo)
		return product, true
	}
	p := a.mulWide(b)
	return uint128{p[1], p[0]}, p[2]|p[3] == 0
}

func (a uint128) mulWide(b uint128) (p uint256) {
	for i, x := range [2]uint64{a.lo, a.hi} {
		var carry uint64
		for j, y := range [2]uint64{b.lo, b.hi} {
			hi, lo := bits.Mul64(x, y)
			lo, c1 := bits.Add64(lo, carry, 0)
			lo, c2 := bits.Add64(lo, p[i+j], 0)
			p[i+j], carry = lo, hi+c1+c2
		}
		p[i+2] = carry
	}
	return p
}

func (a uint128) mulPow10(n int) (product uint128, ok bool) {
	if n >= len(pow10) {
		return a, a.isZero()
	}
	return a.mul(pow10[n])
}

func (a uint128) divMod(b uint128) (quotient, remainder uint128) {
	if a.hi|b.hi == 0 {
		return uint128{lo: a.lo / b.lo}, uint128{lo: a.lo % b.lo}
	}
	quotient, remainder, _ = uint256{a.lo, a.hi}.divMod(b)
	return quotient, remainder
}

// divMod is long division, a word at a time. It fails if the quotient needs more than 128 bits.
func (n uint256) divMod(d uint128) (quotient, remainder uint128, ok bool) {
	remainder = uint128{n[3], n[2]}
	if !remainder.less(d) {
		return quotient, remainder, false
	}
	quotient.hi, remainder = divStep(remainder, n[1], d)
	quotient.lo, remainder = divStep(remainder, n[0], d)
	return quotient, remainder, true
}

// divStep divides high*2^64 + low by d, which is greater than high.
func divStep(high uint128, low uint64, d uint128) (quotient uint64, remainder uint128) {
	if d.hi == 0 {
		quotient, remainder.lo = bits.Div64(high.lo, low, d.lo)
		return quotient, remainder
	}
	// An estimate from the divisor's top 64 bits is at most two too large (Knuth, 4.3.1).
	shift := uint(bits.LeadingZeros64(d.hi))
	top := d.hi<<shift | d.lo>>(64-shift)
	quotient = math.MaxUint64
	if n2 := high.hi<<shift | high.lo>>(64-shift); n2 < top {
		quotient, _ = bits.Div64(n2, high.lo<<shift|low>>(64-shift), top)
	}
	for ; ; quotient-- {
		p := d.mulWide(uint128{lo: quotient})
		lo, borrow := bits.Sub64(low, p[0], 0)
		hi, borrow := bits.Sub64(high.lo, p[1], borrow)
		if _, borrow = bits.Sub64(high.hi, p[2], borrow); borrow == 0 {
			return quotient, uint128{hi, lo}
		}
	}
}

func (a uint128) digits() int {
	size := bits.Len64(a.lo)
	if a.hi != 0 {
		size = 64 + bits.Len64(a.hi)
	}
	n := size * 1233 >> 12 // 1233/4096 is log10(2)
	if !a.less(pow10[n]) {
		n++
	}
	return n
}

func (a uint128) appendDigits(dst []byte) []byte {
	if a.hi == 0 {
		return strconv.AppendUint(dst, a.lo, 10)
	}
	head, tail := a.divMod(pow10[wordDigits])
	if head.hi != 0 {
		top, middle := head.divMod(pow10[wordDigits])
		dst = appendPaddedWord(strconv.AppendUint(dst, top.lo, 10), middle)
	} else {
		dst = strconv.AppendUint(dst, head.lo, 10)
	}
	return appendPaddedWord(dst, tail)
}

func appendPaddedWord(dst []byte, word uint128) []byte {
	return strconv.AppendUint(appendZeros(dst, wordDigits-max(word.digits(), 1)), word.lo, 10)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
