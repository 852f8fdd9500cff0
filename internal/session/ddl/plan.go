package ddl

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/fit"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
)

// putJob puts a planned job into the draft, with its table of late rows. Named is what its statement names.
func (d *draft) putJob(job *catalog.Job, result *planner.Result, named []catalog.Dependency) error {
	uses := slices.Concat(named, result.DependsOn)
	for _, n := range result.Plan.Nodes {
		if n.Lookup != nil && n.Lookup.Index != 0 {
			uses = append(uses, catalog.Dependency{ID: n.Lookup.Index})
		}
	}
	old := d.catalog.Jobs[job.ID]
	job.DependsOn, job.Named, d.catalog.Jobs[job.ID] = mergeUses(uses), mergeUses(named), job
	if err := d.putLateRows(job, result); err != nil {
		return err
	}
	if err := d.checkCycle(job); err != nil {
		return err
	}
	d.noticeAll(result.Notices)
	if d.planned == nil {
		d.planned = result.Plan
	}
	if job.Remote != nil {
		return nil
	}
	// Of any other replacement, the engine tells.
	if old != nil && d.overrun(job.ID) == nil && fit.SamePlan(d.planOf(job.ID), result.Plan, d.catalog) && old.Options[ttlOption] == job.Options[ttlOption] {
		d.notice("job %q has the same plan, and keeps its state and positions", job.Name)
		return nil
	}
	d.Plans[job.ID] = result.Plan
	return nil
}

// overrun returns why a job can only start afresh, if that is so.
func (d *draft) overrun(job catalog.ID) error {
	if d.Overrun == nil {
		return nil
	}
	return d.Overrun(job)
}

// planOf returns the plan that a job has in the draft.
func (d *draft) planOf(job catalog.ID) *plan.Plan {
	if p := d.Plans[job]; p != nil {
		return p
	}
	return d.Plan(job)
}

// putLateRows makes the table of LATE ROWS INTO, unless the job has one that fits. It drops one that does not.
func (d *draft) putLateRows(job *catalog.Job, result *planner.Result) error {
	var wanted *catalog.Relation
	if late := result.Late; late != nil {
		name := ast.Name{Schema: late.Name.Schema, Name: late.Name.Name}
		if name.Schema == "" {
			name.Schema = job.Schema
		}
		at, err := d.place(name, job.Temporary)
		if err != nil {
			return err
		}
		if at.temporary && !job.Temporary {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "the late rows of %q cannot go into a temporary table", job.Name)
		}
		wanted = &catalog.Relation{
			Schema: at.schema, Name: at.name, Temporary: at.temporary, Kind: catalog.LateRows,
			Columns: columnsOf(late.Columns), AppendOnly: true, Owner: job.ID,
		}
	}
	for _, old := range d.catalog.Relations {
		if old.Kind != catalog.LateRows || old.Owner != job.ID {
			continue
		}
		if wanted != nil && old.Schema == wanted.Schema && old.Name == wanted.Name && slices.EqualFunc(old.Columns, wanted.Columns, sameColumn) {
			result.Plan.Outputs[result.Late.Output].Target = old.ID
			return nil
		}
		if err := d.makeWay(object{class: relationClass, id: old.ID}); err != nil {
			return err
		}
	}
	if wanted == nil {
		return nil
	}
	if err := d.checkRelationName(wanted.Schema, wanted.Name); err != nil {
		return err
	}
	wanted.ID = d.catalog.NewID()
	d.catalog.Relations[wanted.ID], result.Plan.Outputs[result.Late.Output].Target = wanted, wanted.ID
	return nil
}

func columnsOf(plain []changelog.Column) []catalog.Column {
	columns := make([]catalog.Column, len(plain))
	for i, c := range plain {
		columns[i].Column = c
	}
	return columns
}

func sameColumn(a, b catalog.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }

// checkCycle refuses a job whose output comes back to it. A job that ends by
// itself reads only what was there when it began, and closes no cycle.
func (d *draft) checkCycle(job *catalog.Job) error {
	writers := map[catalog.ID][]catalog.ID{}
	for _, other := range d.catalog.Jobs {
		for _, id := range other.Targets {
			writers[id] = append(writers[id], other.ID)
		}
	}
	for _, r := range d.catalog.Relations {
		if r.Owner != 0 {
			writers[r.ID] = append(writers[r.ID], r.Owner)
		}
	}
	seen := map[catalog.ID]bool{}
	for queue := []*catalog.Job{job}; len(queue) > 0; queue = queue[1:] {
		if queue[0].Bounded {
			continue
		}
		for _, use := range queue[0].DependsOn {
			for _, writer := range writers[use.ID] {
				if writer == job.ID {
					return sqlerr.New(sqlerr.InvalidRecursion, "job %q would read its own output", job.Name).
						WithDetail("It writes %q, which job %q reads.", d.catalog.Relations[use.ID].Name, queue[0].Name).
						WithHint("Write the result to another table.")
				}
				if !seen[writer] {
					seen[writer], queue = true, append(queue, d.catalog.Jobs[writer])
				}
			}
		}
	}
	return nil
}
