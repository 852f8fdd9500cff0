package dyntable

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/table"
	"streamsql/internal/sqlerr"
)

// step takes in the inputs up to a cut, or part of the way, and publishes what comes of them.
func (r *run) step(c cut) (err error) {
	j, e := r.job, r.job.engine
	options, began := j.options.Load(), time.Now()
	deadline := began.Add(options.maxLatency)
	e.mu.Lock()
	backfill, from, rounds := j.backfill, j.cursor, r.Rounds
	for _, in := range r.stored {
		in.rows = in.table
	}
	for _, v := range r.views {
		v.held, v.logged = v.heldEpochs(), len(v.readers) > 0
	}
	e.mu.Unlock()
	for _, v := range r.views {
		v.rows.Begin(c.epoch, v.held)
	}
	r.faults.BeginStep(began, options.skip)
	r.intact = false

	// An error in reading an outside table leaves the job whole, so the step still counts.
	var unreadable error
	reached := c.moment
	if backfill != nil {
		if err = r.fill(backfill, c.time); err == nil && j.Since != 0 {
			err = r.readBacklog(c.time)
		}
	} else if reached, err = r.replay(from, c.moment, deadline); err == nil && reached == c.moment {
		unreadable, err = r.readOutside(c.time, deadline)
	}
	if err != nil {
		return err
	}
	worked := r.Rounds != rounds
	if worked {
		if err := r.endStep(reached, options); err != nil {
			return err
		}
	}

	e.mu.Lock()
	if worked && j.dirty == 0 && j.subscription == nil {
		j.dirty = reached.epoch
	}
	for _, v := range r.views {
		if backfill != nil && j.Since != 0 && v.change == nil {
			v.change = &table.Status{Watermark: v.status.Watermark} // It tells readers that the handover is complete.
		}
		v.publishAt(reached)
	}
	r.intact = true
	j.wakeAt = r.WakeAt
	j.advance(reached.epoch)
	e.mu.Unlock()
	r.reportMemory()
	if unreadable == nil {
		return nil
	}
	if _, bad := errors.AsType[*source.BadRecordError](unreadable); bad {
		unreadable = r.withWayOn(sqlerr.From(unreadable))
	}
	return cmp.Or(r.saveAll(), unreadable)
}

// fill feeds all that the stored inputs held when the job began.
func (r *run) fill(s *snapshot, now int64) error {
	r.filling = true
	defer func() { r.filling = false }()
	for _, in := range r.stored {
		t, err := s.table(r.ctx, in.id)
		if err != nil {
			return err
		}
		scan, types := t.Scan(s.epoch, in.Scan.Columns, 0, nil), changelog.TypesOf(r.job.Plan.Nodes[in.Node].Columns)
		if err := r.Scan(r.ctx, in.Input, types, scan, now, t.Layout().Relation.AppendOnly, nil); err != nil {
			return err
		}
		status, err := t.Status(s.epoch, math.MaxInt)
		if err != nil {
			return err
		}
		if skipsErrors(r.job.engine.Catalog(), in.id) {
			status.Errors = nil
		}
		r.follow(in, &status)
		if err := r.Round(r.ctx, now); err != nil {
			return err
		}
	}
	if len(r.stored) == 0 {
		return r.Round(r.ctx, now)
	}
	return nil
}

// follow takes on the watermark and the errors of a view.
func (r *run) follow(in *storedInput, status *table.Status) {
	in.Reach(status.Watermark, status.Ended)
	for _, e := range status.Errors {
		r.faults.Fail(e.Err, e.Count, nil, 0)
	}
}

// replay feeds the logged changes after one epoch and up to a moment, in their order and with
// their times. It returns how far it got, which may be less once the deadline has passed.
func (r *run) replay(from uint64, to moment, deadline time.Time) (moment, error) {
	for _, in := range r.stored {
		in.read, in.entries = from, nil
	}
	// The changes of one millisecond share a round, unless their order matters to the plan.
	apart := r.Flow.Sequential() || slices.ContainsFunc(r.job.Plan.Nodes, (*plan.Node).LooksUpStored)
	var last moment
	pending, mayEnd := false, false
	for {
		in, err := r.nextEntry(to.epoch)
		if err != nil {
			return to, err
		}
		if pending && (in == nil || apart || in.entries[0].Time/plan.Millisecond != last.time/plan.Millisecond || r.Full()) {
			if pending, err = false, r.Round(r.ctx, last.time/plan.Millisecond*plan.Millisecond); err != nil {
				return to, err
			}
		}
		if in == nil {
			return to, nil
		}
		change := in.entries[0]
		if !pending && mayEnd && change.Epoch > last.epoch && time.Now().After(deadline) && r.faults.First() == nil {
			return last, nil
		}
		in.entries, last, pending = in.entries[1:], moment{change.Epoch, change.Time}, true
		if err := r.feedEntry(in, change); err != nil {
			return to, err
		}
		mayEnd = r.isCut(in, change.Epoch) && (change.Status == nil || !change.Status.Continued)
	}
}

// isCut reports whether a step may end at the epoch of one of an input's entries: all other
// inputs must be exact there, and no job downstream may be beyond it.
func (r *run) isCut(in *storedInput, epoch uint64) bool {
	return (len(r.views) == 0 || epoch > r.loadedAt) &&
		!slices.ContainsFunc(r.job.inputs, func(other *relation) bool { return !other.stored && other != in.relation })
}

