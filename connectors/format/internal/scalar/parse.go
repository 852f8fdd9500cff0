package scalar

import (
	"bytes"
	"encoding/base64"
	"math"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

// Parser reads values of one type that is not nested.
type Parser struct {
	kind    changelog.Kind
	dialect *Dialect
	parse   func(*changelog.Vector, []byte) *sqlerr.Error
	// MaxInt is the largest value of an integer type.
	MaxInt int64
	stamps
	scratch []byte
}

// NewParser returns a parser for one goroutine.
func NewParser(t changelog.Type, d *Dialect) *Parser {
	p := &Parser{kind: t.Kind, dialect: d, parse: pgtext.Parser(t, d.zone), stamps: newStamps(t, d.zone)}
	p.MaxInt = map[changelog.Kind]int64{changelog.Int2: math.MaxInt16, changelog.Int4: math.MaxInt32, changelog.Int8: math.MaxInt64}[t.Kind]
	return p
}

// Append adds the value that text spells to v, or nothing if it returns an error.
func (p *Parser) Append(v *changelog.Vector, text []byte) *sqlerr.Error {
	switch p.kind {
	case changelog.Int2, changelog.Int4, changelog.Int8:
		return p.appendInteger(v, text)
	case changelog.Float4, changelog.Float8, changelog.Numeric:
		if p.dialect.DecimalComma {
			p.scratch = append(p.scratch[:0], text...)
			swapPointAndComma(p.scratch)
			if bytes.IndexByte(p.scratch, ',') >= 0 {
				return sqlerr.New(sqlerr.InvalidTextRepresentation, "number %q has a point, but the decimal separator is a comma", text)
			}
			text = p.scratch
		}
	case changelog.Date, changelog.Time, changelog.Timestamp, changelog.TimestampTZ:
		return p.appendTemporal(v, bytes.TrimSpace(text))
	case changelog.Bytea:
		return appendBase64(v, text)
	}
	return p.parse(v, text)
}

// appendInteger also takes a whole number that is written with a fraction or an exponent.
func (p *Parser) appendInteger(v *changelog.Vector, text []byte) *sqlerr.Error {
	err := p.parse(v, text)
	if err == nil {
		return nil
	}
	// With three places, as in 1.000, the point may as well group thousands.
	if _, fraction, _ := bytes.Cut(text, []byte{'.'}); string(fraction) == "000" {
		return err
	}
	if n, exact, ok := scaled(text, 0); ok && exact && -p.MaxInt-1 <= n && n <= p.MaxInt {
		v.AppendInt(n)
		return nil
	}
	return err
}

func appendBase64(v *changelog.Vector, text []byte) *sqlerr.Error {
	data, err := base64.StdEncoding.AppendDecode(v.Data, text)
	if err != nil {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input for type bytea: %w", err)
	}
	start := len(v.Data)
	v.Data = data
	v.EndSpan(start)
	return nil
}

func swapPointAndComma(number []byte) {
	for i, c := range number {
		if c == '.' || c == ',' {
			number[i] = '.' + ',' - c
		}
	}
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// Integer reads an optional minus and up to 18 digits at src[at:], which is
// padded. It returns where they end: at, if there are no digits.
func Integer(src []byte, at int) (value int64, end int) {
	end = at
	if src[at] == '-' {
		end++
	}
	var magnitude uint64
	for room := 18; room > 0; room -= 8 {
		w := swar.Load(src, end)
		n := min(swar.CountDigits(w), room)
		if n == 0 {
			if room == 18 {
				return 0, at
			}
			break
		}
		magnitude, end = magnitude*powersOfTen[n]+swar.Digits(w, n), end+n
		if n < 8 {
			break
		}
	}
	if src[at] == '-' {
		return -int64(magnitude), end
	}
	return int64(magnitude), end
}
