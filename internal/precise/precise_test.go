package precise

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"streamsql/changelog/decimal"
)

func TestExactResults(t *testing.T) {
	sin, cos := SinCosDegrees(-210)
	for i, c := range [][2]float64{
		{Log10(1000), 3}, {Log2(1 << 40), 40}, {Log(1), 0}, {Log(math.E), 1}, {Pow(10, 22), 1e22}, {Pow(-2, 3), -8}, {Pow(10, -5), 1e-5},
		{sin, 0.5}, {cos, -0.8660254037844387}, {AcosDegrees(-0.5), 120}, {Cosh(0), 1},
		{Log10(90), 1.9542425094393248}, {Sin(math.Pi), 1.2246467991473532e-16}, {Tan(math.Pi / 4), 0.9999999999999999},
		{Acos(-1), math.Pi}, {Asin(1), math.Pi / 2}, {Atan(math.Inf(1)), math.Pi / 2}, {Exp(math.Inf(-1)), 0},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d is %v, want %v", i, c[0], c[1])
		}
	}
}

func TestRoundingMatchesDecimals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	exactly := func(x float64) decimal.Decimal {
		d, _ := decimal.ParseString(big.NewFloat(x).Text('f', 80))
		return d
	}
	for range 200 {
		x, y := random.Float64()*30, random.Float64()*10-5
		exp, _ := exactly(y).Exp()
		ln, _ := exactly(x).Ln()
		pow, _ := exactly(x).Pow(exactly(y))
		if got, want := [...]float64{Exp(y), Log(x), Pow(x, y)}, [...]float64{exp.Float64(), ln.Float64(), pow.Float64()}; got != want {
			t.Errorf("for %v and %v got %v, want %v", x, y, got, want)
		}
	}
}
