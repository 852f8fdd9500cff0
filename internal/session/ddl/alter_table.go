package ddl

import (
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// alterTable makes one change to the columns or constraints of a table that is being edited.
// What follows from all of a statement's changes is left to finishAlter.
func (d *draft) alterTable(r *catalog.Relation, action ast.AlterAction) error {
	switch a := action.(type) {
	case *ast.AddColumn:
		return d.addColumn(r, a)
	case *ast.DropColumn:
		return d.dropColumn(r, a)
	case *ast.SetDefault:
		position, err := findOrdinary(r, a.Column)
		if err != nil {
			return err
		}
		if r.Columns[position].Identity != "" {
			return errIsIdentity(r, position)
		}
		return d.setDefault(r, position, a.Default)
	case *ast.SetIdentity:
		return d.setIdentity(r, a)
	case *ast.DropIdentity:
		return d.dropIdentity(r, a)
	case *ast.RenameConstraint:
		return d.renameConstraint(r, a.Name.Name, a.To.Name)
	case *ast.AlterConstraint:
		key := r.ForeignKey(a.Name.Name)
		if key == nil && r.HasConstraint(a.Name.Name) {
			return sqlerr.New(sqlerr.WrongObjectType, "constraint %q of relation %q is not a foreign key constraint", a.Name.Name, r.Name)
		} else if key == nil {
			return errNoConstraint(r, a.Name.Name)
		}
		key.Deferrable, key.Deferred = a.Deferrable, a.Deferred
		return nil
	case *ast.ValidateConstraint:
		return validate(r, a.Name.Name)
	case *ast.SetNotNull:
		return setNotNull(r, a)
	case *ast.SetType:
		return d.setType(r, a)
	case *ast.AddConstraint:
		return d.addConstraint(r, a.Constraint, false)
	case *ast.DropConstraint:
		return d.dropConstraint(r, a)
	case *ast.SetWatermark:
		if a.Watermark != nil {
			return d.setWatermark(r, a.Watermark)
		}
		if r.Watermark == nil {
			return sqlerr.New(sqlerr.UndefinedObject, "table %q has no watermark", r.Name)
		}
		r.Watermark = nil
		return nil
	}
	return unsuitable(action, "relation", r.Name)
}

// findOrdinary is findColumn for a column that is neither computed nor metadata.
func findOrdinary(r *catalog.Relation, name ast.Ident) (int, error) {
	position, err := findColumn(r, name)
	if err == nil && !r.Columns[position].Writable() {
		return 0, sqlerr.New(sqlerr.SyntaxError, "column %q of relation %q is a generated column", name.Name, r.Name)
	}
	return position, err
}

func (d *draft) addColumn(r *catalog.Relation, a *ast.AddColumn) error {
	if err := checkColumnName(r, a.Column.Name); err != nil {
		return d.skip(a.IfNotExists, err)
	}
	c, err := declareColumn(a.Column)
	if err != nil {
		return err
	}
	if err := d.addColumns(r, []column{c}); err != nil {
		return err
	}
	if err := d.setMissing(r, len(r.Columns)-1); err != nil {
		return err
	}
	for _, constraint := range a.Constraints {
		if err := d.addConstraint(r, constraint, false); err != nil {
			return err
		}
	}
	return nil
}

// setMissing decides what the rows that a table has already hold in a new column.
func (d *draft) setMissing(r *catalog.Relation, position int) error {
	if r.Kind != catalog.StoredTable || r.Replicated && r.Columns[position].Metadata == "" {
		return nil
	}
	c := &r.Columns[position]
	if c.Metadata == catalog.IngestionTime {
		c.Missing = changelog.AppendWord(nil, d.Bind.Env.Now)
	}
	if c.Default == nil {
		return nil
	}
	e, err := bind.LoadScalar(c.Default)
	if err != nil {
		return err
	}
	if expr.VolatilityOf(e) == expr.Volatile {
		if r.AppendOnly {
			return sqlerr.Unsupported("a new column with a volatile default on the append-only table %q", r.Name).
				WithHint("Add the column without a default, and then use ALTER COLUMN ... SET DEFAULT.")
		}
		d.volatile = append(d.volatile, position)
		return nil
	}
	value, err := expr.Value(e, &d.Bind.Env)
	if err == nil && !value.IsNull(0) {
		c.Missing = changelog.AppendValue(nil, value, 0)
	}
	return err
}

func (d *draft) dropColumn(r *catalog.Relation, a *ast.DropColumn) error {
	position, err := findColumn(r, a.Column)
	switch {
	case err != nil:
		return d.skip(a.IfExists, err)
	case slices.Contains(r.PartitionedBy, position):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop column %q because it is part of the partition key of relation %q", a.Column.Name, r.Name)
	}
	return d.dropObjects([]object{{class: columnClass, id: r.ID, position: position}}, a.Cascade)
}

func (d *draft) dropConstraint(r *catalog.Relation, a *ast.DropConstraint) error {
	name := a.Name.Name
	if name == "" {
		if name = primaryKey(r).Name; name == "" {
			return sqlerr.New(sqlerr.UndefinedObject, "table %q has no primary key", r.Name)
		}
	}
	switch index := constraintIndex(r, name); {
	case name == r.KeyName:
		return d.dropObjects([]object{{class: keyClass, id: r.ID}}, a.Cascade)
	case index >= 0:
		return d.dropObjects([]object{{class: indexClass, id: r.ID, index: r.Indexes[index].ID}}, a.Cascade)
	case r.HasConstraint(name):
		d.remove(object{class: checkClass, id: r.ID, name: name})
		return nil
	}
	return d.skip(a.IfExists, errNoConstraint(r, name))
}

func setNotNull(r *catalog.Relation, a *ast.SetNotNull) error {
	position, err := findColumn(r, a.Column)
	switch {
	case err != nil:
		return err
	case a.NotNull && r.Columns[position].Computed != nil && r.Kind == catalog.StoredTable:
		return notNullComputed(a.Column.Name)
	case !a.NotNull && r.Columns[position].Identity != "":
		return errIsIdentity(r, position)
	case !a.NotNull && slices.Contains(primaryKey(r).Columns, position):
		return sqlerr.New(sqlerr.InvalidTableDefinition, "column %q is in a primary key", a.Column.Name)
	}
	r.Columns[position].NotNull = a.NotNull
	return nil
}

// setType changes the type of a column. The table is rewritten if its stored values have to change.
func (d *draft) setType(r *catalog.Relation, a *ast.SetType) error {
	position, err := findOrdinary(r, a.Column)
	if err != nil {
		return err
	}
	to, err := bind.Type(a.Type)
	if err != nil {
		return err
	}
	c := &r.Columns[position]
	switch {
	case a.Using == nil && r.Kind == catalog.StoredTable && !expr.CanCast(c.Type, to, expr.Assignment):
		return sqlerr.New(sqlerr.DatatypeMismatch, "column %q cannot be cast automatically to type %s", c.Name, to).
			WithHint("You might need to specify \"USING %s::%s\".", c.Name, to)
	case r.Kind != catalog.StoredTable && a.Using != nil && !isCastOf(a.Using, c.Name, to):
		return sqlerr.Unsupported("USING on an outside table").WithHint("Compute the value in a view.")
	case r.Kind == catalog.StoredTable && (!keepsValues(c.Type, to) || a.Using != nil && !isCastOf(a.Using, c.Name, to)):
		d.needRewrite("rewriting table")
		d.rewriting.changed[position] = a.Using
	}
	if to.Kind == changelog.JSON && slices.ContainsFunc(r.Orders(), func(index catalog.Index) bool { return slices.Contains(index.Columns, position) }) {
		return bind.ErrJSONKey
	}
	for _, u := range d.usage()[r.ID] {
		if !u.automatic && u.user.class != checkClass && slices.Contains(u.columns, position) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
				WithDetail("%s depends on column %q", d.describe(u.user), c.Name)
		}
	}
	var stale []object
	for _, s := range scalarsOf(r) {
		switch {
		case s.part.class == defaultClass && s.part.position == position, s.part.class == checkClass && s.reads(r, position):
			stale = append(stale, s.part)
		case s.reads(r, position):
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
				WithDetail("%s depends on column %q", d.describe(s.part), c.Name)
		}
	}
	c.Type = to
	if err := cmp.Or(d.retypeIdentity(r, position), d.rederive(r, position)); err != nil {
		return err
	}
	for _, part := range stale {
		if err := d.rebind(part); err != nil {
			return err
		}
	}
	return nil
}

