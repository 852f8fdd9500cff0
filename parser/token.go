package parser

import "strings"

type tokenKind uint8

const (
	tokenWord     tokenKind = iota // a keyword or an unquoted name
	tokenPunct                     // ( ) [ ] { } , ; . : :: := => $
	tokenOperator                  // a run of operator characters
	tokenQuoted                    // a name in double quotes or backticks
	tokenString
	tokenHexString
	tokenBitString
	tokenInteger
	tokenNumeric
	tokenParam
	tokenEOF
)

type token struct {
	// text is a folded word, a symbol, or the value of a quoted name or constant.
	text string
	// start and end are the token's 0-based byte range.
	start, end int
	kind       tokenKind
	class      wordClass
}

// is reports whether the token is the keyword or symbol s.
func (t *token) is(s string) bool { return t.kind <= tokenOperator && t.text == s }

// key returns the keyword or symbol to switch on, or "" for any other token.
func (t *token) key() string {
	if t.kind <= tokenOperator {
		return t.text
	}
	return ""
}

// isLabel reports whether the token can be a name after AS or a dot.
func (t *token) isLabel() bool { return t.kind == tokenWord || t.kind == tokenQuoted }

// isName reports whether the token can name a column, a table or an alias.
func (t *token) isName() bool { return t.isLabel() && t.class&(reserved|functionOnly) == 0 }

// isFunctionName reports whether the token can name a function or a type.
func (t *token) isFunctionName() bool { return t.isLabel() && t.class&(reserved|columnOnly) == 0 }

func (t *token) isNumber() bool { return t.kind == tokenInteger || t.kind == tokenNumeric }

// wordClass is the set of restrictions that PostgreSQL puts on a keyword.
type wordClass uint8

const (
	reserved     wordClass = 1 << iota // a name only after AS or a dot
	functionOnly                       // may name a function or a type, not a column
	columnOnly                         // may name a column, not a function or a type
	needsAS                            // a result column's alias only after AS
)

var wordClasses = classify(map[wordClass]string{
	reserved: `all analyse analyze and any array as asc asymmetric both case cast check collate column
		constraint create current_catalog current_date current_role current_time current_timestamp
		current_user default deferrable desc distinct do else end except false fetch for foreign from
		grant group having in initially intersect into lateral leading limit localtime localtimestamp
		not null offset on only or order placing primary references returning select session_user some
		symmetric system_user table then to trailing true union unique user using variadic when where
		window with`,
	functionOnly: `authorization binary collation concurrently cross current_schema freeze full ilike inner
		is isnull join left like natural notnull outer overlaps right similar tablesample verbose`,
	columnOnly: `between bigint bit boolean char character coalesce dec decimal exists extract float
		greatest grouping inout int integer interval json json_array json_arrayagg json_exists
		json_object json_objectagg json_query json_scalar json_serialize json_table json_value least
		merge_action national nchar none normalize nullif numeric out overlay position precision real
		row setof smallint substring time timestamp treat trim values varchar xmlattributes xmlconcat
		xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`,
	needsAS: `array as char character create day except fetch filter for from grant group having hour
		intersect into isnull limit minute month notnull offset on order over overlaps precision
		returning second to union varying where window with within without year`,
})

func classify(lists map[wordClass]string) map[string]wordClass {
	classes := make(map[string]wordClass)
	for class, words := range lists {
		for word := range strings.FieldsSeq(words) {
			classes[word] |= class
		}
	}
	return classes
}

// QuoteIdent returns name as it must be written to be read back unchanged: in
// double quotes only if it needs them, like PostgreSQL's quote_ident.
func QuoteIdent(name string) string {
	plain := name != "" && !isDigit(name[0]) && wordClasses[name]&^needsAS == 0
	for i := 0; plain && i < len(name); i++ {
		c := name[i]
		plain = 'a' <= c && c <= 'z' || isDigit(c) || c == '_'
	}
	if plain {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteLiteral returns text as a string constant.
func QuoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
