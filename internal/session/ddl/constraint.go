package ddl

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

const maxKeyColumns = 32

var errTooManyKeys = sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxKeyColumns)

// addConstraint adds a constraint to a table, which is fresh if the statement creates it.
func (d *draft) addConstraint(r *catalog.Relation, c ast.Constraint, fresh bool) error {
	if err := checkIncluded(r, c.Include); err != nil {
		return err
	}
	switch {
	case c.Name.Name != "" && r.HasConstraint(c.Name.Name):
		return sqlerr.New(sqlerr.DuplicateObject, "constraint %q for relation %q already exists", c.Name.Name, r.Name)
	case c.Index.Name != "":
		return d.adoptIndex(r, c)
	case c.Kind == ast.PrimaryKey:
		return d.addPrimaryKey(r, c, fresh || d.rewriting != nil)
	case c.Kind == ast.ForeignKey:
		return d.addForeignKey(r, c, fresh)
	case r.Kind == catalog.OutsideTable:
		return sqlerr.Unsupported("UNIQUE or CHECK on an outside table").
			WithHint("Its rows are not checked. Declare PRIMARY KEY ... NOT ENFORCED, or filter the rows in a view.").At(c.Position())
	case c.NotEnforced:
		return sqlerr.Unsupported("NOT ENFORCED on UNIQUE or CHECK").WithHint("Enforce the constraint, or leave it out.").At(c.Position())
	case c.Kind == ast.Check:
		c.NotValid = c.NotValid && !fresh
		return d.addCheck(r, c)
	}
	columns, err := keyColumns(r, c.Columns, "unique constraint")
	if err != nil {
		return err
	}
	same := func(index catalog.Index) bool { return slices.Equal(index.Columns, columns) }
	if fresh && c.Name.Name == "" && !c.NullsNotDistinct && (slices.Equal(r.Key, columns) || slices.ContainsFunc(r.Indexes, same)) {
		return nil
	}
	index, words, err := d.newIndex(r, &ast.CreateIndex{Unique: true, Keys: columnKeys(c.Columns), NullsNotDistinct: c.NullsNotDistinct})
	if err != nil {
		return err
	}
	if index.Name, err = d.indexName(r, c.Name.Name, words, "_key"); err == nil {
		index.Constraint = true
		r.Indexes = append(r.Indexes, index)
	}
	return err
}

// adoptIndex makes a constraint of the unique index that USING INDEX names.
func (d *draft) adoptIndex(r *catalog.Relation, c ast.Constraint) error {
	i := slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.Name == c.Index.Name && !index.Implicit })
	if i < 0 {
		return sqlerr.New(sqlerr.UndefinedObject, "index %q does not exist", c.Index.Name).At(c.Position())
	}
	index, primary := &r.Indexes[i], c.Kind == ast.PrimaryKey
	switch {
	case index.Constraint:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "index %q is already associated with a constraint", index.Name)
	case !index.Unique || index.Derived != nil || c.Kind > ast.Unique:
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a unique index on columns alone", index.Name)
	case primary && primaryKey(r).Name != "":
		return errTwoPrimaryKeys(r)
	}
	if index.Constraint, index.Primary = true, primary; primary {
		for _, position := range index.Columns {
			r.Columns[position].NotNull = true
		}
	}
	if c.Name.Name == "" || c.Name.Name == index.Name {
		return nil
	}
	return d.renameIndex(r, index.ID, c.Name.Name)
}

func errTwoPrimaryKeys(r *catalog.Relation) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", r.Name)
}

func (d *draft) addPrimaryKey(r *catalog.Relation, c ast.Constraint, fresh bool) error {
	if primaryKey(r).Name != "" {
		return errTwoPrimaryKeys(r).At(c.Position())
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
		var words []string
		if len(scalar.Columns) == 1 {
			words = columnNames(r, scalar.Columns)
		}
		name = namePart(r, words, "_check", r.HasConstraint)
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

// keyColumns returns the positions of the columns of a key of some kind.
func keyColumns(r *catalog.Relation, names []ast.Ident, kind string) (positions []int, err error) {
	if len(names) > maxKeyColumns {
		return nil, errTooManyKeys
	}
	for _, name := range names {
		i := r.Position(name.Name)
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
			err = bind.ErrJSONKey
		}
		if err != nil {
			return nil, err.At(name.Position())
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func columnNames(r *catalog.Relation, columns []int) (names []string) {
	for _, position := range columns {
		names = append(names, r.Columns[position].Name)
	}
	return names
}

// namePart makes a free name of a table's, some words and a suffix. As in PostgreSQL, the longer of the first two is cut to fit.
func namePart(r *catalog.Relation, words []string, suffix string, taken func(string) bool) string {
	if len(words) == 0 {
		return chooseName(r.Name, suffix, taken)
	}
	table, rest := r.Name, strings.Join(words, "_")
	for len(table)+len("_")+len(rest)+len(suffix) > maxNameBytes {
		if len(table) > len(rest) {
			table = table[:len(table)-1]
		} else {
			rest = rest[:len(rest)-1]
		}
	}
	return chooseName(strings.ToValidUTF8(table+"_"+rest, ""), suffix, taken)
}

// indexName checks the name that an index was given, or makes one if that is empty.
func (d *draft) indexName(r *catalog.Relation, given string, words []string, suffix string) (string, error) {
	if given != "" {
		return given, d.checkRelationName(r.Schema, given)
	}
	return namePart(r, words, suffix, func(name string) bool {
		return r.HasConstraint(name) || d.checkRelationName(r.Schema, name) != nil
	}), nil
}
