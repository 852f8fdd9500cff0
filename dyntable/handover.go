package dyntable

import (
	"math"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/table"
)

// handover passes a view, with its log and its readers, to a job that starts afresh.
//
// The write that replaces the job also logs the retraction of all the view's rows, and the
// successor's first step logs the new ones. No reader ends a step between the two, so each
// passes on only the difference, and a crash in between changes nothing.
type handover struct {
	*relation
	retraction epochlog.Entry
}

// readRows makes the retraction, from the table of the stopped job.
func (h *handover) readRows(stopped *run) error {
	status, err := h.table.Status(table.Present, math.MaxInt)
	if err != nil {
		return err
	}
	for i := range status.Errors {
		status.Errors[i].Count *= -1
	}
	status.Continued, h.retraction.Status = true, &status
	if i := slices.IndexFunc(stopped.views, func(v *viewOutput) bool { return v.relation == h.relation && v.restated > 0 }); i >= 0 {
		h.retraction.Batches = stopped.views[i].former // Its readers know nothing of the conversion.
	} else {
		h.retraction.Batches = changelog.Negated(allRows(h.table))
	}
	return nil
}

// allRows returns the rows of a table that nothing is changing.
func allRows(t *table.Table) (all []*changelog.Batch) {
	layout := t.Layout()
	var rows table.Rows
	for scan := t.Scan(table.Present, allColumns(layout), 0, nil); !scan.Done(); {
		if b := changelog.NewBatch(layout.Types); scan.Next(&rows) > 0 {
			scan.Decode(&rows, b, nil)
			all = append(all, b.Clone())
		}
	}
	return all
}

// publishRetraction adds the stored retraction to the log. The caller holds e.mu, and the view's owner is still the old job.
func (h *handover) publishRetraction() {
	h.log.Written = h.retraction.Epoch
	h.publish(&h.retraction)
	h.markGap(gap{h.owner.cursor, h.retraction.Epoch})
}

// gap is the epochs between two, at which a view downstream of a handover lacks the writes that
// came after the old job had stopped.
type gap struct{ after, before uint64 }

func (g gap) has(epoch uint64) bool { return g.after < epoch && epoch < g.before }

func (r *relation) markGap(g gap) {
	for _, reader := range r.readers {
		if reader.gap != g {
			reader.gap = g
			for _, v := range reader.views {
				v.markGap(g)
			}
		}
	}
}

// readBacklog draws a successor's first step out until it has all that its outside tables
// held, so that readers are not given deletes for rows that are about to come back.
func (r *run) readBacklog(now int64) error {
	for !r.caughtUp() {
		ready, err := r.Sources.Ready(r.ctx)
		if err != nil {
			return err
		}
		if !ready {
			time.Sleep(time.Millisecond)
		}
		unreadable, err := r.readOutside(now, time.Now().Add(r.job.options.Load().maxLatency))
		if err != nil || unreadable != nil {
			return err // The next step meets the unreadable record again.
		}
		r.backlog = r.backlog && ready && r.Sources.Behind()
	}
	return nil
}

// formerRows counts the rows that an append-only view had before a handover. A reader that
// cannot take retractions is instead spared these rows when they come again.
type formerRows map[string]int64

// sift notes a batch of retractions, or returns the rows of b that are new.
func (f formerRows) sift(b *changelog.Batch, types []changelog.Type) *changelog.Batch {
	var row []byte
	fresh := changelog.NewBatch(types)
	for i, weight := range b.Weights {
		row = changelog.AppendRow(row[:0], b.Cols, i)
		known := min(weight, f[string(row)])
		if known != 0 {
			f[string(row)] -= known
		}
		if weight > known {
			fresh.AppendFrom(b, i, weight-known)
		}
	}
	return fresh
}
