package bind

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// maxLength is PostgreSQL's limit on a declared length. Flink's VARCHAR(2147483647) means no limit.
const maxLength, flinkNoLimit = 10485760, 1<<31 - 1

// otherKinds are the types that are held as one of another name.
var otherKinds = map[string]changelog.Kind{"tinyint": changelog.Int2, "jsonpath": changelog.Text}

// Type returns the type that a type name means.
func Type(t *ast.Type) (changelog.Type, error) {
	return guard.Attempt(func() changelog.Type { return typeOf(t) })
}

func typeOf(t *ast.Type) changelog.Type {
	switch {
	case t.Name == ast.TypeArray && t.Elem != nil:
		return changelog.ArrayOf(typeOf(t.Elem))
	case t.Name == ast.TypeMap && t.Key != nil:
		return changelog.MapOf(typeOf(t.Key), typeOf(t.Elem))
	case t.Name == ast.TypeMultiset && t.Elem != nil:
		return changelog.MultisetOf(typeOf(t.Elem))
	case t.Name == ast.TypeRow:
		return rowType(t.Fields)
	}
	if t.Schema == "" || t.Schema == builtinSchema {
		if named, ok := typeNamed(t.Name); ok && t.From != "" {
			return modified(named, t).WithFields(datetime.UnitNamed(t.From), datetime.UnitNamed(t.To))
		} else if ok {
			return modified(named, t)
		}
		if named, ok := typeNamed(strings.TrimPrefix(t.Name, "_")); ok {
			return changelog.ArrayOf(modified(named, t))
		}
		at(t).refuseAbsent(absentTypes, "the type", t.Name)
	}
	at(t).fail(sqlerr.UndefinedObject, "type %q does not exist", ast.Name{Schema: t.Schema, Name: t.Name})
	return changelog.Type{}
}

func typeNamed(name string) (changelog.Type, bool) {
	for _, info := range pgtype.Types {
		if info.Name == name && info.Kind != changelog.Row && info.Kind != changelog.Unknown {
			return info.Type(), true
		}
	}
	kind, ok := otherKinds[name]
	return kind.Type(), ok
}

func rowType(list []ast.Field) changelog.Type {
	columns := make([]changelog.Column, len(list))
	for i, field := range list {
		columns[i] = typed(Name(field.Name), typeOf(field.Type))
	}
	checkDistinctNames(columns)
	return changelog.RowOf(columns...)
}

func checkDistinctNames(columns []changelog.Column) {
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		if seen[c.Name] {
			nowhere.fail(sqlerr.DuplicateColumn, "column %q specified more than once", c.Name)
		}
		seen[c.Name] = true
	}
}

// modified applies a type name's length, precision or scale.
func modified(named changelog.Type, t *ast.Type) changelog.Type {
	if len(t.Modifiers) == 0 {
		if named.Kind == changelog.Char {
			return changelog.Padded.Type()
		}
		return named
	}
	kind := named.Kind
	invalid := func(format string, args ...any) { at(t).fail(sqlerr.InvalidParameterValue, format, args...) }
	first, scale := t.Modifiers[0], 0
	if len(t.Modifiers) > 2 || len(t.Modifiers) == 2 && kind != changelog.Numeric {
		invalid("invalid type modifier")
	}
	switch kind {
	case changelog.Numeric:
		if len(t.Modifiers) == 2 {
			scale = t.Modifiers[1]
		}
		if first < 1 || first > decimal.MaxPrecision {
			invalid("NUMERIC precision %d must be between 1 and %d", first, decimal.MaxPrecision)
		}
		if scale < -decimal.MaxPrecision || scale > decimal.MaxPrecision {
			invalid("NUMERIC scale %d must be between -%d and %[2]d", scale, decimal.MaxPrecision)
		}
	case changelog.Varchar, changelog.Char:
		switch name := strings.TrimPrefix(t.Name, "bp"); {
		case first == flinkNoLimit && kind == changelog.Varchar:
			return kind.Type()
		case first < 1:
			invalid("length for type %s must be at least 1", name)
		case first > maxLength:
			invalid("length for type %s cannot exceed %d", name, maxLength)
		}
	case changelog.Time, changelog.Timestamp, changelog.TimestampTZ, changelog.Interval:
		if first < 0 {
			invalid("%s(%d) precision must not be negative", strings.ToUpper(t.Name), first)
		}
		first = min(first, datetime.MaxPrecision)
	case changelog.Bytea:
		return kind.Type() // Flink does not enforce the length of a BINARY either.
	default:
		at(t).fail(sqlerr.SyntaxError, "type modifier is not allowed for type %q", t.Name)
	}
	return changelog.Type{Kind: kind, Modified: true, Precision: int32(first), Scale: int32(scale)}
}

