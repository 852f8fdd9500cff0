package parser

import (
	"strings"

	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// plainTypes are the keywords that name a type and take no modifier.
var plainTypes = map[string]string{
	"int": "int4", "integer": "int4", "smallint": "int2", "bigint": "int8", "real": "float4",
	"boolean": "bool", "json": "json", "string": "text", "bytes": "bytea",
}

// typeName reads a type with any array suffixes.
func (p *parser) typeName() *ast.Type {
	outer := p.descend()
	t := p.baseType(false)
	for {
		switch {
		case p.is("["):
			p.arrayBounds()
			t = &ast.Type{Pos: t.Pos, Name: ast.TypeArray, Elem: t}
		case p.accept("array"):
			p.arrayBounds()
			t = &ast.Type{Pos: t.Pos, Name: ast.TypeArray, Elem: t}
		case p.accept("multiset"):
			t = &ast.Type{Pos: t.Pos, Name: ast.TypeMultiset, Elem: t}
		default:
			p.ascend(outer)
			return t
		}
		p.deepen()
	}
}

// arrayBounds passes declared sizes, which PostgreSQL does not enforce either.
func (p *parser) arrayBounds() {
	for p.accept("[") {
		if !p.is("]") {
			p.integer()
		}
		p.expect("]")
	}
}

// baseType reads a type without array suffixes. In a typed literal CHAR and BIT
// have no default length.
func (p *parser) baseType(literal bool) *ast.Type {
	t := &ast.Type{Pos: p.pos()}
	word := p.tok.key()
	if name, ok := plainTypes[word]; ok && !p.peek(1).is(".") {
		p.next()
		t.Name = name
		return t
	}
	switch word {
	case "double":
		p.next()
		p.accept("precision")
		t.Name = "float8"
	case "float":
		p.next()
		t.Name = p.floatType()
	case "decimal", "dec", "numeric":
		p.next()
		t.Name, t.Modifiers = "numeric", p.typeModifiers()
	case "varchar":
		p.next()
		t.Name, t.Modifiers = "varchar", p.typeModifiers()
	case "national", "character", "char", "nchar":
		p.accept("national")
		p.expectAny("character", "char", "nchar")
		p.sizedType(t, "bpchar", "varchar", literal)
	case "bit":
		p.next()
		p.sizedType(t, "bit", "varbit", literal)
	case "binary", "varbinary":
		p.next()
		p.accept("varying")
		p.typeModifiers()
		t.Name = "bytea"
	case "time", "timestamp":
		p.next()
		t.Name, t.Modifiers = word, p.typeModifiers()
		if p.withTimeZone() {
			t.Name += "tz"
		}
	case "timestamp_ltz":
		p.next()
		t.Name, t.Modifiers = "timestamptz", p.typeModifiers()
	case "interval":
		p.next()
		t.Name, t.Modifiers = "interval", p.typeModifiers()
		if t.Modifiers == nil && !literal {
			p.intervalQualifier(t, false)
		}
	case "setof":
		p.refuse(t.Pos, "SETOF", "A function returns one value. Use a view for a set of rows.")
	default:
		if !p.composedType(t) {
			name := p.functionName()
			t.Schema, t.Name, t.Modifiers = name.Schema, name.Name, p.typeModifiers()
		}
	}
	return t
}

func (p *parser) typeModifiers() []int {
	if !p.is("(") {
		return nil
	}
	return parenList(p, (*parser).signedInteger)
}

func (p *parser) floatType() string {
	if !p.accept("(") {
		return "float8"
	}
	at, bits := p.pos(), p.integer()
	p.expect(")")
	switch {
	case bits < 1:
		abort(sqlerr.New(sqlerr.InvalidParameterValue, "precision for type float must be at least 1 bit").At(int(at)))
	case bits > 53:
		abort(sqlerr.New(sqlerr.InvalidParameterValue, "precision for type float must be less than 54 bits").At(int(at)))
	case bits <= 24:
		return "float4"
	}
	return "float8"
}

// sizedType reads the [VARYING] [(n)] of a character or bit type.
func (p *parser) sizedType(t *ast.Type, fixed, varying string, literal bool) {
	t.Name = fixed
	if p.accept("varying") {
		t.Name = varying
	}
	t.Modifiers = p.typeModifiers()
	if t.Modifiers == nil && t.Name == fixed && !literal {
		t.Modifiers = []int{1}
	}
}

func (p *parser) withTimeZone() bool {
	if p.acceptSeq("with", "time") || p.acceptSeq("with", "local", "time") {
		p.expect("zone")
		return true
	}
	if p.acceptSeq("without", "time") {
		p.expect("zone")
	}
	return false
}

// composedType reads Flink's ARRAY<>, MULTISET<>, MAP<>, ROW<> or ROW(), if one is next.
func (p *parser) composedType(t *ast.Type) bool {
	switch {
	case p.isSeq("array", "<"), p.isSeq("multiset", "<"):
		t.Name = p.takeText()
		p.next()
		t.Elem = p.nullableType()
	case p.acceptSeq("map", "<"):
		t.Name, t.Key = ast.TypeMap, p.nullableType()
		p.expect(",")
		t.Elem = p.nullableType()
	case p.acceptSeq("row", "<"):
		t.Name, t.Fields = ast.TypeRow, list(p, (*parser).rowField)
	case p.isSeq("row", "("):
		p.next()
		t.Name, t.Fields = ast.TypeRow, parenList(p, (*parser).rowField)
		return true
	default:
		return false
	}
	p.expectSymbol('>')
	return true
}

// nullableType reads a type that Flink lets be followed by NULL or NOT NULL.
func (p *parser) nullableType() *ast.Type {
	t := p.typeName()
	if t.NotNull = p.acceptSeq("not", "null"); !t.NotNull {
		p.accept("null")
	}
	return t
}

func (p *parser) rowField() ast.Field {
	field := ast.Field{Name: p.label(), Type: p.nullableType()}
	if p.tok.kind == tokenString { // a description
		p.next()
	}
	return field
}

// intervalRanges gives, for each field of an interval, those that may follow TO.
var intervalRanges = map[string][]string{
	"year": {"month"}, "month": nil, "day": {"hour", "minute", "second"},
	"hour": {"minute", "second"}, "minute": {"second"}, "second": nil,
}

// intervalQualifier reads DAY, DAY(3) TO SECOND(3) and the like, if present. A
// plural is taken only if allowed, since PostgreSQL reads it as an alias.
func (p *parser) intervalQualifier(t *ast.Type, plural bool) {
	field := p.tok.key()
	if plural {
		field = strings.TrimSuffix(field, "s")
	}
	ends, ok := intervalRanges[field]
	if !ok {
		return
	}
	p.next()
	t.From, t.To = field, field
	// Flink's precision of the leading field only allows more digits.
	precision := p.typeModifiers()
	if len(ends) > 0 && p.accept("to") {
		if t.To = p.expectAny(ends...); t.To == "second" {
			precision = p.typeModifiers()
		}
	}
	if t.To == "second" && precision != nil {
		t.Modifiers = precision[len(precision)-1:]
	}
}

// intervalLiteral reads INTERVAL [(p)] 'text' [qualifier], and Flink's forms with a
// sign, a bare number or another unit.
func (p *parser) intervalLiteral() ast.Expr {
	t := p.baseType(true)
	at := p.pos()
	negative := p.acceptAny("-", "+") == "-"
	if p.tok.kind != tokenString && !p.tok.isNumber() {
		p.unexpected()
	}
	value := p.literal(at, ast.String, p.takeText())
	bare := strings.Trim(value.Value, "+-.0123456789 ") == ""
	switch unit := strings.TrimSuffix(p.tok.key(), "s"); {
	case t.Modifiers != nil:
	case bare && (unit == "week" || unit == "millisecond" || unit == "microsecond"):
		p.next()
		value.Value += " " + unit
	case bare && unit == "quarter":
		p.next()
		t.From, t.To = "month", "month"
		months := &ast.Cast{Pos: t.Pos, Expr: value, Type: t}
		return p.signed(negative, p.operator(t.Pos, "*", months, p.literal(at, ast.Integer, "3")))
	default:
		p.intervalQualifier(t, bare)
	}
	return p.signed(negative, &ast.Cast{Pos: t.Pos, Expr: value, Type: t})
}

func (p *parser) signed(negative bool, e ast.Expr) ast.Expr {
	if negative {
		return p.operator(ast.Pos(e.Position()), "-", nil, e)
	}
	return e
}

// startsTypedLiteral reports whether the current word begins a constant such as
// TIMESTAMP(3) WITH TIME ZONE '...' and is not a column of that name.
func (p *parser) startsTypedLiteral() bool {
	next := p.peek(1)
	if next.kind == tokenString {
		return p.tok.isFunctionName() || p.tok.class&keyword.ColumnOnly != 0
	}
	switch p.tok.key() {
	case "double":
		return next.is("precision")
	case "national":
		return next.is("character") || next.is("char")
	case "character", "char", "nchar", "bit":
		return next.is("(") || next.is("varying")
	case "time", "timestamp":
		return next.is("(") || (next.is("with") || next.is("without")) && (p.peek(2).is("time") || p.peek(2).is("local"))
	case "varchar", "numeric", "decimal", "dec", "float", "timestamp_ltz":
		return next.is("(")
	case "interval":
		return next.is("(") || next.isNumber() ||
			(next.is("-") || next.is("+")) && p.peek(2).kind == tokenString && isIntervalField(p.peek(3))
	}
	return false
}

func isIntervalField(t *token) bool {
	_, ok := intervalRanges[t.key()]
	return ok
}

func (p *parser) typedLiteral() ast.Expr {
	if p.is("interval") {
		return p.intervalLiteral()
	}
	t := p.baseType(true)
	return &ast.Cast{Pos: t.Pos, Expr: p.stringLiteral(), Type: t}
}
