package dyntable

import (
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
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
	// restated counts the first of batches that come of a [conversion]. They begin with former, which retracts the old rows.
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
	if keep := retention.Get(v.rows.Layout().Relation.Options); keep > 0 && v.rows.Expire(now, now-keep.Microseconds()) {
		return now + time.Second.Microseconds()
	}
	return state.Never
}

// publishAt logs the step's changes. The caller holds e.mu.
func (v *viewOutput) publishAt(at moment) {
	if v.logged && v.change != nil {
		v.publish(&entry{moment: at, batches: v.batches, status: v.change})
	}
	v.batches, v.change, v.restated, v.former = nil, nil, 0, nil
}
