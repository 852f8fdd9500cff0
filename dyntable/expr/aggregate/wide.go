package aggregate

import (
	"math/big"
	"math/bits"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
)

// wide is a signed 128-bit integer.
type wide struct {
	hi int64
	lo uint64
}

func widen(x int64) wide { return wide{x >> 63, uint64(x)} }

// product returns a*b.
func product(a, b int64) wide {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return wide{int64(hi) - a>>63&b - b>>63&a, lo}
}

// plus returns w+x, modulo 2^128.
func (w wide) plus(x wide) wide {
	lo, carry := bits.Add64(w.lo, x.lo, 0)
	hi, _ := bits.Add64(uint64(w.hi), uint64(x.hi), carry)
	return wide{int64(hi), lo}
}

// checkedPlus returns w+x, and whether that fits.
func (w wide) checkedPlus(x wide) (wide, bool) {
	sum := w.plus(x)
	return sum, (w.hi^sum.hi)&(x.hi^sum.hi) >= 0
}

func (w wide) isInt64() bool { return w.hi == int64(w.lo)>>63 }

// appendTo stores w in a form that is short when it fits in 64 bits.
func (w wide) appendTo(dst []byte) []byte {
	return changelog.AppendWord(changelog.AppendWord(dst, int64(w.lo)), w.hi-int64(w.lo)>>63)
}

func readWide(src []byte) (wide, []byte) {
	lo, src := changelog.ReadWord(src)
	hi, src := changelog.ReadWord(src)
	return wide{hi + lo>>63, uint64(lo)}, src
}

func appendBig(dst []byte, n *big.Int) []byte {
	return changelog.AppendSpan(changelog.AppendWord(dst, int64(n.Sign())), n.Bytes())
}

func readBig(src []byte) (*big.Int, []byte) {
	sign, src := changelog.ReadWord(src)
	magnitude, src := changelog.ReadSpan(src)
	n := new(big.Int).SetBytes(magnitude)
	if sign < 0 {
		n.Neg(n)
	}
	return n, src
}

// decimal returns w / 10^scale.
func (w wide) decimal(scale int) decimal.Decimal { return decimal.FromInt128(w.hi, w.lo, scale) }
