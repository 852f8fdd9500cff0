package dyntable

import (
	"cmp"
	"context"
	"slices"

	"streamsql/changelog/datetime"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/fit"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// past is what is known of a job that may be replaced.
type past struct {
	// lost names an input that no longer holds all that the job has read of it, if the new plan reads one.
	lost string
	fit.Condition
}

// pastOf looks into a job's checkpoint and its sources, once for each change.
func (d *definition) pastOf(ctx context.Context, j *job, fresh *plan.Plan) (past, error) {
	if known, ok := d.pasts[j]; ok {
		return known, nil
	}
	e := d.engine
	patience, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	e.mu.Lock()
	_, epoch, _ := e.catchUp(patience, func(other *job) bool { return other == j })
	j.askToSave(epoch)
	_ = j.awaitSaved(patience, epoch) // An earlier checkpoint will do.
	finished := j.finished
	e.mu.Unlock()
	saved, err := readCheckpoint(e.db, j.id)
	if err != nil {
		return past{}, err
	}
	var p past
	p.Condition, err = j.condition(saved)
	read := fresh.AppendReads(nil)
	for id, n := range j.Plan.Nodes {
		if err != nil || p.lost != "" || finished || saved.Counts.In == 0 {
			break
		}
		if n.Scan == nil || !slices.Contains(read, n.Scan.Relation) {
			continue
		}
		var lost bool
		if lost, err = d.hasLost(ctx, j, id, saved); lost {
			p.lost = d.after.Relations[n.Scan.Relation].Name
		}
	}
	d.pasts[j] = p
	return p, err
}

// condition tells whether a job's view is whole, and its state resident.
func (j *job) condition(saved *checkpoint) (fit.Condition, error) {
	e := j.engine
	evicted, err := e.db.HasEvicted(j.id, operatorSpace)
	e.mu.Lock()
	view := j.ownTable()
	e.mu.Unlock()
	if view == nil || err != nil {
		return fit.Condition{}, err
	}
	status, err := view.Status(table.Present, 1)
	// A key that has expired has left its row in the view, and nothing in the state.
	return fit.Condition{Whole: len(status.Errors) == 0 && saved.Counts.Bad == 0 && len(saved.Conversions) == 0, Resident: !evicted && !j.expires()}, err
}

// ownTable returns the rows of the job's materialized view, or nil. The caller holds e.mu.
func (j *job) ownTable() *table.Table {
	if i := slices.IndexFunc(j.views, func(v *relation) bool { return v.id == j.id }); i >= 0 {
		return j.views[i].table
	}
	return nil
}

// hasLost reports whether a new job would miss rows that one of a job's scans has read.
func (d *definition) hasLost(ctx context.Context, j *job, node int, saved *checkpoint) (bool, error) {
	e, scan := d.engine, j.Plan.Nodes[node].Scan
	definition := j.outsideTable(d.after, scan.Relation)
	if definition == nil {
		return e.hasExpired(e.relations[scan.Relation]), nil
	}
	var partitions []string
	if record := saved.Inputs[node]; record != nil {
		for _, p := range record.Partitions {
			if p.Done || p.Position != nil {
				partitions = append(partitions, p.Name)
			}
		}
	}
	zone, err := datetime.Zone(j.Plan.Zone)
	if err != nil || len(partitions) == 0 {
		return false, err
	}
	t, err := e.outside.Open(definition, zone)
	if err != nil {
		return false, err
	}
	opened, err := t.Source(ctx, scan, &expr.Env{Zone: zone}, outside.Reading{})
	if err != nil {
		return false, err
	}
	var lost bool
	if source, ok := opened.Source.(connectors.Forgetful); ok {
		lost, err = source.Forgot(ctx, j.Anchors[node], partitions)
	}
	return lost, t.Scrubber.Error(cmp.Or(err, opened.Source.Close()))
}

func (e *Engine) hasExpired(r *relation) bool {
	e.mu.Lock()
	rows := r.table
	e.mu.Unlock()
	return rows.HasExpired()
}

// weighLosses refuses to compute a view afresh from inputs that have lost rows, unless it asks for that. It warns of any such loss.
func (d *definition) weighLosses(ctx context.Context) error {
	for _, j := range d.retired {
		s := d.successions[j]
		if s == nil || s.fit != nil || len(j.Outside) == 0 && !slices.ContainsFunc(j.inputs, d.engine.hasExpired) {
			continue
		}
		p, err := d.pastOf(ctx, j, s.plan)
		if err != nil {
			return err
		} else if p.lost == "" {
			continue
		}
		if definition := d.after.Jobs[j.id]; d.after.Relations[j.id] != nil && !d.undo && !rebuilds(definition) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot compute %q afresh, because %q no longer holds all the rows that it has read", definition.Name, p.lost).
				WithDetail("%s", cmp.Or(s.why.Detail, s.why.Message+".")).
				WithHint("Create a view of another name, or give this one the option %s = '%s' to accept the loss.", onReplace.Key(), rebuild)
		}
		s.why = sqlerr.New(sqlerr.Warning, "%s, without the rows that %q no longer holds", s.why.Message, p.lost).WithDetail("%s", s.why.Detail)
	}
	return nil
}

func rebuilds(definition *catalog.Job) bool { return onReplace.Get(definition.Options) == rebuild }
