package ddl

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

type draft struct {
	Context
	Result
}

func newDraft(c Context) *draft { return &draft{Context: c} }

func (d *draft) apply(ast.Statement) error { return sqlerr.Unsupported("this statement") }

func (d *draft) explain(s ast.Statement) (*Explanation, error) { return nil, d.apply(s) }

func (d *draft) dropContents(string) {}
