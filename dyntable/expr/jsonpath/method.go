package jsonpath

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func integer(n int) jsonb.Value { return strconv.AppendInt(nil, int64(n), 10) }

// number returns the value of a number that a numeric can hold.
func number(v jsonb.Value) (d decimal.Decimal, ok bool) {
	if v.Kind() != jsonb.Number {
		return d, false
	}
	d = v.Decimal()
	return d, d.IsFinite()
}

func (e *evaluation) arithmetic(out []jsonb.Value, n *node, s scope) ([]jsonb.Value, *sqlerr.Error) {
	var operands [2]decimal.Decimal
	for i, operand := range [...]*node{n.left, n.right} {
		items, err := e.operand(nil, operand, s, true)
		if err != nil {
			return out, err
		}
		ok := len(items) == 1
		if ok {
			operands[i], ok = number(items[0])
		}
		if !ok {
			return out, sqlerr.New(CodeSingleton, "%s operand of jsonpath operator %s is not a single numeric value",
				[...]string{"left", "right"}[i], n.name)
		}
	}
	var result decimal.Decimal
	var err *sqlerr.Error
	switch a, b := operands[0], operands[1]; n.name {
	case "+":
		result = a.Add(b)
	case "-":
		result = a.Sub(b)
	case "*":
		result, err = a.Mul(b)
	case "/":
		result, err = a.Div(b)
	default:
		result, err = a.Mod(b)
	}
	if err != nil {
		return out, err
	}
	return append(out, result.Append(nil)), nil
}

func applySign(out []jsonb.Value, sign string, item jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	d, ok := number(item)
	if !ok {
		return out, sqlerr.New(codeNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", sign)
	}
	if sign == "-" {
		d = d.Neg()
	}
	return append(out, d.Append(nil)), nil
}

func (e *evaluation) method(out []jsonb.Value, n *node, item jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	switch {
	case n.isMoment():
		return appendMoment(out, n.name, item)
	case n.name == "keyvalue":
		return e.appendMembers(out, item)
	case n.name == "type" && n.left.isMoment():
		m, _ := momentOf(item)
		return append(out, jsonb.AppendString(nil, []byte(m.kind.String()))), nil
	case n.name == "type":
		return append(out, jsonb.AppendString(nil, []byte(item.Kind().String()))), nil
	case n.name == "size" && item.Kind() == jsonb.Array:
		return append(out, integer(item.Len())), nil
	case n.name == "size" && e.strict:
		return out, e.misfit(n, codeArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case n.name == "size":
		return append(out, integer(1)), nil
	}
	if item.IsScalar() && item.Kind() != jsonb.Null {
		if result := scalarMethods[n.name](item); result != nil {
			return append(out, result), nil
		}
	}
	return out, sqlerr.New(codeNonNumeric, "jsonpath item method .%s() cannot be applied to %.40s", n.name, string(item))
}

// appendMembers appends an object for each member of one. Their id is that object's offset in the document's text.
func (e *evaluation) appendMembers(out []jsonb.Value, object jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	if object.Kind() != jsonb.Object {
		return out, sqlerr.New(codeObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id, _ := unsafecast.Offset(e.root, unsafecast.String(object))
	for key, value := range object.Members() {
		out = append(out, fmt.Appendf(nil, `{"id": %d, "key": %s, "value": %s}`, id, []byte(key), []byte(value)))
	}
	return out, nil
}

// scalarMethods give nil for an item that they cannot take.
var scalarMethods = map[string]func(jsonb.Value) jsonb.Value{
	"abs":     numeric(decimal.Decimal.Abs),
	"floor":   numeric(decimal.Decimal.Floor),
	"ceiling": numeric(decimal.Decimal.Ceil),
	"number":  converting(func(d decimal.Decimal) decimal.Decimal { return d }),
	"double": converting(func(d decimal.Decimal) decimal.Decimal {
		if math.IsInf(d.Float64(), 0) {
			return decimal.NaN()
		}
		return d
	}),
	"integer": integerOf(changelog.Int4),
	"bigint":  integerOf(changelog.Int8),
	"string":  func(v jsonb.Value) jsonb.Value { return jsonb.AppendString(nil, v.Text()) },
	"boolean": func(v jsonb.Value) jsonb.Value {
		if d, ok := number(v); ok && d.IsInteger() {
			return truthValues[truthOf(!d.IsZero())]
		}
		// Unlike a cast, it allows no spaces.
		if b, ok := pgtext.ParseBool(v.Text()); ok && len(bytes.TrimSpace(v.Text())) == len(v.Text()) {
			return truthValues[truthOf(b)]
		}
		return nil
	},
}

// converting lifts a function of numerics, which gives NaN to refuse, to numbers and to strings that spell one.
func converting(fn func(decimal.Decimal) decimal.Decimal) func(jsonb.Value) jsonb.Value {
	return func(v jsonb.Value) jsonb.Value {
		if d := fn(jsonb.Value(v.Text()).Decimal()); d.IsFinite() {
			return d.Append(nil)
		}
		return nil
	}
}

// numeric is like converting, but takes only numbers.
func numeric(fn func(decimal.Decimal) decimal.Decimal) func(jsonb.Value) jsonb.Value {
	convert := converting(fn)
	return func(v jsonb.Value) jsonb.Value {
		if v.Kind() != jsonb.Number {
			return nil
		}
		return convert(v)
	}
}

// integerOf rounds a number, but takes a string only if it spells an integer.
func integerOf(kind changelog.Kind) func(jsonb.Value) jsonb.Value {
	return func(v jsonb.Value) jsonb.Value {
		text := v.Text()
		if d, ok := number(v); ok {
			text = d.Round(0).Append(nil)
		}
		if n, err := pgtext.ParseInt(text, kind); err == nil {
			return integer(int(n))
		}
		return nil
	}
}
