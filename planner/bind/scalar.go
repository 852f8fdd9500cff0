package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// Scalar is an expression that the catalog keeps.
type Scalar struct {
	// Expr names columns by their position in the relation's Columns. It may read computed ones.
	Expr *expr.Expr
	// Bound is the stored form.
	Bound catalog.Bound
	// Columns are the positions that Expr reads, in order. DependsOn lists the functions that it calls.
	Columns   []int
	DependsOn []catalog.Dependency
}

// scalar binds an expression over the columns of r that have a type, if r is not nil.
func (c *Context) scalar(r *catalog.Relation, source ast.SourceExpr, bind func(*scope) *expr.Expr) (*Scalar, error) {
	return guard.Attempt(func() *Scalar {
		s := (&binder{Context: c}).scope()
		if r != nil {
			it := &item{name: r.Name, relation: r}
			for position, c := range r.Columns {
				if !c.Dropped && c.Type.Kind != changelog.Unknown {
					it.columns = append(it.columns, column{Column: logical.Column{Column: c.Column}, value: expr.Column(position, c.Type)})
				}
			}
			s.items = []*item{it}
		}
		e := bind(s)
		bound := store(source.Text, e)
		bound.MySQL = source.MySQL
		return &Scalar{Expr: e, Bound: bound, Columns: expr.Columns(e), DependsOn: s.summary().DependsOn}
	})
}

// Default binds a column's DEFAULT, cast to its type.
func (c *Context) Default(column changelog.Column, source ast.SourceExpr) (*Scalar, error) {
	return c.scalar(nil, source, func(s *scope) *expr.Expr {
		ast.Walk(source.Expr, func(e ast.Expr) bool {
			if _, ok := e.(*ast.ColumnRef); ok {
				at(e).fail(sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression")
			}
			return true
		})
		return s.assign(column, stored(source.MySQL, column.Type, s.in(clause{name: "DEFAULT expressions"}, source.Expr), at(source.Expr)), "default expression", at(source.Expr))
	})
}

// assign casts a value, which is described as what, for a column.
func (b *binder) assign(to changelog.Column, e *expr.Expr, what string, p place) *expr.Expr {
	if !expr.CanCast(e.Type, to.Type, expr.Assignment) {
		p.check(sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s but %s is of type %s", to.Name, to.Type.Base(), what, e.Type.Base()).
			WithHint("You will need to rewrite or cast the expression."))
	}
	return b.cast(p, e, to.Type, expr.Assignment)
}

// Computed binds a computed column of r, cast to declared unless that is nil. The column's type is
// Expr.Type. It can read those of r.Columns whose Type is set: give the ordinary columns theirs
// first, and then bind the computed ones in order.
func (c *Context) Computed(r *catalog.Relation, name string, declared *changelog.Type, source ast.SourceExpr) (*Scalar, error) {
	return c.scalar(r, source, func(s *scope) *expr.Expr {
		e := s.in(clause{name: "column generation expressions"}, source.Expr)
		if declared != nil {
			e = s.assign(changelog.Column{Name: name, Type: *declared}, stored(source.MySQL, *declared, e, at(source.Expr)), "generation expression", at(source.Expr))
		}
		s.spelledOut(r, e, 0) // for the limit on its size
		return settled(e)
	})
}

// Check binds a CHECK constraint of r.
func (c *Context) Check(r *catalog.Relation, source ast.SourceExpr) (*Scalar, error) {
	return c.scalar(r, source, func(s *scope) *expr.Expr {
		e := s.in(clause{name: "check constraints"}, source.Expr)
		return s.boolean("CHECK", source.Expr, stored(source.MySQL, changelog.Bool.Type(), e, at(source.Expr)))
	})
}

// Watermark binds WATERMARK FOR, whose column must be a timestamp.
func (c *Context) Watermark(r *catalog.Relation, w *ast.Watermark) (*catalog.Watermark, *Scalar, error) {
	position := r.Position(w.Column.Name)
	bound, err := c.scalar(r, w.Expr, func(s *scope) *expr.Expr {
		if position < 0 {
			at(w.Column).fail(sqlerr.UndefinedColumn, "column %q named in WATERMARK FOR does not exist", w.Column.Name)
		}
		time := r.Columns[position]
		if !time.Type.Kind.IsTimestamp() {
			at(w.Column).check(sqlerr.New(sqlerr.DatatypeMismatch, "column %q of WATERMARK FOR must be a timestamp, not type %s", time.Name, time.Type.Base()).
				WithHint("Declare a computed column that converts it, such as ts AS TO_TIMESTAMP_LTZ(%s, 3).", time.Name))
		}
		if time.Computed != nil && load[expr.Expr](time.Computed).Name == "proctime" {
			at(w.Column).fail(sqlerr.InvalidTableDefinition, "column %q is processing time, which has no watermark", time.Name)
		}
		e := s.in(clause{name: "WATERMARK FOR"}, w.Expr.Expr)
		if !e.Type.Kind.IsTimestamp() {
			start(w.Expr.Expr).fail(sqlerr.DatatypeMismatch, "a watermark must be a timestamp, not type %s", e.Type.Base())
		}
		return s.pass(nowhere, e, time.Type.Base(), expr.Assignment)
	})
	if err != nil {
		return nil, nil, err
	}
	return &catalog.Watermark{Column: position, Expr: bound.Bound}, bound, nil
}

// LoadScalar returns the Expr of a stored Scalar.
func LoadScalar(bound *catalog.Bound) (*expr.Expr, error) {
	return guard.Attempt(func() *expr.Expr { return load[expr.Expr](bound) })
}

// spelledOut returns an expression over r's positions as one over a stored row that begins at offset.
func (b *binder) spelledOut(r *catalog.Relation, e *expr.Expr, offset int) *expr.Expr {
	return b.overRow(r, e, func(position int) *expr.Expr { return expr.Column(offset+position, r.Columns[position].Type) })
}

// overRow returns an expression over r's positions as one over the stored columns that read gives.
func (b *binder) overRow(r *catalog.Relation, e *expr.Expr, read func(position int) *expr.Expr) *expr.Expr {
	return logical.Substitute(e, func(c *expr.Expr) *expr.Expr {
		computed := r.Columns[c.Index].Computed
		if computed == nil {
			return read(c.Index)
		}
		definition := load[expr.Expr](computed)
		b.repeat(definition, 1)
		return b.overRow(r, definition, read)
	})
}

// Value binds an expression that reads no column, such as an argument of EXECUTE, and casts
// it as an assignment would, unless the type is Unknown.
func (c *Context) Value(e ast.Expr, to changelog.Type) (*expr.Expr, error) {
	return run(c, func(b *binder) *expr.Expr {
		bound := b.scope().in(clause{name: "parameters"}, e)
		if to.Kind == changelog.Unknown {
			return settled(bound)
		}
		if !expr.CanCast(bound.Type, to, expr.Assignment) {
			start(e).check(sqlerr.New(sqlerr.DatatypeMismatch, "a value of type %s cannot be coerced to the expected type %s", bound.Type.Base(), to.Base()).
				WithHint("You will need to rewrite or cast the expression."))
		}
		return b.cast(at(e), bound, to, expr.Assignment)
	})
}
