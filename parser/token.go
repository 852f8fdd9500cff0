package parser

import (
	"strings"

	"streamsql/internal/keyword"
)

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
	class      keyword.Class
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
func (t *token) isName() bool {
	return t.isLabel() && t.class&(keyword.Reserved|keyword.FunctionOnly) == 0
}

// isFunctionName reports whether the token can name a function or a type.
func (t *token) isFunctionName() bool {
	return t.isLabel() && t.class&(keyword.Reserved|keyword.ColumnOnly) == 0
}

func (t *token) isNumber() bool { return t.kind == tokenInteger || t.kind == tokenNumeric }

// QuoteLiteral returns text as a string constant.
func QuoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
