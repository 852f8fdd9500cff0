package ddl

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

const maxKeyColumns = 32

// addConstraint adds a constraint to a table, which is fresh if the statement creates it.
func (d *draft) addConstraint(r *catalog.Relation, c ast.Constraint, fresh bool) error {
	switch {
	case c.Name.Name != "" && r.HasConstraint(c.Name.Name):
		return sqlerr.New(sqlerr.DuplicateObject, "constraint %q for relation %q already exists", c.Name.Name, r.Name)
	case c.Kind == ast.PrimaryKey:
		return d.addPrimaryKey(r, c, fresh || d.rewriting != nil)
	case c.Kind == ast.ForeignKey:
		return d.addForeignKey(r, c, fresh)
	case r.Kind == catalog.OutsideTable:
		return sqlerr.Unsupported("UNIQUE or CHECK on an outside table").
			WithHint("Its rows are not checked. Declare PRIMARY KEY ... NOT ENFORCED, or filter the rows in a view.").At(c.Position())
	case c.NotEnforced:
		return sqlerr.Unsupported("NOT ENFORCED on UNIQUE or CHECK").WithHint("Enforce the constraint, or leave it out.").At(c.Position())
	case c.NullsNotDistinct:
		return errNullsNotDistinct.At(c.Position())
	case c.Kind == ast.Check:
		c.NotValid = c.NotValid && !fresh
		return d.addCheck(r, c)
	}
	columns, err := keyColumns(r, c.Columns, "unique constraint")
	if err != nil {
		return err
	}
	same := func(index catalog.Index) bool { return slices.Equal(index.Columns, columns) }
	if fresh && c.Name.Name == "" && (slices.Equal(r.Key, columns) || slices.ContainsFunc(r.Indexes, same)) {
		return nil
	}
	name, err := d.indexName(r, c.Name.Name, columns, "_key")
	if err == nil {
		r.Indexes = append(r.Indexes, catalog.Index{ID: d.catalog.NewID(), Name: name, Columns: columns, Unique: true, Constraint: true})
	}
	return err
}

var errNullsNotDistinct = sqlerr.Unsupported("NULLS NOT DISTINCT").WithHint("Make the columns NOT NULL, with a default.")

func (d *draft) addPrimaryKey(r *catalog.Relation, c ast.Constraint, fresh bool) error {
	if primaryKey(r).Name != "" {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", r.Name).At(c.Position())
	}
	columns, err := keyColumns(r, c.Columns, "primary key constraint")
	if err != nil {
		return err
	}
	name, err := d.indexName(r, c.Name.Name, nil, "_pkey")
	if err != nil {
		return err
	}
	for _, position := range columns {
		r.Columns[position].NotNull = true
	}
	if c.NotEnforced && r.Kind == catalog.StoredTable && !r.Replicated {
		d.notice("the primary key of stored table %q is enforced all the same", r.Name)
	}
	if fresh || r.Kind == catalog.OutsideTable {
		r.Keyed, r.Key, r.KeyName = true, columns, name
		return nil
	}
	if r.AppendOnly {
		return sqlerr.Unsupported("adding a primary key to the append-only table %q", r.Name).WithHint(copyHint)
	}
	r.Indexes = append(r.Indexes, catalog.Index{ID: d.catalog.NewID(), Name: name, Columns: columns, Unique: true, Constraint: true, Primary: true})
	return nil
}

const copyHint = "Create a new table with the definition that you want, and copy the rows."

// primaryKey returns a table's primary key, as an index that has the ID 0 if the rows are in its order.
func primaryKey(r *catalog.Relation) catalog.Index {
	if i := slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.Primary }); i >= 0 {
		return r.Indexes[i]
	}
	return catalog.Index{Name: r.KeyName, Columns: r.Key}
}

func (d *draft) addCheck(r *catalog.Relation, c ast.Constraint) error {
	scalar, err := d.Bind.Check(r, *c.Check)
	if err != nil {
		return err
	}
	name := c.Name.Name
	if name == "" {
		stem := r.Name
		if len(scalar.Columns) == 1 {
			stem = stemOf(r, scalar.Columns)
		}
		name = chooseName(stem, "_check", r.HasConstraint)
	}
	// PostgreSQL tests them in the order of their names.
	at, _ := slices.BinarySearchFunc(r.Checks, name, func(c catalog.Check, name string) int { return strings.Compare(c.Name, name) })
	r.Checks = slices.Insert(r.Checks, at, catalog.Check{ID: d.catalog.NewID(), Name: name, Expr: *stored(scalar), NotValid: c.NotValid})
	return nil
}

