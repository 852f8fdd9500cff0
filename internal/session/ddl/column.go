package ddl

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// maxColumns counts dropped columns too, as PostgreSQL does.
const maxColumns = 1600

var errTooManyColumns = sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", maxColumns)

// column is a column whose expressions are yet to be bound.
type column struct {
	catalog.Column
	ast.Pos
	initial, computed *ast.SourceExpr
	// declared is the type of a computed column, if it was given.
	declared *changelog.Type
	// immutable is set for GENERATED ... STORED. No computed column is stored, which
	// makes no difference if its value never changes.
	immutable bool
	// sequence is set for a serial or identity column.
	sequence *ast.SequenceOptions
}

var serialTypes = map[string]string{"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8"}

func declareColumn(def ast.ColumnDef) (column, error) {
	c := column{Pos: def.Name.Pos, initial: def.Default, computed: def.Computed, immutable: def.Stored}
	c.Column = catalog.Column{Column: bind.Name(def.Name), NotNull: def.NotNull, Comment: def.Comment}
	serial := def.Type != nil && serialTypes[def.Type.Name] != ""
	if serial {
		def.Type = new(*def.Type)
		def.Type.Name = serialTypes[def.Type.Name]
	}
	if serial || def.Identity != "" {
		c.sequence, c.Identity, c.NotNull = &def.Sequence, def.Identity, true
	}
	switch {
	case serial && (def.Default != nil || def.Computed != nil || def.Identity != ""), c.sequence != nil && def.Metadata != nil:
		return c, sqlerr.New(sqlerr.SyntaxError, "multiple default values specified for column %q", c.Name).At(c.Position())
	case def.Collation != nil && !bind.IsByteCollation(def.Collation.Name):
		return c, sqlerr.Unsupported("the collation %q", def.Collation.Name).
			WithHint("Text is always in byte order. Leave out COLLATE.").At(def.Collation.Position())
	case def.Metadata != nil && (def.Default != nil || def.Computed != nil):
		return c, sqlerr.New(sqlerr.InvalidTableDefinition, "metadata column %q cannot have an expression", c.Name).At(c.Position())
	case def.Metadata != nil && def.Metadata.Key == "":
		return c, sqlerr.New(sqlerr.InvalidTableDefinition, "metadata column %q has an empty key", c.Name).At(c.Position())
	case def.Metadata != nil:
		c.Metadata, c.Virtual = def.Metadata.Key, def.Metadata.Virtual
	}
	if def.Type == nil {
		return c, nil
	}
	t, err := bind.Type(def.Type)
	switch {
	case err != nil:
		return c, err
	case t.Kind == changelog.Unknown:
		return c, sqlerr.New(sqlerr.InvalidTableDefinition, "column %q has pseudo-type unknown", c.Name).At(c.Position())
	case c.computed != nil:
		c.declared = &t
	default:
		c.Type = t
	}
	return c, nil
}

// addColumns appends columns, whose names are known to be free, to a table.
func (d *draft) addColumns(r *catalog.Relation, columns []column) error {
	first := len(r.Columns)
	if first+len(columns) > maxColumns {
		return errTooManyColumns
	}
	for _, c := range columns {
		if err := checkMetadata(r, c); err != nil {
			return err
		}
		r.Columns = append(r.Columns, c.Column)
	}
	for i, c := range columns {
		if err := d.setDefault(r, first+i, c.initial); err != nil {
			return err
		}
		if c.sequence != nil {
			if err := d.number(r, first+i, *c.sequence); err != nil {
				return err
			}
		}
		if c.computed != nil {
			if err := d.compute(r, first+i, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkMetadata(r *catalog.Relation, c column) error {
	switch {
	case c.Metadata == catalog.IngestionTime && c.Type.Kind != changelog.TimestampTZ:
		return sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s but metadata %q is of type %s",
			c.Name, c.Type, c.Metadata, changelog.TimestampTZ).At(c.Position())
	case c.Metadata != "" && c.Metadata != catalog.IngestionTime && r.Kind != catalog.OutsideTable:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "a stored table has no metadata %q", c.Metadata).
			WithHint("Its only metadata is '%s'.", catalog.IngestionTime).At(c.Position())
	}
	return nil
}

// setDefault gives a column a default, or none.
func (d *draft) setDefault(r *catalog.Relation, position int, source *ast.SourceExpr) error {
	c := &r.Columns[position]
	if c.Default = nil; source == nil {
		return nil
	}
	scalar, err := d.Bind.Default(c.Column, *source)
	if err != nil {
		return err
	}
	c.Default = stored(scalar)
	if call, ok := source.Expr.(*ast.Call); ok && call.Name.Name == "nextval" && bind.NamedSequence(call) != nil && len(c.Default.Calls) == 1 {
		c.Default.SQL = nextValue(d.catalog.Relations[c.Default.Calls[0]]).Text // Clients look for this spelling.
	}
	return nil
}

func (d *draft) compute(r *catalog.Relation, position int, c column) error {
	scalar, err := d.Bind.Computed(r, c.Name, c.declared, *c.computed)
	switch {
	case err != nil:
		return err
	case c.immutable && expr.VolatilityOf(scalar.Expr) != expr.Immutable:
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "generation expression is not immutable")
	case c.NotNull && r.Kind == catalog.StoredTable:
		return notNullComputed(c.Name).At(c.Position())
	}
	r.Columns[position].Type, r.Columns[position].Computed = expr.Settled(scalar.Expr.Type), stored(scalar)
	return nil
}

func notNullComputed(name string) *sqlerr.Error {
	return sqlerr.Unsupported("NOT NULL on the computed column %q", name).
		WithHint("Write CHECK (%s IS NOT NULL).", keyword.QuoteIdent(name))
}

func (d *draft) setWatermark(r *catalog.Relation, source *ast.Watermark) error {
	watermark, scalar, err := d.Bind.Watermark(r, source)
	if err == nil {
		r.Watermark = &catalog.Watermark{Column: watermark.Column, Expr: *stored(scalar)}
	}
	return err
}

// timeColumn returns the position of a table's event time, or -1.
func timeColumn(r *catalog.Relation) int {
	if r.Watermark != nil {
		return r.Watermark.Column
	}
	return slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Metadata == catalog.IngestionTime })
}
