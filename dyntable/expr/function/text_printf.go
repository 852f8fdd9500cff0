package function

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("Strings", func(f *family) {
		prepare := templateFiller((*formatCall).appendJavaSpecifier)
		f.add("printf", "Fills in Java's `%s`, `%b`, `%d`, `%x`, `%o`, `%f`, `%e` and `%n`, with position, flags, width and precision (Flink).",
			rowwise(types{tText.Type}, tText.Type, prepare).takesNulls(),
			rowwise(types{tText.Type, expr.AnyType}, tText.Type, prepare).variadic().takesNulls().stable())
	})
}

// javaSpecifier is what follows a % in a template of Java's.
type javaSpecifier struct {
	flags string
	// precision is -1 if none is given.
	width, precision int
	verb             byte
}

func (j javaSpecifier) has(flag byte) bool { return strings.IndexByte(j.flags, flag) >= 0 }

func (t *formatCall) appendJavaSpecifier(dst []byte) ([]byte, *sqlerr.Error) {
	const maxPrecision = 1000
	switch {
	case t.accept("%"):
		return append(dst, '%'), nil
	case t.accept("n"):
		return append(dst, '\n'), nil
	}
	position, next := t.position(), t.last
	j := javaSpecifier{flags: t.rest[:len(t.rest)-len(strings.TrimLeft(t.rest, "-+ 0,"))], precision: -1}
	t.rest = t.rest[len(j.flags):]
	if j.width = t.number(); t.accept(".") {
		j.precision = t.number()
	}
	if t.rest == "" || !strings.Contains("sSbBdxXofeE", t.rest[:1]) || j.precision > maxPrecision {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized printf() specifier before "%.10s"`, t.rest).
			WithHint("The conversions are s, b, d, x, o, f, e and n, and a precision may be %d at most.", maxPrecision)
	}
	verb := t.rest[0]
	j.verb, t.rest = verb|0x20, t.rest[1:]
	null, err := t.argument(position)
	if err != nil {
		return nil, err
	}
	sign, text, err := j.convert(t.args[t.last], t.row, t.value, null)
	if position >= 0 {
		t.last = next // In Java, a position does not move the next argument.
	}
	if err != nil {
		return nil, err
	}
	if verb != j.verb {
		text = bytes.ToUpper(text)
	}
	return j.pad(dst, sign, unsafecast.String(text))
}

// convert returns the text for a value, given its usual text, and a number's sign apart.
func (j javaSpecifier) convert(v *changelog.Vector, row int, text []byte, null bool) (sign string, _ []byte, err *sqlerr.Error) {
	switch kind := v.Type.Kind; {
	case j.verb == 'b' || j.verb == 's' && kind == changelog.Bool && !null:
		return "", strconv.AppendBool(text[:0], !null && (kind != changelog.Bool || v.IsTrue(row))), nil
	case null:
		return "", append(text, "null"...), nil
	case j.verb == 's' && j.precision >= 0:
		return "", text[:skipCharacters(unsafecast.String(text), j.precision)], nil
	case j.verb == 's':
		return "", text, nil
	case kind.IsInteger() && (j.verb == 'x' || j.verb == 'o'):
		return "", appendUnsigned(text[:0], v.Words[row], kind, j.verb), nil
	case kind.IsInteger() && j.verb == 'd':
	case kind.IsNumber() && (j.verb == 'f' || j.verb == 'e'):
		if text, err = j.rounded(text); err != nil {
			return "", nil, err
		}
	default:
		return "", nil, sqlerr.New(sqlerr.DatatypeMismatch, "printf() cannot write %s with %%%c", kind, j.verb)
	}
	text, negative := bytes.CutPrefix(text, []byte("-"))
	switch {
	case negative:
		sign = "-"
	case j.has('+'):
		sign = "+"
	case j.has(' '):
		sign = " "
	}
	if j.has(',') {
		text = groupThousands(text)
	}
	return sign, text, nil
}

func appendUnsigned(dst []byte, n int64, kind changelog.Kind, verb byte) []byte {
	base := 16
	if verb == 'o' {
		base = 8
	}
	return strconv.AppendUint(dst, uint64(n)&(math.MaxUint64>>(64-expr.RangeOf(kind).Bits)), base)
}

// rounded rounds a number's shortest text, halves away from zero, as Java does.
func (j javaSpecifier) rounded(text []byte) ([]byte, *sqlerr.Error) {
	const defaultPrecision = 6
	d, err := decimal.ParseString(string(text))
	if err != nil || !d.IsFinite() {
		return text, err
	}
	places := j.precision
	if places < 0 {
		places = defaultPrecision
	}
	if j.verb == 'e' {
		return strconv.AppendFloat(text[:0], d.Float64(), 'e', places, 64), nil
	}
	return d.Round(places).Append(text[:0]), nil
}

func groupThousands(number []byte) (grouped []byte) {
	digits := len(number) - len(bytes.TrimLeft(number, "0123456789"))
	for i, c := range number {
		if i > 0 && i < digits && (digits-i)%3 == 0 {
			grouped = append(grouped, ',')
		}
		grouped = append(grouped, c)
	}
	return grouped
}

func (j javaSpecifier) pad(dst []byte, sign, text string) (_ []byte, err *sqlerr.Error) {
	missing := int64(j.width - len(sign) - characterCount(text))
	switch {
	case j.has('-'):
		return appendRepeated(append(append(dst, sign...), text...), " ", missing)
	case j.has('0'):
		dst, err = appendRepeated(append(dst, sign...), "0", missing)
	default:
		dst, err = appendRepeated(dst, " ", missing)
		dst = append(dst, sign...)
	}
	return append(dst, text...), err
}
