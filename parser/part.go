package parser

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// Part says which part of a text to read, when another dialect reads the rest.
type Part struct {
	Offset int
	// Last, if set, is given each statement, and reports whether to stop after it.
	Last func(ast.Statement) bool
	// Query, if set, reads the query of a definition, from an offset to the end of the text.
	Query func(offset int) ast.SourceQuery
}

// Parse reads statements from a text that has passed [CheckEncoding], and returns the offset after them too.
func (part Part) Parse(text string) (list []ast.Statement, next int, err error) {
	p := &parser{lexer: lexer{src: text, offset: part.Offset, partial: part.Offset > 0}, part: part}
	list, err = apply(p, (*parser).script)
	return list, p.tok.end, err
}

// CheckEncoding refuses text that is not UTF-8, or holds a NUL.
func CheckEncoding(text string) error {
	if i, err := sqlerr.CheckText(text); err != nil {
		return err.At(i + 1)
	}
	return nil
}

// Fold returns the name that a word means when it is not quoted.
func Fold(word string) string { return fold(word) }

func (p *parser) foreignQuery() ast.SourceQuery {
	query := p.part.Query(p.tok.start)
	p.offset, p.peeked, p.tok.end = len(p.src), 0, len(p.src)
	p.next()
	return query
}
