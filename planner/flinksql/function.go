package flinksql

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/pattern"
)

// synonyms has the name under which a function with several is listed.
var synonyms = map[string]string{
	"mod": "%", "@": "abs", "ceiling": "ceil", "truncate": "trunc", "|/": "sqrt", "bitand": "&", "bitor": "|", "bitxor": "#", "bitnot": "~",
	"char_length": "length", "character_length": "length", "substring": "substr", "trim": "btrim",
	"position": "strpos", "instr": "strpos", "^@": "starts_with", "startswith": "starts_with", "like": "~~", "ilike": "~~*", "bin": "to_bin",
	"is unknown": "is null", "is not unknown": "is not null",
}

// templates has the functions that are one expression on Flink, by name and parameters. In each, $1 is
// the first argument, as text if it is a numeric; $F is the function's name, $T the type of its result
// and $A that of its first argument.
var templates = map[string]string{
	"not(boolean)": "(NOT $1)",

	"+(float, float)": "pg_float($F, $1, $2, $T)", "-(float, float)": "pg_float($F, $1, $2, $T)",
	"*(float, float)": "pg_float($F, $1, $2, $T)", "/(float, float)": "pg_float($F, $1, $2, $T)",
	"+(float)": "$1", "-(float)": "pg_math($F, $1)", "abs(float)": "pg_math($F, $1)", "sign(float)": "pg_math($F, $1)",
	"round(float)": "pg_math($F, $1)", "trunc(float)": "pg_math($F, $1)", "floor(float)": "pg_math($F, $1)",
	"ceil(float)": "pg_math($F, $1)", "sqrt(float)": "pg_math($F, $1)",
	"sign(numeric)": "CAST(pg_sign($1) AS STRING)", "trim_scale(numeric)": "pg_trim_scale($1)",

	"||(text, text)":                  "($1 || $2)",
	"length(text)":                    "CHAR_LENGTH($1)",
	"octet_length(text)":              "pg_octet_length($1)",
	"bit_length(text)":                "pg_range(8 * pg_octet_length($1), $T)",
	"lower(text)":                     "pg_case($1, FALSE)",
	"upper(text)":                     "pg_case($1, TRUE)",
	"initcap(text)":                   "pg_initcap($1)",
	"reverse(text)":                   "pg_reverse($1)",
	"ascii(text)":                     "pg_ascii($1)",
	"chr(int)":                        "pg_chr($1)",
	"replace(text, text, text)":       "pg_replace($1, $2, $3)",
	"translate(text, text, text)":     "pg_translate($1, $2, $3)",
	"repeat(text, int)":               "pg_repeat($1, $2)",
	"lpad(text, int, text)":           "pg_pad($1, $2, $3, TRUE)",
	"rpad(text, int, text)":           "pg_pad($1, $2, $3, FALSE)",
	"btrim(text, text)":               "pg_trim($1, $2, TRUE, TRUE)",
	"ltrim(text, text)":               "pg_trim($1, $2, TRUE, FALSE)",
	"rtrim(text, text)":               "pg_trim($1, $2, FALSE, TRUE)",
	"substr(text, int)":               "pg_tail($1, $2)",
	"substr(text, int, int)":          "pg_substr($1, $2, $3)",
	"overlay(text, text, int)":        "pg_overlay($1, $2, $3, CHAR_LENGTH($2))",
	"overlay(text, text, int, int)":   "pg_overlay($1, $2, $3, $4)",
	"left(text, int)":                 "pg_left($1, $2)",
	"right(text, int)":                "pg_right($1, $2)",
	"strpos(text, text)":              "pg_locate($2, $1, 1)",
	"locate(text, text, int)":         "pg_locate($1, $2, $3)",
	"starts_with(text, text)":         "pg_starts_with($1, $2)",
	"endswith(text, text)":            "pg_ends_with($1, $2)",
	"split_part(text, text, int)":     "pg_split_part($1, $2, $3)",
	"split_index(text, text, int)":    "pg_split_index($1, $2, $3)",
	"~~(text, text)":                  "pg_like($1, $2)",
	"!~~(text, text)":                 "(NOT pg_like($1, $2))",
	"~~*(text, text)":                 "pg_like(pg_case($1, FALSE), pg_case($2, FALSE))",
	"!~~*(text, text)":                "(NOT pg_like(pg_case($1, FALSE), pg_case($2, FALSE)))",
	"regexp(text, text)":              "REGEXP($1, '(?:)' || $2)", // Flink's matches nothing if it is empty.
	"regexp_extract(text, text, int)": "REGEXP_EXTRACT($1, $2, $3)",

	"to_hex(int)": "pg_radix($1, 16, $A)", "to_oct(int)": "pg_radix($1, 8, $A)", "to_bin(int)": "pg_radix($1, 2, $A)",
	"md5(text)": "MD5($1)", "sha1(text)": "SHA1($1)", "sha224(text)": "SHA224($1)", "sha256(text)": "SHA256($1)",
	"sha384(text)": "SHA384($1)", "sha512(text)": "SHA512($1)",

	"+(date, int)":                   "pg_date(pg_shift(pg_midnight($1), 0, $2, 0))",
	"+(int, date)":                   "pg_date(pg_shift(pg_midnight($2), 0, $1, 0))",
	"-(date, int)":                   "pg_date(pg_shift(pg_midnight($1), 0, pg_integer('-', 0, $2, 'bigint'), 0))",
	"-(date, date)":                  "pg_between(pg_midnight($2), pg_midnight($1), 86400000000)",
	"date_format(timestamp, text)":   "DATE_FORMAT($1, $2)",
	"date_format(timestamptz, text)": "DATE_FORMAT($1, $2)",
}

