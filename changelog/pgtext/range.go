package pgtext

import (
	"bytes"
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

const emptyRange = "empty"

func rangeFormatter(kind changelog.Kind, zone *time.Location) FormatFunc {
	value := changelog.NewVector(kind.Subtype().Type())
	format := Formatter(value.Type, zone)
	var text []byte
	appendBound := func(dst []byte, b changelog.Bound) []byte {
		if b.IsAbsent() {
			return dst
		}
		value.Reset()
		value.ReadValue(b.Value)
		if text = format(text[:0], value, 0); bytes.ContainsAny(text, rowSpecials) {
			return appendQuoted(dst, text, '"')
		}
		return append(dst, text...)
	}
	bracket := func(b changelog.Bound, brackets string) byte {
		if b.Inclusive {
			return brackets[0]
		}
		return brackets[1]
	}
	return func(dst []byte, v *changelog.Vector, i int) []byte {
		if len(v.Bytes(i)) == 0 {
			return append(dst, emptyRange...)
		}
		lower, upper := changelog.Bounds(v.Bytes(i))
		dst = appendBound(append(dst, bracket(lower, "[(")), lower)
		return append(appendBound(append(dst, ','), upper), bracket(upper, "])"))
	}
}

func rangeParser(kind changelog.Kind, zone *time.Location) ParseFunc {
	values := changelog.NewVector(kind.Subtype().Type())
	p, parse := &nestedParser{kind: kind}, Parser(values.Type, zone)
	readBound := func() *sqlerr.Error {
		switch {
		case p.at(',') || p.at(')') || p.at(']'):
			values.AppendNull()
			return nil
		case !p.scanField(",)]"):
			return p.malformed("Unexpected end of input.")
		}
		return parse(values, p.item)
	}
	lower, upper := changelog.Bound{}, changelog.Bound{Upper: true}
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		values.Reset()
		if p.text, p.rest = text, trim(text); bytes.EqualFold(p.rest, []byte(emptyRange)) {
			v.AppendBytes(nil)
			return nil
		}
		if lower.Inclusive = p.accept('['); !lower.Inclusive && !p.accept('(') {
			return p.malformed("Missing left parenthesis or bracket.")
		}
		if err := readBound(); err != nil {
			return err
		}
		if !p.accept(',') {
			return p.malformed("Missing comma after lower bound.")
		}
		if err := readBound(); err != nil {
			return err
		}
		if upper.Inclusive = p.accept(']'); !upper.Inclusive && !p.accept(')') || len(p.rest) > 0 {
			return p.malformed("The upper bound must be followed by just a parenthesis or a bracket.")
		}
		lower.Value, upper.Value = changelog.AppendValue(lower.Value[:0], values, 0), changelog.AppendValue(upper.Value[:0], values, 1)
		data, err := changelog.AppendRange(v.Data, kind, lower, upper)
		return v.AppendGrown(data, err)
	}
}
