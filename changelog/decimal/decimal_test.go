package decimal

import (
	"bytes"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

// decimals favors the coefficients at which words overflow.
var decimals = rapid.Custom(func(t *rapid.T) Decimal {
	words := rapid.OneOf(rapid.Uint64(), rapid.SampledFrom([]uint64{0, 1, 1 << 63, 1<<64 - 1, 1e19}))
	c := new(big.Int)
	for _, word := range rapid.SliceOfN(words, 0, 3).Draw(t, "words") {
		c.Lsh(c, 64).Add(c, new(big.Int).SetUint64(word))
	}
	if rapid.Bool().Draw(t, "negative") {
		c.Neg(c)
	}
	return FromBig(c, rapid.IntRange(0, 45).Draw(t, "scale"))
})

func rat(d Decimal) *big.Rat { return new(big.Rat).SetFrac(d.Coefficient(), bigPow10(d.Scale())) }

func TestArithmeticMatchesRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := decimals.Draw(t, "a"), decimals.Draw(t, "b")
		// FloatString rounds half away from zero too.
		expect := func(what string, got Decimal, exact *big.Rat, scale int) {
			want, _ := ParseString(exact.FloatString(scale))
			if !bytes.Equal(got.AppendStored(nil), want.AppendStored(nil)) || got.Sign() != 0 && got.String() != exact.FloatString(scale) {
				t.Fatalf("%s of %s and %s is %s, want %s", what, a, b, got, want)
			}
		}
		x, y, wider := rat(a), rat(b), max(a.Scale(), b.Scale())
		expect("sum", a.Add(b), new(big.Rat).Add(x, y), wider)
		expect("difference", a.Sub(b), new(big.Rat).Sub(x, y), wider)
		expect("rounding", a.Round(b.Scale()), x, b.Scale())
		expect("stored form", FromStored(a.AppendStored(nil)), x, a.Scale())
		expect("floor", a.Floor(), new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())), 0)
		product, _ := a.Mul(b)
		expect("product", product, new(big.Rat).Mul(x, y), a.Scale()+b.Scale())
		if !b.IsZero() {
			quotient, _ := a.Div(b)
			expect("quotient", quotient, new(big.Rat).Quo(x, y), quotient.Scale())
			whole, _ := a.DivTrunc(b)
			remainder, _ := a.Mod(b)
			expect("remainder", remainder, new(big.Rat).Sub(x, new(big.Rat).Mul(rat(whole), y)), wider)
		}
		if got, keys := a.Cmp(b), bytes.Compare(a.AppendSortKey(nil), b.AppendSortKey(nil)); got != x.Cmp(y) || keys != got {
			t.Fatalf("%s and %s compare as %d, and their keys as %d", a, b, got, keys)
		}
		if f, _ := x.Float64(); a.Float64() != f {
			t.Fatalf("%s is the float %v, want %v", a, a.Float64(), f)
		}
	})
}

func TestNarrowValuesDoNotAllocate(t *testing.T) {
	text, buf := []byte("123456789012345678901234567890.12345678"), make([]byte, 0, 128)
	allocations := testing.AllocsPerRun(10, func() {
		a, _ := Parse(text)
		quotient, _ := a.Div(a.Sub(New(5, 1)).Round(2))
		product, _ := quotient.Mul(New(908, 3))
		product.AppendSortKey(FromStored(a.AppendStored(buf)).Append(buf))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.50", "-2e-3", "1_000", "0x1F", "NaN", "1e40"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseString(text); err == nil {
			if again, err := ParseString(d.String()); err != nil || again.Cmp(d) != 0 || again.Scale() != d.Scale() {
				t.Fatalf("%q is %s, which reads back as %s, %v", text, d, again, err)
			}
		}
	})
}

var sink Decimal

func BenchmarkMul(b *testing.B) {
	for i := int64(0); b.Loop(); i++ {
		sink, _ = FromInt(i).Mul(New(908, 3))
	}
}

func BenchmarkAverage(b *testing.B) {
	for i := int64(1); b.Loop(); i++ {
		sink, _ = FromInt(i * 7919).Div(FromInt(i&1023 + 1))
	}
}
