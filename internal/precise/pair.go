// Package precise has elementary functions whose results are correctly rounded
// in all but rare cases, as those of the C library under PostgreSQL are. Go's
// own are often a unit off in the last place, which shows in SQL's output:
// they give log10(1000) as 2.9999999999999996.
//
// The functions compute with pairs of floats, which carry about 100 bits.
package precise

import "math"

// pair is the number hi + lo, where hi is that sum rounded.
type pair struct{ hi, lo float64 }

func exact(x float64) pair { return pair{hi: x} }

var (
	ln2    = pair{math.Ln2, 2.3190468138462996e-17}
	halfPi = pair{math.Pi / 2, 6.123233995736766e-17}
)

func normalized(hi, lo float64) pair {
	sum := hi + lo
	return pair{sum, lo - (sum - hi)}
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

func (a pair) add(b pair) pair {
	sum := a.hi + b.hi
	fromB := sum - a.hi
	return normalized(sum, (a.hi-(sum-fromB))+(b.hi-fromB)+(a.lo+b.lo))
}

func (a pair) sub(b pair) pair { return a.add(b.neg()) }

func (a pair) mul(b pair) pair {
	product := float64(a.hi * b.hi)
	return normalized(product, math.FMA(a.hi, b.hi, -product)+(a.hi*b.lo+a.lo*b.hi))
}

func (a pair) div(b pair) pair {
	quotient := a.hi / b.hi
	return normalized(quotient, a.sub(b.mul(exact(quotient))).hi/b.hi)
}

// inverseFactorials has 1/n!.
var inverseFactorials = func() (table [22]pair) {
	table[0] = exact(1)
	for n := 1; n < len(table); n++ {
		table[n] = table[n-1].div(exact(float64(n)))
	}
	return table
}()

// series returns the sum of x^k / (first + k*stride)!, for an x that is less than 1.
func series(x pair, first, stride int) pair {
	// From here on the terms are so small that plain floats carry them.
	const tail = 8
	n, rest := first+(len(inverseFactorials)-1-first)/stride*stride, 0.0
	for ; n >= tail; n -= stride {
		rest = rest*x.hi + inverseFactorials[n].hi
	}
	sum := exact(rest)
	for ; n >= first; n -= stride {
		sum = sum.mul(x).add(inverseFactorials[n])
	}
	return sum
}