// nextEntry returns the input whose next entry is the earliest, or nil if none has one up to an epoch.
func (r *run) nextEntry(upTo uint64) (earliest *storedInput, err error) {
	for _, in := range r.stored {
		if len(in.entries) == 0 && in.read < upTo {
			if in.entries, err = r.job.engine.entries(in.relation, in.read, upTo); err != nil {
				return nil, err
			}
			if in.read = upTo; len(in.entries) > 0 {
				in.read = in.entries[len(in.entries)-1].Epoch
			}
		}
		if len(in.entries) > 0 && (earliest == nil || in.entries[0].Epoch < earliest.entries[0].Epoch) {
			earliest = in
		}
	}
	return earliest, nil
}

func (r *run) feedEntry(in *storedInput, change *epochlog.Entry) error {
	now, layout := change.Time/plan.Millisecond*plan.Millisecond, in.rows.Layout()
	before, node := in.Watermark, r.job.Plan.Nodes[in.Node]
	var status table.Status
	if change.Status != nil {
		status = *change.Status
	}
	if !status.Continued {
		defer func() { in.former = nil }()
	}
	if (status.Continued || status.Restated > 0) && node.AppendOnly && in.former == nil {
		in.former = formerRows{}
	}
	for i, whole := range change.Batches {
		if i > 0 && i == status.Restated {
			in.former = nil
		}
		if r.Full() {
			// No watermark may fire on an update of which only the retraction has come.
			reached := in.Watermark
			if !layout.Relation.AppendOnly {
				in.Watermark = before
			}
			if err := r.Round(r.ctx, now); err != nil {
				return err
			}
			in.Watermark = max(in.Watermark, reached)
		}
		b := layout.Select(whole, in.Scan.Columns)
		if in.former != nil {
			b = in.former.sift(b, changelog.TypesOf(node.Columns))
		}
		in.Arrive(b, now, true)
		r.Add(in.Input, b)
	}
	if change.Status == nil {
		return nil
	}
	// A view's next rows are judged by this watermark, so it takes effect before they come.
	if r.follow(in, change.Status); in.Watermark == before {
		return nil
	}
	return r.Round(r.ctx, now)
}

// readOutside feeds what the outside tables have until the deadline, and fires the timers that are due.
func (r *run) readOutside(now int64, deadline time.Time) (unreadable, err error) {
	r.Sources.StoredUntil = now
	defer func() { r.Sources.StoredUntil = 0 }()
	for {
		if r.Sources.HasOutside() {
			now = time.Now().UnixMicro()
		}
		var ready bool
		if ready, unreadable = r.Sources.Ready(r.ctx); ready {
			r.Morsels, unreadable = r.Sources.Take(r.ctx, r.Morsels, now, r.skipper)
		}
		if ready || now >= r.WakeAt {
			if err := r.Round(r.ctx, now); err != nil {
				return nil, err
			}
		}
		if !ready || unreadable != nil || r.job.hurry.Load() || time.Now().After(deadline) {
			return unreadable, r.ctx.Err()
		}
	}
}

// skipper returns what takes the bad records of an input, or nil if they stop the job.
func (r *run) skipper(in *source.Input) func(connectors.BadRecord) {
	if !in.SkipsBadRecords() && !r.job.options.Load().skip {
		return nil
	}
	return func(record connectors.BadRecord) { r.passOver(record.Place, record.Raw, record.Err) }
}

// passOver keeps a bad row for the next checkpoint.
func (r *run) passOver(place string, raw []byte, cause *sqlerr.Error) {
	if r.counts.Bad++; r.job.subscription == nil {
		r.badRows = append(r.badRows, BadRow{
			Job: r.job.id, Sequence: uint64(r.counts.Bad), At: time.Now(), Place: place, Raw: raw, Code: string(cause.Code), Message: cause.Message,
		})
	}
}

// endStep flushes the flow, and decides what becomes of the rows that cannot be computed.
func (r *run) endStep(at moment, options *jobOptions) error {
	if err := r.Flow.Flush(r.ctx); err != nil {
		return err
	}
	r.WakeAt = min(r.WakeAt, r.Flow.WakeAt())
	var kept []table.ErrorCount
	isView := slices.ContainsFunc(r.views, func(v *viewOutput) bool { return v.id == r.job.id })
	for _, f := range r.faults.Take() {
		switch {
		case isView && (!options.skip || f.Count < 0):
			kept = append(kept, f.ErrorCount)
		case f.Count < 0:
		case !options.skip:
			return r.withWayOn(f.Err)
		default:
			for range f.Count {
				r.passOver("", []byte(f.Row), f.Err)
			}
		}
	}
	for _, v := range r.views {
		frontier := r.Flow.OutputFrontier(v.index)
		change := table.Status{Watermark: frontier.Watermark, Ended: frontier.Ended}
		if v.id == r.job.id {
			change.Errors = kept
		}
		r.WakeAt = min(r.WakeAt, v.endStep(change, at.time))
	}
	return nil
}

// withWayOn adds to the error of a row how to get past it.
func (r *run) withWayOn(err *sqlerr.Error) error {
	if r.job.subscription != nil {
		return err
	}
	r.job.engine.mu.Lock()
	defer r.job.engine.mu.Unlock()
	return err.WithHint("%s", strings.TrimSpace(err.Hint+" ALTER JOB "+r.job.name+
		" SET (on_error = 'skip') passes over such rows, and keeps them in streamsql.bad_rows."))
}