func (s *scope) explicitCast(c *ast.Cast) *expr.Expr {
	to, p := typeOf(c.Type), at(c)
	defer s.nestingFor(to)()
	if bits, ok := c.Expr.(*ast.Cast); ok && bits.Type.Name == "bit" && (to.Kind == changelog.Int4 || to.Kind == changelog.Int8) && !c.Try && !bits.Try {
		return s.throughBits(bits, to)
	}
	if array, ok := c.Expr.(*ast.Array); ok && to.Kind == changelog.Array && !c.Try {
		return s.castArray(array, to)
	}
	e := s.expr(c.Expr)
	if e.Type.Kind == changelog.Unknown {
		p = at(c.Expr)
	}
	switch {
	case c.Try && e.Type.Kind == changelog.Unknown:
		e = s.infer(settled(e))
	case c.Type.From != "":
		// The result does not name the fields, so that INTERVAL '1' DAY is an interval like any other.
		e, to = qualifiedInterval(e, to, p), modified(to.Base(), c.Type)
	}
	e = s.cast(p, e, to, expr.Explicit)
	if c.Try {
		return expr.Try(e)
	}
	return e
}

// throughBits casts text to an integer by way of bit(n), which is how PostgreSQL reads hexadecimal. No value has that type here.
func (s *scope) throughBits(bits *ast.Cast, to changelog.Type) *expr.Expr {
	p, text := at(bits), settled(s.expr(bits.Expr))
	if !text.Type.Kind.IsText() || len(bits.Type.Modifiers) != 1 {
		at(bits.Type).refuseAbsent(absentTypes, "the type", "bit")
	}
	length, width := expr.Int(changelog.Int4, int64(bits.Type.Modifiers[0])), expr.Int(changelog.Int4, 8*int64(pgtype.Size(to)))
	return s.cast(p, p.call("bits_to_integer", text, length, width), to, expr.Explicit)
}

// qualifiedInterval reads or cuts a value as INTERVAL … DAY TO SECOND and the like say.
func qualifiedInterval(e *expr.Expr, to changelog.Type, p place) *expr.Expr {
	if e.Type.Kind.IsNumber() { // Flink's CAST(n AS INTERVAL DAY)
		return p.call("*", e, qualifiedInterval(expr.Literal("1"), to, p))
	}
	return p.must(expr.Cast(p.must(expr.Cast(e, to, expr.Explicit)), to.Base(), expr.Explicit))
}

// IsByteCollation reports whether a collation orders text by its bytes, as all text here is ordered.
func IsByteCollation(name string) bool {
	return slices.Contains([]string{"default", "C", "POSIX", "ucs_basic", "pg_c_utf8", "C.utf8", "C.UTF-8"}, name)
}

func (s *scope) collate(c *ast.Collate) *expr.Expr {
	e := s.expr(c.Expr)
	t := e.Type
	for t.Kind == changelog.Array {
		t = t.Elem()
	}
	if !t.Kind.IsText() && t.Kind != changelog.Unknown {
		at(c).fail(sqlerr.DatatypeMismatch, "collations are not supported by type %s", e.Type.Base())
	}
	if !IsByteCollation(c.Collation.Name) {
		at(c).refuse(`the collation "`+c.Collation.Name+`"`, `Text is compared byte by byte, as by COLLATE "C".`)
	}
	return e
}

// needOperator gives up unless values of the type can be compared. What is "equality" or "ordering".
func needOperator(what string, t changelog.Type, p place) {
	if t.Kind == changelog.JSON || t.Kind == changelog.Array && t.Elem().Kind == changelog.JSON {
		p.fail(sqlerr.UndefinedFunction, "could not identify an %s operator for type %s", what, t)
	}
}