var placeholder = regexp.MustCompile(`\$[1-9FTA]`)

// parameters returns the families of a call's arguments, as the keys of templates have them.
func parameters(e *expr.Expr) string {
	names := make([]string, len(e.Args))
	for i, arg := range e.Args {
		switch kind := arg.Type.Kind; {
		case kind.IsText(), kind == changelog.Unknown:
			names[i] = "text"
		case kind.IsInteger():
			names[i] = "int"
		case kind.IsFloat():
			names[i] = "float"
		case kind == changelog.Timestamp:
			names[i] = "timestamp"
		case kind == changelog.TimestampTZ:
			names[i] = "timestamptz"
		default:
			names[i] = kind.String()
		}
	}
	return "(" + commas(names) + ")"
}

func (g *generator) call(e *expr.Expr, in scope) value {
	if e.Name == "proctime" {
		return value{sql: "PROCTIME()", kind: changelog.TimestampTZ, precision: 3, clock: true, processing: true}
	}
	if result, known := g.calendar(e, in); known {
		return result
	}
	name, args := cmp.Or(synonyms[e.Name], e.Name), g.exprs(e.Args, in)
	signature := name + parameters(e)
	switch {
	case slices.Contains(comparisons, name):
		return typed(compare(name, args[0], args[1]), e.Type)
	case slices.Contains([]string{"is null", "is not null", "is true", "is not true", "is false", "is not false"}, name) && args[0].kind != changelog.Row:
		return typed("("+args[0].sql+" "+strings.ToUpper(name)+")", e.Type)
	case name == "nullif":
		return args[0].as("CASE WHEN %s IS NOT TRUE THEN %s END", compare("=", args[0], args[1]), args[0].sql)
	case name == "greatest":
		return extreme(">=", args)
	case name == "least":
		return extreme("<=", args)
	case name == "concat":
		return typed(g.concat(append([]value{typed("''", e.Type)}, args...)), e.Type)
	case name == "concat_ws" && len(args) > 1:
		return typed(g.concat(args), e.Type)
	case signature == "~(text, text)":
		return typed(g.matches(args[0], e.Args[1]), e.Type)
	case signature == "!~(text, text)":
		return typed("(NOT "+g.matches(args[0], e.Args[1])+")", e.Type)
	case templates[signature] != "":
		return expand(templates[signature], name, args, typed("", e.Type))
	}
	result, known := arithmetic(e, args)
	if !known {
		refuse(runLocally, "the function %s%s", e.Name, parameters(e))
	}
	return result
}

func expand(template, name string, args []value, result value) value {
	result.sql = placeholder.ReplaceAllStringFunc(template, func(mark string) string {
		n, err := strconv.Atoi(mark[1:])
		switch {
		case err != nil:
			return quote(map[string]string{"$F": name, "$T": result.kind.String(), "$A": args[0].kind.String()}[mark])
		case args[n-1].kind == changelog.Numeric:
			return args[n-1].text()
		}
		return args[n-1].sql
	})
	if result.kind.IsInteger() || result.kind.IsText() {
		result.sql = result.cast(result.sql)
	}
	return result
}

// concat joins the values that are not NULL by the first.
func (g *generator) concat(args []value) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = printed(arg, zoneName(g.zone))
	}
	return "CONCAT_WS(" + commas(texts) + ")"
}

// portable matches one of the parts of a regular expression that PostgreSQL and Java read alike.
var portable = regexp.MustCompile(`\\[[:punct:] ]|\[\^?[^\[\]\\&^][^\[\]\\&]*\]|\{\d+(,\d*)?\}|\(\?[^:]|[^\\\[\]{}]`)

// matches is the operator ~.
func (g *generator) matches(text value, e *expr.Expr) string {
	source := g.fixed(e, "a regular expression").Text(0)
	if _, err := pattern.CompilePostgres(source, ""); err != nil {
		panic(refusal{err})
	}
	parts := portable.FindAllString(source, -1)
	if strings.Join(parts, "") != source || strings.HasPrefix(source, "*") || slices.ContainsFunc(parts, func(s string) bool { return strings.HasPrefix(s, "(?") }) {
		refuse("Write a class as [0-9], or use REGEXP with Java's syntax.", "a regular expression with a named class, an escaped letter or (?")
	}
	for i, part := range parts {
		if part == "$" {
			parts[i] = `\z`
		}
	}
	return "REGEXP(" + text.sql + ", " + quote("(?s)"+strings.Join(parts, "")) + ")"
}
