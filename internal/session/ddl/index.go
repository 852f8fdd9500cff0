package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) createIndex(s *ast.CreateIndex) error {
	d.Tag = "CREATE INDEX"
	r, err := d.findRelation("relation", s.Table)
	if err != nil {
		return err
	}
	if s.Name.Name != "" {
		if err := d.checkRelationName(r.Schema, s.Name.Name); err != nil {
			return d.skip(s.IfNotExists, err)
		}
	}
	return d.addIndex(d.edit(r.ID), s)
}

func (d *draft) addIndex(r *catalog.Relation, s *ast.CreateIndex) error {
	switch method := s.Method.Name; {
	case r.Kind == catalog.View || r.Kind == catalog.OutsideTable || r.Kind == catalog.SequenceKind:
		return sqlerr.New(sqlerr.WrongObjectType, "cannot create index on relation %q", r.Name).
			WithDetail("This operation is not supported for %ss.", r.Kind).WithHint("Index a materialized view of it.")
	case method != "" && method != "btree" && method != "hash":
		return sqlerr.Unsupported("the index method %q", method).WithHint("Leave out USING.").At(s.Method.Position())
	case s.Where != nil:
		return sqlerr.Unsupported("a partial index").WithHint("Index a materialized view with that condition.").At(s.Where.Expr.Position())
	case s.NullsNotDistinct:
		return errNullsNotDistinct
	}
	names, err := d.indexKeys(r, s)
	if err != nil {
		return err
	}
	index := catalog.Index{ID: d.catalog.NewID(), Unique: s.Unique}
	if index.Columns, err = keyColumns(r, names, "index"); err != nil {
		return err
	}
	if index.Unique && r.Replicated {
		return errReplicatedRule
	}
	if index.Unique && r.Kind != catalog.StoredTable && !coversKey(r, index.Columns) {
		return sqlerr.Unsupported("a unique index on columns of %q that its query does not keep unique", r.Name).
			WithHint("Leave out UNIQUE, or include every column of the query's GROUP BY or key.")
	}
	if index.Name, err = d.indexName(r, s.Name.Name, index.Columns, "_idx"); err != nil {
		return err
	}
	for _, o := range s.Options {
		d.notice("index option %q has no effect", o.Key)
	}
	r.Indexes = append(r.Indexes, index)
	return nil
}

// indexKeys returns the columns that order an index. Those of INCLUDE need only
// exist, since an index yields whole rows.
func (d *draft) indexKeys(r *catalog.Relation, s *ast.CreateIndex) (names []ast.Ident, err error) {
	for _, key := range s.Keys {
		ref, ok := key.Expr.(*ast.ColumnRef)
		if !ok || len(ref.Parts) > 1 {
			return nil, sqlerr.Unsupported("an index on an expression").
				WithHint("Index a materialized view that has the expression as a column.").At(key.Expr.Position())
		}
		if key.Descending || key.NullsComeFirst() {
			d.notice("the sort order of index column %q has no effect", ref.Parts[0].Name)
		}
		if !slices.ContainsFunc(names, func(n ast.Ident) bool { return n.Name == ref.Parts[0].Name }) {
			names = append(names, ref.Parts[0])
		}
	}
	for _, name := range slices.Concat(names, s.Include) {
		if columnIndex(r, name.Name) < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", name.Name).At(name.Position())
		}
	}
	return names, nil
}

func coversKey(r *catalog.Relation, columns []int) bool {
	return r.Keyed && !slices.ContainsFunc(r.Key, func(position int) bool { return !slices.Contains(columns, position) })
}

// indexOf returns the index of r that has an ID.
func indexOf(r *catalog.Relation, id catalog.ID) *catalog.Index {
	return &r.Indexes[slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.ID == id })]
}
