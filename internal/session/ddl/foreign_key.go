package ddl

import (
	"cmp"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/session/dml"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

func (d *draft) addForeignKey(r *catalog.Relation, c ast.Constraint, fresh bool) (err error) {
	key := catalog.ForeignKey{
		ID: d.catalog.NewID(), OnDelete: catalog.Action(c.OnDelete), OnUpdate: catalog.Action(c.OnUpdate),
		MatchFull: c.MatchFull, Deferrable: c.Deferrable, Deferred: c.Deferred, NotEnforced: c.NotEnforced, NotValid: c.NotEnforced || c.NotValid && !fresh,
	}
	parent, err := d.findRelation("relation", c.References)
	if err != nil {
		return err
	}
	if err := d.checkParent(r, parent, key.NotEnforced); err != nil {
		return err
	}
	if key.Columns, err = foreignKeyColumns(r, c.Columns); err != nil {
		return err
	}
	if key.Cleared, err = foreignKeyColumns(r, c.Cleared); err != nil {
		return err
	}
	for _, position := range key.Cleared {
		if !slices.Contains(key.Columns, position) {
			return sqlerr.New(sqlerr.InvalidColumnReference, "column %q referenced in ON DELETE SET action must be part of foreign key", r.Columns[position].Name)
		}
	}
	if err := refer(&key, parent, c.ReferencedColumns); err != nil {
		return err
	}
	key.Name = cmp.Or(c.Name.Name, namePart(r, columnNames(r, key.Columns), "_fkey", r.HasConstraint))
	r.ForeignKeys = append(r.ForeignKeys, key)
	return checkKeyTypes(&key, r, parent)
}

func foreignKeyColumns(r *catalog.Relation, names []ast.Ident) ([]int, error) {
	for i, name := range names {
		if r.Position(name.Name) < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q referenced in foreign key constraint does not exist", name.Name)
		}
		if slices.ContainsFunc(names[:i], func(other ast.Ident) bool { return other.Name == name.Name }) {
			return nil, sqlerr.New(sqlerr.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
		}
	}
	return keyColumns(r, names, "foreign key constraint")
}

// checkParent refuses a foreign key that could not be kept true.
func (d *draft) checkParent(child, parent *catalog.Relation, notEnforced bool) error {
	switch {
	case !isTable(parent):
		return sqlerr.New(sqlerr.WrongObjectType, "referenced relation %q is not a table", parent.Name)
	case parent.Temporary && !child.Temporary:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints on permanent tables may reference only permanent tables")
	case child.Temporary && !parent.Temporary:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints on temporary tables may reference only temporary tables")
	}
	if err := d.permit(parent.ID, catalog.MayReference); err != nil || notEnforced {
		return err
	}
	for _, r := range []*catalog.Relation{child, parent} {
		if r.Kind != catalog.StoredTable || r.Replicated {
			return sqlerr.Unsupported("a foreign key with %q, which has a connector", r.Name).WithHint(notEnforcedHint)
		}
		for _, job := range d.catalog.Jobs {
			if slices.Contains(job.Targets, r.ID) && (!isIncidental(job) || d.Finished != nil && !d.Finished(job.ID)) {
				return errFilledByJob(r)
			}
		}
	}
	return checkRetention(parent)
}

const notEnforcedHint = "Declare it NOT ENFORCED. A materialized view with NOT EXISTS can list the rows that have no match."

func errFilledByJob(r *catalog.Relation) error {
	return sqlerr.Unsupported("a foreign key with %q together with a job that fills it", r.Name).WithHint(notEnforcedHint)
}

func checkRetention(parent *catalog.Relation) error {
	if table.Retention.IsSet(parent.Options) {
		return sqlerr.Unsupported("a foreign key to %q together with a retention", parent.Name).WithHint(notEnforcedHint)
	}
	return nil
}

// refer points a foreign key at the unique key of some columns or, with none, at the primary key.
func refer(key *catalog.ForeignKey, parent *catalog.Relation, names []ast.Ident) (err error) {
	if key.Referenced, err = foreignKeyColumns(parent, names); err != nil {
		return err
	}
	if key.Table = parent.ID; names == nil {
		if key.Referenced = primaryKey(parent).Columns; key.Referenced == nil {
			return sqlerr.New(sqlerr.UndefinedObject, "there is no primary key for referenced table %q", parent.Name)
		}
	}
	wanted := slices.Sorted(slices.Values(key.Referenced))
	for _, index := range parent.Orders() {
		if !index.Unique || !slices.Equal(slices.Sorted(slices.Values(index.Columns)), wanted) {
			continue
		}
		if key.Index = index.ID; len(key.Columns) != len(wanted) {
			return sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
		}
		return nil
	}
	return sqlerr.New(sqlerr.InvalidForeignKey, "there is no unique constraint matching given keys for referenced table %q", parent.Name)
}

// checkKeyTypes fails unless equal values on the two sides are the same key to an index.
func checkKeyTypes(key *catalog.ForeignKey, child, parent *catalog.Relation) error {
	isVarying := func(t changelog.Type) bool { return t.Kind.IsText() && t.Kind != changelog.Char }
	for i, position := range key.Columns {
		from, to := child.Columns[position], parent.Columns[key.Referenced[i]]
		a, b := from.Type.Base(), to.Type.Base()
		if !a.Equal(b) && (!a.Kind.IsInteger() || !b.Kind.IsInteger()) && (!isVarying(a) || !isVarying(b)) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "foreign key constraint %q cannot be implemented", key.Name).
				WithDetail("Key columns %q of the referencing table and %q of the referenced table are of incompatible types: %s and %s.", from.Name, to.Name, a, b)
		}
	}
	return nil
}

