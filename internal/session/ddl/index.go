package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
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
	if err := d.addIndex(d.edit(r.ID), s); err != nil || !d.Rewrites || r.Kind != catalog.StoredTable {
		return err
	}
	d.needRewrite("rewriting table")
	return d.rewrite(r)
}

func (d *draft) addIndex(r *catalog.Relation, s *ast.CreateIndex) error {
	switch method := s.Method.Name; {
	case r.Kind == catalog.View || r.Kind == catalog.OutsideTable || r.Kind == catalog.SequenceKind:
		return sqlerr.New(sqlerr.WrongObjectType, "cannot create index on relation %q", r.Name).
			WithDetail("This operation is not supported for %ss.", r.Kind).WithHint("Index a materialized view of it.")
	case method != "" && method != "btree" && method != "hash":
		return sqlerr.Unsupported("the index method %q", method).WithHint("Leave out USING.").At(s.Method.Position())
	}
	index, names, err := d.newIndex(r, s)
	if err != nil {
		return err
	}
	if index.Unique && r.Replicated {
		return errReplicatedRule
	}
	if index.Unique && r.Kind != catalog.StoredTable && (index.Derived != nil || !coversKey(r, index.Columns)) {
		return sqlerr.Unsupported("a unique index on columns of %q that its query does not keep unique", r.Name).
			WithHint("Leave out UNIQUE, or include every column of the query's GROUP BY or key.")
	}
	if index.Name, err = d.indexName(r, s.Name.Name, names, "_idx"); err != nil {
		return err
	}
	if len(index.Columns) == 0 && !index.Unique {
		d.notice("index %q is only recorded: reads use no index on an expression", index.Name)
	}
	for _, o := range s.Options {
		d.notice("index option %q has no effect", o.Key)
	}
	r.Indexes = append(r.Indexes, index)
	return nil
}

// newIndex returns an index that lacks only its name, and the words for one.
func (d *draft) newIndex(r *catalog.Relation, s *ast.CreateIndex) (index catalog.Index, words []string, err error) {
	var leading []ast.Ident
	derived := s.Where != nil || s.NullsNotDistinct
	for i, key := range s.Keys {
		word := "expr"
		switch e := key.Expr.(type) {
		case *ast.ColumnRef:
			name := e.Parts[len(e.Parts)-1]
			position := r.Position(name.Name)
			if word = name.Name; position < 0 {
				return index, nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", name.Name).At(name.Position())
			}
			if r.Columns[position].Computed != nil {
				derived = true
			} else if !slices.ContainsFunc(s.Keys[:i], func(key ast.IndexKey) bool { return plainColumn(r, key.Expr) < 0 }) && !slices.Contains(words, word) {
				leading = append(leading, name)
			}
		case *ast.Call:
			word, derived = e.Name.Name, true
		default:
			derived = true
		}
		if words = append(words, word); key.Descending || key.NullsComeFirst() {
			d.notice("the sort order of index column %q has no effect", word)
		}
	}
	if err := checkIncluded(r, s.Include); err != nil {
		return index, nil, err
	}
	index = catalog.Index{ID: d.catalog.NewID(), Unique: s.Unique}
	if index.Columns, err = keyColumns(r, leading, "index"); err != nil || !derived {
		return index, words, err
	}
	if index.Derived, err = d.derive(r, s); s.Unique {
		index.Columns = nil
	}
	return index, words, err
}

// checkIncluded checks the columns of INCLUDE. They need only exist, since an index yields whole rows.
func checkIncluded(r *catalog.Relation, names []ast.Ident) error {
	for _, name := range names {
		if r.Position(name.Name) < 0 {
			return sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", name.Name).At(name.Position())
		}
	}
	return nil
}

// plainColumn returns the position of the stored column that e is, or -1.
func plainColumn(r *catalog.Relation, e ast.Expr) int {
	if ref, ok := e.(*ast.ColumnRef); ok {
		if position := r.Position(ref.Parts[len(ref.Parts)-1].Name); position >= 0 && r.Columns[position].Computed == nil {
			return position
		}
	}
	return -1
}

