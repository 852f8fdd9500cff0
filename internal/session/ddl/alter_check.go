package ddl

import (
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// finishAlter compares a table with what it was before a statement, and draws
// the consequences for what depends on it and for the rows that it has.
func (d *draft) finishAlter(old *catalog.Relation) error {
	if old.Query != nil || old.Sequence != nil || d.catalog.Relations[old.ID] == old {
		return nil
	}
	r := d.edit(old.ID)
	if isTable(r) {
		settle(r)
	}
	if err := d.checkTable(r); err != nil {
		return err
	}
	if err := d.checkLinks(r); err != nil {
		return err
	}
	for _, u := range d.usage()[r.ID] {
		job := d.catalog.Jobs[u.user.id]
		if job == nil && (u.automatic || u.user.class == checkClass) || job != nil && d.rewriting != nil {
			continue // It is a sequence or a foreign key, or else the rewrite deals with it.
		}
		switch reason := d.disturbance(r, old, job); {
		case reason == "":
			if job != nil && !job.Bounded && r.Kind == catalog.OutsideTable {
				d.noteUnchanged(job, r, old)
			}
		case job != nil && isIncidental(job):
			if err := d.makeWay(u.user); err != nil {
				return err
			}
		default:
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot change %s of table %q because %s depends on it", reason, r.Name, d.describe(u.user)).
				WithHint(recreateHint)
		}
	}
	if r.Replicated {
		d.Await = d.ownJob(r).ID // The change may have it copied again.
	}
	if r.Kind != catalog.StoredTable {
		return nil
	}
	if d.Rewrites {
		d.needRewrite("rewriting table")
	}
	if d.rewriting != nil {
		return d.rewrite(old)
	}
	if err := d.fillVolatile(r); err != nil {
		return err
	}
	return d.verifyRows(r, old)
}

// disturbance returns what has changed in a table that a user cannot follow, or nothing. Job is the user's, or nil.
func (d *draft) disturbance(r, old *catalog.Relation, job *catalog.Job) string {
	switch {
	case job != nil && job.Replicates:
		return ""
	case !sameWatermark(r, old):
		return "the watermark"
	case job == nil:
		return ""
	case !slices.Equal(r.Key, old.Key):
		return "the primary key"
	case slices.Contains(job.Targets, r.ID) && r.Kind == catalog.StoredTable && !takesSameRows(r, old):
		return "the columns"
	case slices.Contains(job.Targets, r.ID) && !slices.EqualFunc(r.Checks, old.Checks, func(a, b catalog.Check) bool { return a.ID == b.ID }):
		return "the CHECK constraints"
	case r.Kind == catalog.OutsideTable && !d.sameTraits(r, old):
		return "the connector, changelog or boundedness"
	}
	return ""
}

func sameWatermark(r, old *catalog.Relation) bool {
	if r.Watermark == nil || old.Watermark == nil {
		return r.Watermark == old.Watermark && timeColumn(r) == timeColumn(old)
	}
	return r.Watermark.Column == old.Watermark.Column && slices.Equal(r.Watermark.Expr.Tree, old.Watermark.Expr.Tree)
}

// takesSameRows reports whether a job can go on filling a stored table. In a new column its
// rows get what the existing ones did, which must then be right for any row.
func takesSameRows(r, old *catalog.Relation) bool {
	for i, c := range r.Columns {
		switch {
		case i < len(old.Columns):
			if was := old.Columns[i]; was.Writable() && (c.Dropped || !c.Type.Equal(was.Type)) {
				return false
			}
		case c.Writable() && c.Missing == nil && (c.NotNull || c.Default != nil):
			return false
		}
	}
	return true
}

// noteUnchanged says which changes to an outside table do not reach a running job.
func (d *draft) noteUnchanged(job *catalog.Job, r, old *catalog.Relation) {
	if !slices.EqualFunc(r.Columns, old.Columns, sameColumn) {
		d.notice("job %q keeps the columns that %q had when the job was created", job.Name, r.Name)
	}
	if !maps.Equal(r.Options, old.Options) {
		d.notice("job %q takes up the new options of %q when it next starts", job.Name, r.Name)
	}
}

// sameTraits reports whether a plan for one version of an outside table holds for the other.
func (d *draft) sameTraits(r, old *catalog.Relation) bool {
	now, err := d.Describe(r)
	before, oldErr := d.Describe(old)
	return err == nil && oldErr == nil && now.Readable == before.Readable && now.Bounded == before.Bounded &&
		now.Updating == before.Updating && slices.Equal(now.Writes, before.Writes) &&
		r.Options[connectorOption] == old.Options[connectorOption] && r.Options[changelogOption] == old.Options[changelogOption]
}

// fillVolatile has the existing rows updated with the defaults of new columns, where those differ from row to row.
func (d *draft) fillVolatile(r *catalog.Relation) error {
	update := &ast.Update{Table: nameOf(r)}
	for _, position := range d.volatile {
		if !r.Columns[position].Dropped {
			update.Set = append(update.Set, ast.Assignment{Columns: identsOf(r, position), Value: &ast.Default{}})
		}
	}
	if len(update.Set) == 0 {
		return nil
	}
	change, err := d.Bind.Update(update)
	d.Updates = append(d.Updates, change)
	return err
}

// verifyRows has the existing rows checked against the constraints that are new.
func (d *draft) verifyRows(r, old *catalog.Relation) error {
	for i, c := range r.Columns {
		required := c.NotNull && (i >= len(old.Columns) || !old.Columns[i].NotNull) || i == timeColumn(r) && i != timeColumn(old)
		if !required || i >= len(old.Columns) && c.Missing != nil {
			continue
		}
		isNull := &ast.Is{Expr: &ast.ColumnRef{Parts: identsOf(r, i)}, Test: ast.IsNull}
		if err := d.verify(r, isNull, sqlerr.New(sqlerr.NotNullViolation, "column %q of relation %q contains null values", c.Name, r.Name)); err != nil {
			return err
		}
	}
	for _, link := range d.catalog.LinksFrom(r) {
		if link.NotValid || slices.ContainsFunc(old.ForeignKeys, func(was catalog.ForeignKey) bool { return was.ID == link.ID && !was.NotValid }) {
			continue
		}
		if err := d.verifyLink(link); err != nil {
			return err
		}
	}
	for _, check := range r.Checks {
		if check.NotValid || slices.ContainsFunc(old.Checks, func(was catalog.Check) bool { return !was.NotValid && slices.Equal(was.Expr.Tree, check.Expr.Tree) }) {
			continue
		}
		source, err := reparse(&check.Expr)
		if err != nil {
			return err
		}
		violated := sqlerr.New(sqlerr.CheckViolation, "check constraint %q of relation %q is violated by some row", check.Name, r.Name)
		if err := d.verify(r, &ast.Not{Expr: source.Expr}, violated); err != nil {
			return err
		}
	}
	return nil
}

// verify has the statement fail if a row of r meets a condition.
func (d *draft) verify(r *catalog.Relation, condition ast.Expr, failure *sqlerr.Error) error {
	one := &ast.Literal{Kind: ast.Integer, Value: "1"}
	query, err := d.Bind.Query(&ast.Query{Limit: one, Body: &ast.Select{
		Items: []ast.SelectItem{{Expr: one}}, From: []ast.TableExpr{&ast.Table{Name: nameOf(r)}}, Where: condition,
	}})
	if err == nil {
		d.Verify = append(d.Verify, Verification{Query: query.Tree, Err: failure})
	}
	return err
}