// keepsValues reports whether every stored value of one type is the same value of another.
func keepsValues(from, to changelog.Type) bool { return from.Equal(to) || expr.Widens(from, to) }

// isCastOf reports whether USING says no more than to cast the column.
func isCastOf(using ast.Expr, column string, to changelog.Type) bool {
	if cast, ok := using.(*ast.Cast); ok {
		if t, err := bind.Type(cast.Type); err != nil || !t.Equal(to) {
			return false
		}
		using = cast.Expr
	}
	ref, ok := using.(*ast.ColumnRef)
	return ok && len(ref.Parts) == 1 && ref.Parts[0].Name == column
}

func (d *draft) renameColumn(r *catalog.Relation, a *ast.RenameColumn) error {
	position := r.Position(a.Column.Name)
	if position < 0 {
		return sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", a.Column.Name)
	}
	if err := checkColumnName(r, a.To); err != nil {
		return err
	}
	for _, s := range scalarsOf(r) {
		s.bound.SQL = renameIn(s.bound, r.Name, a.Column.Name, a.To.Name)
		s.put(r)
	}
	renameInIndexes(r, a.Column.Name, a.To.Name)
	name := bind.Name(a.To)
	r.Columns[position].Name, r.Columns[position].Spelling = name.Name, name.Spelling
	return nil
}

func (d *draft) alterOptions(r *catalog.Relation, action ast.AlterAction) error {
	options, err := d.changeOptions(r.Options, action)
	if err != nil {
		return err
	}
	if _, outside := options[connectorOption]; outside != (r.Kind == catalog.OutsideTable || r.Replicated) ||
		outside && d.Replicates != nil && d.Replicates(&catalog.Relation{Options: options}) != r.Replicated {
		return sqlerr.Unsupported("turning a stored table into an outside one, or the reverse").WithHint(copyHint)
	}
	r.Options = options
	return nil
}
