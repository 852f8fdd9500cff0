package ddl

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// takeFromSystem completes the definition of a table that has a connector: one that lists no
// columns gets those that it has in its system, and that one or a replicated one gets its key.
func (d *draft) takeFromSystem(r *catalog.Relation, def *definition) error {
	listed := slices.ContainsFunc(def.columns, func(c column) bool { return c.computed == nil && c.Metadata == "" })
	keyed := slices.ContainsFunc(def.constraints, func(c ast.Constraint) bool { return c.Kind == ast.PrimaryKey })
	if d.Infer == nil || listed && (keyed || !r.Replicated) {
		return nil
	}
	if err := d.authorizeConnector(r); err != nil {
		return err
	}
	columns, key, err := d.Infer(r)
	if err != nil {
		return err
	}
	if !listed {
		inferred := make([]column, len(columns))
		for i, c := range columns {
			inferred[i].Column.Column = c
		}
		def.columns = append(inferred, def.columns...)
	}
	if len(def.columns) == 0 {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "table %q has no columns", r.Name).WithHint("List them after its name.")
	}
	if !keyed && len(key) > 0 {
		constraint := ast.Constraint{Kind: ast.PrimaryKey}
		for _, i := range key {
			name := columns[i].Name
			if def.columnIndex(columns[i].Label()) >= 0 {
				name = columns[i].Label()
			}
			constraint.Columns = append(constraint.Columns, ast.Ident{Name: name})
		}
		def.constraints = append(def.constraints, constraint)
	}
	return def.checkNames()
}

// replicate makes the job that stands for a replicated table's stream, and has the statement wait for the copy.
func (d *draft) replicate(r *catalog.Relation) error {
	if err := d.checkJobName(r.Schema, r.Name); err != nil {
		return err
	}
	job := &catalog.Job{ID: d.catalog.NewID(), Schema: r.Schema, Name: r.Name, Temporary: r.Temporary, SQL: d.text, Table: r.ID, Replicates: true}
	d.catalog.Jobs[job.ID], d.Await = job, job.ID
	return nil
}

// resnapshot has all tables of a stream copied again.
func (d *draft) resnapshot(r *catalog.Relation, action ast.AlterAction) error {
	if !r.Replicated {
		return unsuitable(action, "relation", r.Name)
	}
	d.edit(r.ID).Resnapshots++
	return nil
}

// checkReplicated refuses the rules that a copy cannot keep, since it must take every row.
func checkReplicated(r *catalog.Relation) error {
	if len(r.Checks) > 0 || slices.ContainsFunc(r.Indexes, func(index catalog.Index) bool { return index.Unique }) {
		return errReplicatedRule
	}
	return nil
}

var errReplicatedRule = sqlerr.Unsupported("UNIQUE or CHECK on a replicated table").WithHint("Its database enforces the rules. An index that is not unique is allowed.")
