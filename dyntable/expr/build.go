package expr

import (
	"fmt"
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Column reads an input column.
func Column(index int, t changelog.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Param reads Env.Params[index]. One of Unknown type gets its type from [Cast].
func Param(index int, t changelog.Type) *Expr { return &Expr{Op: OpParam, Type: t, Index: index} }

// Null is the NULL of a type.
func Null(t changelog.Type) *Expr { return constant(t, changelog.AppendNull(nil)) }

// Bool is TRUE or FALSE.
func Bool(b bool) *Expr {
	if b {
		return Int(changelog.Bool, 1)
	}
	return Int(changelog.Bool, 0)
}

// Int is a constant of an integer kind, or of any other kind whose word is its value.
func Int(kind changelog.Kind, n int64) *Expr {
	return constant(kind.Type(), changelog.AppendWord(nil, n))
}

// Text is a constant of type text.
func Text(s string) *Expr {
	return constant(changelog.Text.Type(), changelog.AppendSpan(nil, []byte(s)))
}

// Literal is a quoted string whose type depends on where it is used.
func Literal(s string) *Expr {
	return constant(changelog.Unknown.Type(), changelog.AppendSpan(nil, []byte(s)))
}

// Constant is value i of v.
func Constant(v *changelog.Vector, i int) *Expr {
	return constant(v.Type, changelog.AppendValue(nil, v, i))
}

func constant(t changelog.Type, value []byte) *Expr {
	return &Expr{Op: OpConstant, Type: t, Value: value}
}

// And is the conjunction of boolean arguments, of which nil ones are left out. Of none it is TRUE.
func And(args ...*Expr) *Expr { return junction(OpAnd, args) }

// Or is the disjunction of boolean arguments, of which nil ones are left out. Of none it is FALSE.
func Or(args ...*Expr) *Expr { return junction(OpOr, args) }

func junction(op Op, args []*Expr) *Expr {
	var flat []*Expr
	for _, arg := range args {
		switch {
		case arg == nil:
		case arg.Op == op:
			flat = append(flat, arg.Args...)
		default:
			flat = append(flat, arg)
		}
	}
	switch len(flat) {
	case 0:
		return Bool(op == OpAnd)
	case 1:
		return flat[0]
	}
	return &Expr{Op: op, Type: changelog.Bool.Type(), Args: flat}
}

// Not negates a boolean.
func Not(e *Expr) *Expr { return predicate("not", e) }

// IsNull is e IS NULL.
func IsNull(e *Expr) *Expr { return predicate("is null", e) }

// IsNotNull is e IS NOT NULL.
func IsNotNull(e *Expr) *Expr { return predicate("is not null", e) }

func predicate(name string, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: changelog.Bool.Type(), Name: name, Args: args}
}

// Condition makes e the boolean argument of the clause or construct named what.
func Condition(what string, e *Expr) (*Expr, error) {
	if kind := e.Type.Kind; kind != changelog.Bool && kind != changelog.Unknown {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type boolean, not type %s", what, e.Type.Base())
	}
	return Cast(e, changelog.Bool.Type(), Implicit)
}

// Case takes condition, result, ... and, if their number is odd, the ELSE result.
func Case(args ...*Expr) (*Expr, error) {
	otherwise := Null(changelog.Unknown.Type())
	if len(args)%2 == 1 {
		args, otherwise = args[:len(args)-1], args[len(args)-1]
	}
	results := []*Expr{otherwise} // PostgreSQL weighs the ELSE first
	for i := 1; i < len(args); i += 2 {
		results = append(results, args[i])
	}
	results, t, err := Unify("CASE", results...)
	if err != nil {
		return nil, err
	}
	e := &Expr{Op: OpCase, Type: t}
	for i, result := range results[1:] {
		condition, err := Condition("CASE/WHEN", args[2*i])
		if err != nil {
			return nil, err
		}
		e.Args = append(e.Args, condition, result)
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}

// Coalesce is the first of its arguments that is not NULL.
func Coalesce(args ...*Expr) (*Expr, error) {
	args, t, err := Unify("COALESCE", args...)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCoalesce, Type: t, Args: args}, nil
}

// In is x IN (list).
func In(x *Expr, list ...*Expr) (*Expr, error) {
	args := unstacked(append([]*Expr{x}, list...))
	t, err := CommonType("IN", TypesOf(args)...)
	if err != nil || len(list) < 2 || !comparesAs(t, x, list) {
		alternatives := make([]*Expr, len(list))
		for i, item := range list {
			if alternatives[i], err = Call("=", x, item); err != nil {
				return nil, err
			}
		}
		return Or(alternatives...), nil
	}
	if t.Kind == changelog.Char {
		t = t.Kind.Type() // Padding does not count.
	}
	for i, arg := range args {
		if args[i], err = pass(arg, t.Base()); err != nil {
			return nil, err
		}
	}
	return &Expr{Op: OpIn, Type: changelog.Bool.Type(), Args: args}, nil
}

// comparesAs reports whether IN may compare in t, the common type of x and the list. PostgreSQL
// does so only with items that read no column, and a real meets any other number as double precision.
func comparesAs(t changelog.Type, x *Expr, list []*Expr) bool {
	switch kind := x.Type.Kind; t.Kind {
	case changelog.Row, changelog.JSON:
		return false
	case changelog.Float4, changelog.Varchar, changelog.Char:
		return kind == changelog.Unknown || kind == t.Kind &&
			!slices.ContainsFunc(list, func(item *Expr) bool { return item.Type.Kind != kind && len(Columns(item)) > 0 })
	default:
		return true
	}
}

// Any is x operator ANY (array).
func Any(operator string, x, array *Expr) (*Expr, error) {
	return quantified(OpAny, operator, x, array)
}

// All is x operator ALL (array).
func All(operator string, x, array *Expr) (*Expr, error) {
	return quantified(OpAll, operator, x, array)
}

func quantified(op Op, operator string, x, array *Expr) (*Expr, error) {
	elem := array.Type
	switch elem.Kind {
	case changelog.Unknown:
	case changelog.Array:
		elem = elem.Elem()
	default:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	test, err := Call(operator, x, Column(0, elem))
	if err != nil {
		return nil, err
	}
	if test.Op != OpCall || len(test.Args) != 2 || test.Type.Kind != changelog.Bool {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	if array, err = Cast(array, changelog.ArrayOf(test.Args[1].Type), Implicit); err != nil {
		return nil, err
	}
	return &Expr{Op: op, Type: test.Type, Name: test.Name, Args: []*Expr{test.Args[0], array}}, nil
}

// Array is ARRAY[elems]. With no elements its type is Unknown[], which a cast must settle.
func Array(elems ...*Expr) (*Expr, error) {
	if len(elems) == 0 {
		return &Expr{Op: OpArray, Type: changelog.ArrayOf(changelog.Unknown.Type())}, nil
	}
	elems, t, err := Unify("ARRAY", elems...)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpArray, Type: changelog.ArrayOf(t), Args: elems}, nil
}

// Row is ROW(fields), with the fields named f1, f2 and so on.
func Row(fields ...*Expr) *Expr {
	columns := make([]changelog.Column, len(fields))
	for i, field := range fields {
		columns[i] = changelog.Column{Name: fmt.Sprintf("f%d", i+1), Type: field.Type}
	}
	return &Expr{Op: OpRow, Type: changelog.RowOf(columns...), Args: fields}
}

// Map is MAP[key, value, ...].
func Map(args ...*Expr) (*Expr, error) {
	if len(args)%2 != 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "MAP needs a value for each key")
	}
	e := &Expr{Op: OpMap, Type: changelog.MapOf(changelog.Type{}, changelog.Type{}), Args: make([]*Expr, len(args))}
	for side := range min(2, len(args)) {
		var half []*Expr
		for i := side; i < len(args); i += 2 {
			half = append(half, args[i])
		}
		half, t, err := Unify("MAP", half...)
		if err != nil {
			return nil, err
		}
		e.Type.Fields[side].Type = t
		for i, arg := range half {
			e.Args[2*i+side] = arg
		}
	}
	return e, nil
}

// Field is the field of a row at the given index.
func Field(row *Expr, index int) *Expr {
	if row.Op == OpRow {
		return row.Args[index]
	}
	return &Expr{Op: OpField, Type: row.Type.Fields[index].Type, Index: index, Args: []*Expr{row}}
}

// Try is e, or NULL where e cannot be computed.
func Try(e *Expr) *Expr { return &Expr{Op: OpTry, Type: e.Type, Args: []*Expr{e}} }
