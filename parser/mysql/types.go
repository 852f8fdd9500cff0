package mysql

import (
	"slices"
	"strings"

	codes "github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/types"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// integer is the type that holds one of MySQL's, with the range of that if it is narrower.
type integer struct{ name, low, high string }

// integers has the signed and the unsigned form of each.
var integers = map[byte][2]integer{
	codes.TypeTiny:     {{"int2", "-128", "127"}, {"int2", "0", "255"}},
	codes.TypeShort:    {{name: "int2"}, {"int4", "0", "65535"}},
	codes.TypeInt24:    {{"int4", "-8388608", "8388607"}, {"int4", "0", "16777215"}},
	codes.TypeLong:     {{name: "int4"}, {"int8", "0", "4294967295"}},
	codes.TypeLonglong: {{name: "int8"}, {"numeric", "0", "18446744073709551615"}},
}

func typeName(t *types.FieldType) string { return types.TypeToStr(t.GetType(), t.GetCharset()) }

// columnType returns the type for a column, and the condition on its values, without the operand, if there is one.
func (t *translator) columnType(from *types.FieldType) (to *ast.Type, limits string) {
	named := func(name string, modifiers ...int) *ast.Type {
		return &ast.Type{Pos: t.near, Name: name, Modifiers: modifiers}
	}
	t.refuseIf(codes.HasZerofillFlag(from.GetFlag()), "ZEROFILL", "Use LPAD in queries.")
	form := 0
	if codes.HasUnsignedFlag(from.GetFlag()) {
		form, limits = 1, ">= 0"
	}
	if forms, ok := integers[from.GetType()]; ok {
		i := forms[form]
		if i.low != "" {
			limits = "BETWEEN " + i.low + " AND " + i.high
		}
		if i.name == "numeric" {
			return named(i.name, len(i.high), 0), limits
		}
		return named(i.name), limits
	}
	switch kind := from.GetType(); kind {
	case codes.TypeNewDecimal:
		return t.decimal(from), limits
	case codes.TypeFloat, codes.TypeDouble:
		t.refuseIf(from.GetDecimal() >= 0, strings.ToUpper(typeName(from))+" with a scale", "Use DECIMAL.")
		if kind == codes.TypeFloat {
			return named("float4"), limits
		}
		return named("float8"), limits
	case codes.TypeDate:
		return named("date"), ""
	case codes.TypeDatetime:
		return named("timestamp", t.fraction(from)), ""
	case codes.TypeTimestamp:
		return named("timestamptz", t.fraction(from)), ""
	case codes.TypeDuration:
		return named("time", t.fraction(from)), ""
	case codes.TypeJSON:
		return named("jsonb"), ""
	case codes.TypeString, codes.TypeVarchar, codes.TypeTinyBlob, codes.TypeBlob, codes.TypeMediumBlob, codes.TypeLongBlob:
		if from.GetCharset() == "binary" {
			t.refuseIf(kind == codes.TypeString, "BINARY", "Use VARBINARY.")
			return named("bytea"), ""
		}
		t.checkCharset(from.GetCharset())
		t.checkCollation(from.GetCollate())
		switch kind {
		case codes.TypeString:
			return named("bpchar", max(from.GetFlen(), 1)), ""
		case codes.TypeVarchar:
			return named("varchar", from.GetFlen()), ""
		}
		return named("text"), ""
	}
	name := strings.ToUpper(typeName(from))
	refuse(t.find(name), "the type "+name, "Use VARCHAR or an integer type, with a CHECK constraint.")
	return nil, ""
}

func (t *translator) decimal(from *types.FieldType) *ast.Type {
	const defaultDigits, maxScale = 10, 30
	digits, scale := from.GetFlen(), max(from.GetDecimal(), 0)
	if digits <= 0 {
		digits = defaultDigits
	}
	if digits > maxDigits || scale > min(digits, maxScale) {
		fail(t.near, sqlerr.InvalidParameterValue, "DECIMAL(%d,%d) is invalid: the precision may be up to %d, and the scale up to %d of that", digits, scale, maxDigits, maxScale)
	}
	return &ast.Type{Pos: t.near, Name: "numeric", Modifiers: []int{digits, scale}}
}

func (t *translator) fraction(from *types.FieldType) int {
	const microseconds = 6
	if from.GetDecimal() > microseconds {
		fail(t.near, sqlerr.InvalidParameterValue, "a time can have at most %d digits after the point", microseconds)
	}
	return max(from.GetDecimal(), 0)
}

func (t *translator) checkCharset(name string) {
	if !slices.Contains([]string{"", "utf8", "utf8mb3", "utf8mb4"}, strings.ToLower(name)) {
		refuse(t.find(name), "the character set "+name, "All text is utf8mb4.")
	}
}

func (t *translator) checkCollation(name string) {
	if lower := strings.ToLower(name); name != "" && lower != "binary" && !strings.HasSuffix(lower, "_bin") {
		refuse(t.find(name), "the collation "+name, "Text is compared byte by byte, as by utf8mb4_0900_bin. Apply LOWER to ignore case.")
	}
}
