package session

import (
	"context"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

const truncateTag = "TRUNCATE TABLE"

// truncate deletes all rows of some tables in one statement. An append-only table cannot lose
// rows, so it is replaced by an empty one. That, like RESTART IDENTITY, is a change of definition.
func (s *session) truncate(ctx context.Context, tree *ast.Truncate) (string, error) {
	c := s.newCompiler(s.catalog(), nil)
	tables, err := c.truncated(tree)
	if err != nil {
		return "", err
	}
	whole, redefines := &ast.Truncate{Source: tree.Source, RestartIdentity: tree.RestartIdentity}, tree.RestartIdentity
	var deletes []ast.Statement
	for _, r := range tables {
		if err := c.lockToWrite(ctx, r); err != nil {
			return "", err
		}
		name := ast.Name{Schema: r.Schema, Name: r.Name}
		if whole.Tables = append(whole.Tables, name); r.Kind == catalog.StoredTable && r.AppendOnly {
			redefines = true
		} else {
			deletes = append(deletes, &ast.Delete{Source: tree.Source, Table: name})
		}
	}
	if redefines {
		if _, err := s.define(ctx, whole, nil, call{}); err != nil || deletes == nil {
			return truncateTag, err
		}
	}
	c = s.newCompiler(s.catalog(), nil)
	binder := *c.binder
	binder.Permit = nil
	bound, err := binder.Statement(deletes...)
	if err != nil {
		return "", err
	}
	w := c.newWrite(bound)
	w.tag = truncateTag
	_, err = w.change(ctx, call{})
	return truncateTag, err
}

// truncated returns the tables that a TRUNCATE names, and with CASCADE those that refer to them.
func (c *compiler) truncated(tree *ast.Truncate) (tables []*catalog.Relation, _ error) {
	for _, name := range tree.Tables {
		r, err := c.binder.Relation(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tables, r) {
			tables = append(tables, r)
		}
	}
	for i := 0; i < len(tables); i++ {
		if err := c.binder.Permit(tables[i].ID, catalog.MayTruncate); err != nil {
			return nil, err
		}
		for _, link := range c.binder.Catalog.LinksTo(tables[i]) {
			if slices.Contains(tables, link.Child) {
				continue
			}
			if !tree.Cascade {
				return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail("Table %q references %q.", link.Child.Name, link.Parent.Name).
					WithHint("Truncate table %q at the same time, or use TRUNCATE ... CASCADE.", link.Child.Name)
			}
			c.notice("truncate cascades to table %q", link.Child.Name)
			tables = append(tables, link.Child)
		}
	}
	return tables, nil
}

// onCommit drops or empties the temporary tables that ask for it.
func (s *session) onCommit(ctx context.Context) (err error) {
	drop, empty := &ast.Drop{Kind: ast.ObjectTable, Cascade: true}, &ast.Truncate{}
	s.actsOnCommit = false
	for _, r := range s.catalog().Relations {
		if r.OnCommit == "" || r.Schema != s.tempSchema {
			continue
		}
		name := ast.Name{Schema: r.Schema, Name: r.Name}
		if s.actsOnCommit = true; r.OnCommit == "DROP" {
			drop.Objects = append(drop.Objects, ast.Object{Name: name})
		} else {
			empty.Tables = append(empty.Tables, name)
		}
	}
	if drop.Objects != nil {
		_, err = s.define(ctx, drop, nil, call{})
	}
	if err == nil && empty.Tables != nil && slices.ContainsFunc(s.tx.written, func(w writtenTable) bool { return w.OnCommit != "" }) {
		_, err = s.truncate(ctx, empty)
	}
	return err
}
