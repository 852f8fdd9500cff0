package expr

import (
	"encoding/binary"
	"math"
	"strconv"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// The errors of floating-point results that their type cannot hold.
var (
	ErrFloatOverflow  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	ErrFloatUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

// IntegerRange is what an integer kind can hold.
type IntegerRange struct {
	Bits uint
	// Err is the error for a value outside.
	Err *sqlerr.Error
}

var integerRanges = [...]IntegerRange{
	changelog.Int2: {16, sqlerr.New(sqlerr.NumericValueOutOfRange, "smallint out of range")},
	changelog.Int4: {32, sqlerr.New(sqlerr.NumericValueOutOfRange, "integer out of range")},
	changelog.Int8: {64, sqlerr.New(sqlerr.NumericValueOutOfRange, "bigint out of range")},
}

// RangeOf returns the range of an integer kind.
func RangeOf(kind changelog.Kind) IntegerRange { return integerRanges[kind] }

// Wrap returns the value whose bits are the low ones of n.
func (r IntegerRange) Wrap(n int64) int64 {
	unused := (64 - r.Bits) & 63
	return n << unused >> unused
}

// Check returns n if it is in range.
func (r IntegerRange) Check(n int64) (int64, *sqlerr.Error) {
	if r.Wrap(n) != n {
		return 0, r.Err
	}
	return n, nil
}

func castNumber(from, to changelog.Kind) Kernel {
	switch {
	case from == changelog.Bool:
		return copyWords
	case to == changelog.Bool:
		return func(f *Frame) {
			words := f.Words()
			for i, n := range f.Args[0].Words {
				words[i] = int64(uint64(n|-n) >> 63)
			}
		}
	case to.IsInteger():
		return toInteger(from, to)
	case to.IsFloat():
		return toFloat(from, to)
	case from.IsInteger():
		return integerToNumeric
	}
	size := floatBits(from)
	return mapWords(func(out, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
		return out.DecimalWord(decimal.FromFloat(in.Floats()[i], size)), nil
	})
}

func floatBits(kind changelog.Kind) int {
	if kind == changelog.Float4 {
		return 32
	}
	return 64
}

func integerToNumeric(f *Frame) {
	words := f.Words()
	for i, n := range f.Args[0].Words[:len(words)] {
		if words[i] = changelog.SmallNumeric(n, 0); n > changelog.MaxSmallCoefficient || n < -changelog.MaxSmallCoefficient {
			words[i] = f.Out.DecimalWord(decimal.FromInt(n))
		}
	}
}

func toInteger(from, to changelog.Kind) Kernel {
	r := RangeOf(to)
	switch {
	case from.IsInteger():
		return func(f *Frame) {
			words := f.Words()
			for i, n := range f.Args[0].Words[:len(words)] {
				if words[i] = r.Wrap(n); words[i] != n {
					f.Fail(i, r.Err)
				}
			}
		}
	case from.IsFloat():
		return mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
			if x := math.RoundToEven(in.Floats()[i]); x >= -(1<<63) && x < 1<<63 {
				return r.Check(int64(x))
			}
			return 0, r.Err
		})
	}
	return mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
		d := in.Decimal(i)
		switch n, ok := d.Int64(); {
		case ok:
			return r.Check(n)
		case d.IsNaN():
			return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", to)
		case d.IsInf():
			return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", to)
		}
		return 0, r.Err
	})
}

func floatWord(x float64) int64 { return int64(math.Float64bits(x)) }

func toFloat(from, to changelog.Kind) Kernel {
	switch {
	case from.IsInteger():
		return func(f *Frame) {
			words := f.Words()
			for i, n := range f.Args[0].Words[:len(words)] {
				if to == changelog.Float4 {
					words[i] = floatWord(float64(float32(n)))
				} else {
					words[i] = floatWord(float64(n))
				}
			}
		}
	case from.IsFloat():
		return mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
			x := in.Floats()[i]
			switch narrow := float64(float32(x)); {
			case math.IsInf(narrow, 0) && !math.IsInf(x, 0):
				return 0, ErrFloatOverflow
			case narrow == 0 && x != 0:
				return 0, ErrFloatUnderflow
			default:
				return floatWord(narrow), nil
			}
		})
	}
	return mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
		d := in.Decimal(i)
		x := d.Float64()
		if to == changelog.Float4 && d.IsFinite() {
			x, _ = strconv.ParseFloat(d.String(), 32) // rounds once; the range is checked below
		}
		if d.IsFinite() && (math.IsInf(x, 0) || x == 0 && !d.IsZero()) {
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, d, to)
		}
		return floatWord(x), nil
	})
}

func fitNumeric(to changelog.Type) Kernel {
	return mapWords(func(out, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
		d, err := pgtext.FitDecimal(in.Decimal(i), to)
		return out.DecimalWord(d), err
	})
}

// castBytea converts between an integer and its big-endian bytes.
func castBytea(from, to changelog.Kind) Kernel {
	if to == changelog.Bytea {
		size := RangeOf(from).Bits / 8
		return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
			var buf [8]byte
			binary.BigEndian.PutUint64(buf[:], uint64(in.Words[i]))
			out.AppendBytes(buf[8-size:])
			return nil
		})
	}
	r := RangeOf(to)
	return mapWords(func(_, in *changelog.Vector, i int) (n int64, _ *sqlerr.Error) {
		if len(in.Bytes(i)) > int(r.Bits/8) {
			return 0, r.Err
		}
		for _, b := range in.Bytes(i) {
			n = n<<8 | int64(b)
		}
		return r.Wrap(n), nil
	})
}
