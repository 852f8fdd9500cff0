package dyntable

import (
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// viewOutput fills a materialized view or a table of late rows. Changes go into the table as they
// come, since no reader sees the step's epoch before it ends.
type viewOutput struct {
	*relation
	// index is its place among the plan's outputs.
	index    int
	rows     *table.Table
	rowSpace *storage.Space
	// replace is as for [table.Table.Apply]: expired state makes a key's row come twice.
	replace bool
	status  table.Status

	// The step under way: the epochs that readers hold, whether there are jobs that
	// need its changes, and those changes.
	held    []uint64
	logged  bool
	batches []*changelog.Batch
	change  *table.Status
	// restated counts the first of batches that come of a [fit.Conversion]. They begin with former, which retracts the old rows.
	restated int
	former   []*changelog.Batch
}

func (v *viewOutput) output() dataflow.Output {
	return dataflow.Output{Ordered: true, Onward: true, New: func(int) (operator.Operator, error) { return v, nil }}
}

func (v *viewOutput) Push(_ int, b *changelog.Batch) error {
	if v.rows.Apply(b, v.replace); v.logged {
		v.batches = append(v.batches, b.Clone())
	}
	return nil
}

// endStep applies the step's change of status, and the view's retention. It returns when that needs the next step.
func (v *viewOutput) endStep(change table.Status, now int64) (wakeAt int64) {
	change.Restated = v.restated
	if len(change.Errors) > 0 || change.Watermark != v.status.Watermark || change.Ended != v.status.Ended {
		v.rows.ApplyStatus(change)
		v.change = &change
	} else if len(v.batches) > 0 {
		v.change = &change
	}
	v.status.Watermark, v.status.Ended = change.Watermark, change.Ended
	if keep := v.rows.Layout().KeepsFor(); keep > 0 && v.rows.Expire(now, now-keep.Microseconds()) {
		return now + time.Second.Microseconds()
	}
	return state.Never
}

// publishAt logs the step's changes. The caller holds e.mu.
func (v *viewOutput) publishAt(at moment) {
	if v.logged && v.change != nil {
		v.publish(&epochlog.Entry{Epoch: at.epoch, Time: at.time, Batches: v.batches, Status: v.change})
	}
	v.batches, v.change, v.restated, v.former = nil, nil, 0, nil
}

// convert carries out the conversions of the checkpoint that was loaded, on the view as that has it.
// Their errors count as those of the first step.
func (r *run) convert(v *viewOutput, definition *catalog.Relation) (err error) {
	rows := allRows(v.rows)
	former, differs := changelog.Negated(rows), false
	for _, c := range r.saved.Conversions {
		differs = differs || c.Differs
		if rows, err = c.Run(rows, r.space.Shards, &r.env, &r.faults); err != nil {
			return err
		}
	}
	if err := v.rows.Reset(definition); err != nil {
		return err
	}
	for _, b := range rows {
		v.rows.Apply(b, false)
	}
	if differs {
		v.batches, v.former = slices.Concat(former, rows), former
		v.restated = len(v.batches)
	}
	return nil
}

// converting reports whether the first step has yet to publish a conversion. Until then no checkpoint may be taken.
func (r *run) converting() bool { return len(r.saved.Conversions) > 0 && r.Rounds == 0 }