func (d *draft) derive(r *catalog.Relation, s *ast.CreateIndex) (*catalog.Derived, error) {
	if len(s.Keys) > maxKeyColumns {
		return nil, errTooManyKeys
	}
	derived := &catalog.Derived{NullsNotDistinct: s.NullsNotDistinct}
	for _, key := range s.Keys {
		position, text := plainColumn(r, key.Expr), key.Text
		if position >= 0 {
			text = keyword.QuoteIdent(r.Columns[position].Name)
		}
		scalar, err := d.Bind.IndexExpr(r, ast.SourceExpr{Expr: key.Expr, Text: text}, false)
		if err != nil {
			return nil, err
		}
		derived.Keys, derived.Positions = append(derived.Keys, scalar.Bound), append(derived.Positions, position)
		derived.Reads = append(derived.Reads, scalar.Columns...)
	}
	if s.Where == nil {
		return derived, nil
	}
	scalar, err := d.Bind.IndexExpr(r, *s.Where, true)
	if err != nil {
		return nil, err
	}
	derived.Where, derived.Reads = &scalar.Bound, append(derived.Reads, scalar.Columns...)
	return derived, nil
}

// indexSource returns a statement that makes an index like one of r's.
func indexSource(r *catalog.Relation, index catalog.Index) (s *ast.CreateIndex, err error) {
	s = &ast.CreateIndex{Unique: index.Unique}
	if index.Derived == nil {
		s.Keys = columnKeys(identsOf(r, index.Columns...))
		return s, nil
	}
	for _, key := range index.Derived.Keys {
		source, err := reparse(&key)
		if err != nil {
			return nil, err
		}
		s.Keys = append(s.Keys, ast.IndexKey{OrderItem: ast.OrderItem{Expr: source.Expr}, Text: source.Text})
	}
	s.NullsNotDistinct = index.Derived.NullsNotDistinct
	s.Where, err = reparse(index.Derived.Where)
	return s, err
}

func columnKeys(names []ast.Ident) []ast.IndexKey {
	keys := make([]ast.IndexKey, len(names))
	for i := range names {
		keys[i].Expr = &ast.ColumnRef{Parts: names[i : i+1]}
	}
	return keys
}

// rederive binds again the indexes that compute something from a column whose type has changed. Their keys may differ, so they are new ones.
func (d *draft) rederive(r *catalog.Relation, position int) error {
	for i, index := range r.Indexes {
		if index.Derived == nil || !index.Reads(position) {
			continue
		}
		source, err := indexSource(r, index)
		if err == nil {
			r.Indexes[i].Derived, err = d.derive(r, source)
		}
		if err != nil {
			return err
		}
		if index.Unique {
			r.Indexes[i].ID = d.catalog.NewID()
		}
	}
	return nil
}

// renameInIndexes gives the texts of a table's derived indexes a column's new name.
func renameInIndexes(r *catalog.Relation, from, to string) {
	for i, index := range r.Indexes {
		if index.Derived == nil {
			continue
		}
		renamed := *index.Derived
		renamed.Keys = slices.Clone(renamed.Keys)
		for n, key := range renamed.Keys {
			renamed.Keys[n].SQL = renameIn(key, r.Name, from, to)
		}
		if renamed.Where != nil {
			renamed.Where = new(*renamed.Where)
			renamed.Where.SQL = renameIn(*renamed.Where, r.Name, from, to)
		}
		r.Indexes[i].Derived = &renamed
	}
}

func coversKey(r *catalog.Relation, columns []int) bool {
	return r.Keyed && !slices.ContainsFunc(r.Key, func(position int) bool { return !slices.Contains(columns, position) })
}

// indexOf returns the index of r that has an ID.
func indexOf(r *catalog.Relation, id catalog.ID) *catalog.Index {
	return &r.Indexes[slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.ID == id })]
}
