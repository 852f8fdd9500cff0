package mysql

import (
	"iter"
	"strings"

	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

const (
	// maxChain bounds the height of TiDB's tree, which it walks by recursion before
	// the translation can measure it. It counts tokens, and so overestimates.
	maxChain = 50_000
	// maxDigits is the precision of MySQL's decimals.
	maxDigits = 65
)

// extent is what a pass over one statement's tokens finds.
type extent struct {
	// start and end enclose the tokens, and next follows the semicolon.
	start, end, next int
	// words are the first few tokens, in upper case.
	words []string
	// markers are the offsets of the question marks.
	markers []int
	hints   []string
}

// level is an open parenthesis.
type level struct {
	// tokens counts those of the current list item, and inner is the height of the highest group in it.
	tokens, inner int
	height        int
	// joins says that a comma makes the tree higher.
	joins bool
}

func (l *level) add(token string) {
	switch {
	case token == "," && !l.joins:
		l.tokens, l.inner = 0, 0
	case isAny(token, "from", "update"):
		l.joins = true
	case isAny(token, "select", "where"):
		l.joins = false
	}
	l.tokens++
	l.height = max(l.height, l.tokens+l.inner)
}

func isAny(token string, words ...string) bool {
	for _, word := range words {
		if len(token) == len(word) && strings.EqualFold(token, word) {
			return true
		}
	}
	return false
}

// scan finds the statement that begins at or after an offset. It has no words if there is none before a semicolon or the end.
func scan(text string, from int) extent {
	const firstWords = 5
	x := extent{next: len(text)}
	levels := []level{{}}
	for offset, token := range tokens(text, from) {
		if isBlank(token[0]) {
			continue
		}
		end, top := offset+len(token), &levels[len(levels)-1]
		switch {
		case token == ";":
			x.next = end
			return x
		case token == "?":
			x.markers = append(x.markers, offset)
		case token == "(":
			levels = append(levels, level{joins: top.joins})
		case token == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
			outer := &levels[len(levels)-1]
			outer.inner = max(outer.inner, top.height)
		case strings.HasPrefix(token, "/*+"):
			x.hints = append(x.hints, strings.TrimSpace(token[3:len(token)-2]))
		}
		top = &levels[len(levels)-1]
		if top.add(token); top.height > maxChain || len(levels) > parser.MaxDepth {
			tooDeep(ast.Pos(offset + 1))
		}
		if token[0] == '#' || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") {
			continue
		}
		if x.end = end; len(x.words) == 0 {
			x.start = offset
		}
		if len(x.words) < firstWords {
			x.words = append(x.words, strings.ToUpper(token))
		}
	}
	return x
}

func isBlank(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

// tokens yields each token, comment and blank from an offset on, with its own offset.
func tokens(text string, from int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := from; start < len(text); {
			end := tokenEnd(text, start)
			if !yield(start, text[start:end]) {
				return
			}
			start = end
		}
	}
}

// tokenEnd returns the offset after the word, number, quotation, comment or single symbol at start.
func tokenEnd(text string, start int) (end int) {
	rest, at := text[start:], ast.Pos(start+1)
	switch c := rest[0]; {
	case c == '#' || strings.HasPrefix(rest, "--") && (len(rest) == 2 || isBlank(rest[2])):
		line, _, _ := strings.Cut(rest, "\n")
		return start + len(line)
	case strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!") || strings.HasPrefix(rest, "/*T!"):
		refuse(at, "an executable comment", "Write its content without the comment marks.")
	case strings.HasPrefix(rest, "/*"):
		body, _, closed := strings.Cut(rest[2:], "*/")
		if !closed {
			fail(at, sqlerr.SyntaxError, "unterminated /* comment")
		}
		return start + len(body) + len("/**/")
	case c == '\'' || c == '"' || c == '`':
		return quotationEnd(text, start)
	case isDigit(c):
		number := len(rest) - len(strings.TrimLeft(rest, "0123456789."))
		if number > maxDigits+1 {
			fail(at, sqlerr.NumericValueOutOfRange, "a number can have at most %d digits", maxDigits)
		}
		start += number - 1
	case !isWordByte(c):
		return start + 1
	}
	for end = start + 1; end < len(text) && isWordByte(text[end]); {
		end++
	}
	return end
}

func quotationEnd(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '`', c == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	fail(ast.Pos(start+1), sqlerr.SyntaxError, "unterminated quoted string")
	return 0
}
