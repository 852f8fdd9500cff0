package parser_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"streamsql/parser/ast"
)

// dump prints a tree on one line, without positions, statement texts and zero fields.
func dump(node any) string { return dumpValue(reflect.ValueOf(node)) }

func dumpValue(v reflect.Value) string {
	if short, ok := abbreviate(v.Interface()); ok {
		return short
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
		return dumpValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dumpValue(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		return v.Type().Name() + "{" + strings.Join(dumpFields(v), " ") + "}"
	case reflect.String:
		return strconv.Quote(v.String())
	}
	return fmt.Sprint(v.Interface())
}

func dumpFields(v reflect.Value) (parts []string) {
	for field, value := range v.Fields() {
		switch {
		case value.IsZero(), field.Type == reflect.TypeFor[ast.Pos]():
		case field.Type == reflect.TypeFor[ast.Source]():
			source := value.Interface().(ast.Source)
			parts = append(parts, dumpFields(reflect.ValueOf(ast.Source{Params: source.Params, Hints: source.Hints}))...)
		case value.Kind() == reflect.Bool:
			parts = append(parts, field.Name)
		default:
			parts = append(parts, field.Name+":"+dumpValue(value))
		}
	}
	return parts
}

// abbreviate gives the commonest nodes a short form.
func abbreviate(node any) (string, bool) {
	switch n := node.(type) {
	case ast.Ident:
		if n.Spelling != n.Name {
			return n.Name + "/" + n.Spelling, true
		}
		return n.Name, true
	case ast.Name:
		return n.String(), true
	case ast.ColumnRef:
		return strings.ReplaceAll(strings.Trim(dump(n.Parts), "[]"), ", ", "."), true
	case ast.Literal:
		format := map[ast.LiteralKind]string{ast.Null: "NULL%s", ast.String: "%q", ast.HexString: "X%q", ast.BitString: "B%q"}[n.Kind]
		if format == "" {
			return n.Value, true
		}
		return fmt.Sprintf(format, n.Value), true
	case ast.Operator:
		if n.Left == nil {
			return fmt.Sprintf("(%s %s)", n.Name, dump(n.Right)), true
		}
		return fmt.Sprintf("(%s %s %s)", dump(n.Left), n.Name, dump(n.Right)), true
	case ast.Type:
		return n.Name, reflect.DeepEqual(n, ast.Type{Pos: n.Pos, Name: n.Name})
	case ast.Call:
		if reflect.DeepEqual(n, ast.Call{Pos: n.Pos, Name: n.Name, Args: n.Args}) {
			args := dump(n.Args)
			return n.Name.String() + "(" + args[1:len(args)-1] + ")", true
		}
	case ast.Table:
		return n.Name.String(), n.AsOf == nil && n.Sample == nil && n.Alias.Name.Name == ""
	case ast.SelectItem:
		if n.Alias.Name == "" {
			return dump(n.Expr), true
		}
		return dump(n.Expr) + " AS " + dump(n.Alias), true
	}
	return "", false
}