// checkLinks checks the foreign keys on both sides of a table that has been altered.
func (d *draft) checkLinks(r *catalog.Relation) error {
	for _, link := range slices.Concat(d.catalog.LinksFrom(r), d.catalog.LinksTo(r)) {
		if err := cmp.Or(checkKeyTypes(link.ForeignKey, link.Child, link.Parent), checkRetention(link.Parent)); err != nil {
			return err
		}
	}
	return nil
}

// verifyLink has the statement fail if a row refers to a key that is not there.
func (d *draft) verifyLink(link catalog.Link) error {
	var columns, present, equal []string
	for i, position := range link.ChildKey {
		column := "c." + keyword.QuoteIdent(link.Child.Columns[position].Name)
		columns, present = append(columns, column), append(present, column+" IS NOT NULL")
		equal = append(equal, column+" = p."+keyword.QuoteIdent(link.Parent.Columns[link.ParentKey[i]].Name))
	}
	refers := strings.Join(present, " AND ")
	if link.MatchFull {
		refers = strings.Join(present, " OR ")
	}
	named := func(r *catalog.Relation) string {
		return keyword.QuoteIdent(r.Schema) + "." + keyword.QuoteIdent(r.Name)
	}
	parsed, err := parser.ParseQuery("SELECT " + strings.Join(columns, ", ") + " FROM " + named(link.Child) + " c WHERE (" + refers +
		") AND NOT EXISTS (SELECT FROM " + named(link.Parent) + " p WHERE " + strings.Join(equal, " AND ") + ") LIMIT 1")
	if err != nil {
		return err
	}
	binder := d.Bind
	binder.Permit = nil
	query, err := binder.Query(parsed)
	if err != nil {
		return err
	}
	check := Verification{Query: query.Tree, Err: dml.ErrOrphan(link)}
	if d.permit(link.Child.ID, catalog.MaySelect) == nil {
		check.Detail = func(row string) string { return dml.OrphanDetail(link, row) }
	}
	d.Verify = append(d.Verify, check)
	return nil
}

// indexForeignKeys sees to it that the rows of each foreign key can be found by an index: the user's, or else an implicit one.
func (d *draft) indexForeignKeys() {
	for _, r := range catalog.InOrder(d.catalog.Relations) {
		var needed []catalog.ID
		for _, link := range d.catalog.LinksFrom(r) {
			needed = append(needed, d.indexFor(r.ID, link))
		}
		for _, index := range r.Indexes {
			if index.Implicit && !slices.Contains(needed, index.ID) && len(d.usage()[index.ID]) == 0 {
				d.remove(object{class: indexClass, id: r.ID, index: index.ID})
			}
		}
	}
}

func (d *draft) indexFor(id catalog.ID, link catalog.Link) catalog.ID {
	for _, implicit := range []bool{false, true} {
		for _, index := range d.catalog.Relations[id].Orders() {
			if index.Implicit == implicit && index.Begins(link.ChildKey) {
				return index.ID
			}
		}
	}
	r, index := d.edit(id), catalog.Index{ID: d.catalog.NewID(), Name: link.Name, Columns: link.ChildKey, Implicit: true}
	r.Indexes = append(r.Indexes, index)
	return index.ID
}