func checkIndex(r *catalog.Relation, name string) int {
	return slices.IndexFunc(r.Checks, func(c catalog.Check) bool { return c.Name == name })
}

func constraintIndex(r *catalog.Relation, name string) int {
	return slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.Constraint && index.Name == name })
}

func errNoConstraint(r *catalog.Relation, name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "constraint %q of relation %q does not exist", name, r.Name)
}

func (d *draft) renameConstraint(r *catalog.Relation, from, to string) error {
	switch index, check := constraintIndex(r, from), checkIndex(r, from); {
	case !r.HasConstraint(from):
		return errNoConstraint(r, from)
	case r.HasConstraint(to):
		return sqlerr.New(sqlerr.DuplicateObject, "constraint %q for relation %q already exists", to, r.Name)
	case from == r.KeyName:
		return d.renameIndex(r, 0, to)
	case index >= 0:
		return d.renameIndex(r, r.Indexes[index].ID, to)
	case check >= 0:
		r.Checks[check].Name = to
		slices.SortFunc(r.Checks, func(a, b catalog.Check) int { return strings.Compare(a.Name, b.Name) })
	default:
		r.ForeignKey(from).Name = to
	}
	return nil
}

// validate takes NOT VALID from a constraint, for which finishAlter then has the rows checked.
func validate(r *catalog.Relation, name string) error {
	switch key, check := r.ForeignKey(name), checkIndex(r, name); {
	case key != nil && key.NotEnforced:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot validate NOT ENFORCED constraint")
	case key != nil:
		key.NotValid = false
	case check >= 0:
		r.Checks[check].NotValid = false
	case r.HasConstraint(name):
		return sqlerr.New(sqlerr.WrongObjectType, "cannot validate constraint %q of relation %q", name, r.Name)
	default:
		return errNoConstraint(r, name)
	}
	return nil
}

var errJSONKey = sqlerr.New(sqlerr.UndefinedObject, `data type json has no default operator class for access method "btree"`).WithHint("Use jsonb.")

// keyColumns returns the positions of the columns of a key of some kind.
func keyColumns(r *catalog.Relation, names []ast.Ident, kind string) (positions []int, err error) {
	if len(names) > maxKeyColumns {
		return nil, sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxKeyColumns)
	}
	for _, name := range names {
		i := columnIndex(r, name.Name)
		var err *sqlerr.Error
		switch {
		case i < 0:
			err = sqlerr.New(sqlerr.UndefinedColumn, "column %q named in key does not exist", name.Name)
		case slices.Contains(positions, i):
			err = sqlerr.New(sqlerr.DuplicateColumn, "column %q appears twice in %s", name.Name, kind)
		case r.Columns[i].Computed != nil || r.Columns[i].Metadata != "" && r.Kind == catalog.OutsideTable:
			err = sqlerr.Unsupported("the computed or metadata column %q in a key", name.Name).
				WithHint("Select it in a materialized view, which can be indexed by it.")
		case r.Columns[i].Type.Kind == changelog.JSON:
			err = errJSONKey
		}
		if err != nil {
			return nil, err.At(name.Position())
		}
		positions = append(positions, i)
	}
	return positions, nil
}

// stemOf joins the names of a table and of some of its columns.
func stemOf(r *catalog.Relation, columns []int) string {
	parts := []string{r.Name}
	for _, position := range columns {
		parts = append(parts, r.Columns[position].Name)
	}
	return strings.Join(parts, "_")
}

// indexName checks the name that an index was given, or makes one if that is empty.
func (d *draft) indexName(r *catalog.Relation, given string, columns []int, suffix string) (string, error) {
	if given != "" {
		return given, d.checkRelationName(r.Schema, given)
	}
	return chooseName(stemOf(r, columns), suffix, func(name string) bool {
		return r.HasConstraint(name) || d.checkRelationName(r.Schema, name) != nil
	}), nil
}
