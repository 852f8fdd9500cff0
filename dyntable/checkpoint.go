package dyntable

import (
	"cmp"
	"context"
	"slices"
	"time"

	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/epochlog"
	"streamsql/dyntable/fit"
	"streamsql/dyntable/source"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// checkpoint describes what is stored of a job or, with only Sequence, Cursor and State, of a stored table.
type checkpoint struct {
	Sequence, Cursor uint64
	State            storage.SpaceRecord
	Views            map[catalog.ID]storage.SpaceRecord `json:",omitempty"`

	// Now is the time of the last round, and WakeAt that of the next.
	Now, WakeAt int64
	Frontiers   []dataflow.Frontier    `json:",omitempty"`
	Inputs      map[int]*source.Record `json:",omitempty"`
	// Receipts has those of each output's writers.
	Receipts map[int][][]byte `json:",omitempty"`
	// ReceiptSizes and Pieces describe them, if they are stored apart.
	ReceiptSizes map[int][]int `json:",omitempty"`
	Pieces       int           `json:",omitempty"`
	Counts       counts
	CaughtUp     bool `json:",omitempty"`
	Finished     bool `json:",omitempty"`
	// Conversions are what the job's view has yet to go through.
	Conversions []*fit.Conversion `json:",omitempty"`
}

type counts struct{ In, Out, Late, Bad int64 }

// saver is a run's checkpoints.
type saver struct {
	// inFlight is the one being stored in the background, if any.
	inFlight *saving
	lastAt   time.Time
	// waiting says that a sink holds output back for the next.
	waiting bool
}

// saving is a checkpoint on its way to the disk.
type saving struct {
	checkpoint
	write *storage.Write
	// syncs make the sinks' output durable before it, and trims drop what it supersedes.
	syncs, trims []func() error
	// stale is the number of pieces of the one before.
	stale int
	// sources are told their positions once it is durable.
	sources []*source.Input
	waiting bool
	began   time.Time
	done    chan struct{}
	err     error
}

// awaitSave waits for the checkpoint in flight.
func (r *run) awaitSave() error {
	s := r.inFlight
	if s == nil {
		return nil
	}
	<-s.done
	r.inFlight = nil
	return s.err
}

// saveIfDue begins a checkpoint if it is time for one, and returns how long it is until the next.
func (r *run) saveIfDue() (time.Duration, error) {
	j, e := r.job, r.job.engine
	e.mu.Lock()
	dirty, asked, troubled, filled := j.dirty != 0, j.dirty != 0 && j.dirty <= j.saveBy, j.trouble != nil, j.cursor != 0
	e.mu.Unlock()
	full := slices.ContainsFunc(r.sinks, (*sinkOutput).full)
	if s := r.inFlight; s != nil {
		select {
		case <-s.done:
		default:
			if !troubled && !full {
				return time.Hour, nil
			}
			// While a sink cannot commit, more output would only pile up.
		}
		if err := r.awaitSave(); err != nil {
			return 0, err
		}
	}
	first := filled && !r.saved.CaughtUp && r.caughtUp() && j.subscription == nil && !r.converting()
	if !dirty && !r.waiting && !first {
		return time.Hour, nil
	}
	eager := dirty && (full || j.options.Load().eager || slices.ContainsFunc(r.sinks, func(s *sinkOutput) bool { return s.eager }))
	if r.lastAt.IsZero() {
		r.lastAt = time.Now()
	}
	if due := e.config.CheckpointInterval - time.Since(r.lastAt); due > 0 && !asked && !eager && !first {
		return due, nil
	}
	return time.Hour, r.save(false, false)
}

// caughtUp reports whether the job has read all that there was when it began.
func (r *run) caughtUp() bool { return r.saved.CaughtUp || !r.backlog && r.Sources.BoundedDone() }

// saveAll returns when all steps so far are in a checkpoint, and the sinks have committed it.
func (r *run) saveAll() error {
	if err := r.awaitSave(); err != nil {
		return err
	}
	r.job.engine.mu.Lock()
	dirty := r.job.dirty != 0
	r.job.engine.mu.Unlock()
	if !dirty {
		return nil
	}
	return r.saveNow(false, false)
}

func (r *run) saveNow(final, finished bool) error {
	if err := r.awaitSave(); err != nil {
		return err
	}
	if err := r.save(final, finished); err != nil {
		return err
	}
	return r.awaitSave()
}

// finish has the sinks complete their output, because the job's inputs have ended or it is being dropped.
func (r *run) finish() error {
	j, e := r.job, r.job.engine
	ended := r.Flow.Ended()
	if j.subscription == nil {
		err := r.saveNow(true, ended)
		if r.completed = err == nil; err != nil || !ended {
			return err
		}
	}
	r.refreshReport(true)
	e.mu.Lock()
	if j.finished = true; len(j.cuts) > 0 {
		j.cursor, j.cuts = j.cuts[len(j.cuts)-1].epoch, nil
	}
	j.announce()
	e.mu.Unlock()
	if j.subscription != nil {
		return nil
	}
	return cmp.Or(r.space.Drop(), r.forgetReceipts())
}

// forgetReceipts spares a finished job's sinks from being opened at every start.
func (r *run) forgetReceipts() error {
	if len(r.saved.Receipts) == 0 {
		return nil
	}
	r.saved.Receipts = nil
	w := r.job.engine.db.NewWrite()
	defer w.Abort()
	if err := r.saved.rewrite(w, r.job.id); err != nil {
		return err
	}
	return w.Commit()
}

// save freezes a checkpoint, and stores it in the background. If final, the sinks are given
// nothing more; if finished, the operators' state is not needed again.
func (r *run) save(final, finished bool) error {
	j, e := r.job, r.job.engine
	r.refreshReport(true)
	s := &saving{write: e.db.NewWrite(), began: time.Now(), done: make(chan struct{}), checkpoint: checkpoint{
		Sequence: r.saved.Sequence + 1, Views: map[catalog.ID]storage.SpaceRecord{},
		Now: r.Flow.Now(), WakeAt: r.WakeAt, Frontiers: r.Flow.Frontiers(), Inputs: map[int]*source.Record{}, Receipts: map[int][][]byte{},
		Counts: r.report.counts, CaughtUp: r.caughtUp(), Finished: finished,
	}}
	logs := make([][]*epochlog.Entry, len(r.views))
	e.mu.Lock()
	s.Cursor, j.saving, j.dirty = j.cursor, j.dirty, 0
	for i, v := range r.views {
		logs[i] = slices.Clone(v.log.After(max(v.needs().Durable, v.log.Written)))
	}
	for _, in := range j.inputs {
		if in.owner != nil {
			in.owner.askToSave(s.Cursor)
		}
	}
	e.mu.Unlock()
	sinks, badRows := slices.Clone(r.sinks), r.badRows
	if r.filling {
		sinks, s.CaughtUp = nil, false
	}
	if err := r.freeze(s, sinks, final); err != nil {
		s.write.Abort()
		return err
	}
	s.measureReceipts()
	s.stale = r.saved.Pieces
	r.saved, r.badRows, r.saver = s.checkpoint, nil, saver{inFlight: s, lastAt: s.began, waiting: s.waiting}
	go func() {
		s.err = guard.Run(func() error { return r.store(s, logs, badRows, sinks) })
		close(s.done)
		j.rouse()
	}()
	return nil
}

func (r *run) freeze(s *saving, sinks []*sinkOutput, final bool) error {
	for _, in := range r.Sources.Inputs {
		record := in.Snapshot()
		s.Inputs[in.Node], s.sources = &record, append(s.sources, in)
	}
	for _, sink := range sinks {
		if err := sink.prepare(s, final); err != nil {
			return err
		}
	}
	freeze := func(space *storage.Space) (storage.SpaceRecord, error) {
		record, trim, err := space.Freeze(s.write, s.Sequence)
		s.trims = append(s.trims, trim)
		return record, err
	}
	for _, v := range r.views {
		if err := v.rows.Locked(func() (err error) {
			s.Views[v.id], err = freeze(v.rowSpace)
			return err
		}); err != nil {
			return err
		}
	}
	if s.Finished {
		return nil
	}
	var err error
	s.State, err = freeze(r.space)
	return err
}

// store writes a frozen checkpoint, with the logs of its views and its bad rows, and then has the sinks commit.
func (r *run) store(s *saving, logs [][]*epochlog.Entry, badRows []BadRow, sinks []*sinkOutput) error {
	j, e := r.job, r.job.engine
	defer s.write.Abort()
	var syncing guard.Group
	for _, sync := range s.syncs {
		syncing.Go(sync)
	}
	err := r.stage(s, logs, badRows)
	if err = cmp.Or(syncing.Wait(), err); err != nil {
		return err
	}
	size := s.write.Size()
	if err := j.awaitFeeders(r.ctx, s.Cursor); err != nil {
		return err
	}
	if err := s.write.Commit(); err != nil {
		return err
	}
	e.mu.Lock()
	j.saved, j.caughtUp = s.Cursor, s.CaughtUp
	for _, v := range j.views {
		v.log.Written = max(v.log.Written, s.Cursor)
	}
	j.changed.broadcast()
	e.mu.Unlock()
	for _, in := range s.sources {
		in.Acknowledge(s.Inputs[in.Node])
	}
	for _, sink := range sinks {
		if err := r.commitSink(sink, s.Receipts[sink.index]); err != nil {
			return err
		}
	}
	r.report.noteCheckpoint(CheckpointStatus{Sequence: s.Sequence, At: s.began, Took: time.Since(s.began), Bytes: size})
	e.mu.Lock()
	j.saving, j.trouble, j.retries = 0, nil, 0
	j.changed.broadcast()
	e.mu.Unlock()
	for _, trim := range s.trims {
		err = cmp.Or(err, trim())
	}
	return err
}

func (r *run) stage(s *saving, logs [][]*epochlog.Entry, badRows []BadRow) error {
	j := r.job
	for i, entries := range logs {
		part := s.write.Part()
		for _, change := range entries {
			if err := change.Write(part, j.views[i].id); err != nil {
				return err
			}
		}
	}
	if err := writeBadRows(s.write.Part(), badRows); err != nil {
		return err
	}
	if err := s.checkpoint.write(s.write, j.id, s.stale); err != nil {
		return err
	}
	return s.write.Stage()
}

// awaitFeeders waits until no crash can undo what the job has read of views, up to an epoch.
func (j *job) awaitFeeders(ctx context.Context, epoch uint64) error {
	e := j.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, in := range j.inputs {
		for owner := in.owner; owner != nil && owner.unsavedBy(epoch); {
			if err := e.wait(ctx, &owner.changed); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// commitSink commits, and tries again for as long as the outside system cannot be reached.
func (r *run) commitSink(sink *sinkOutput, receipts [][]byte) error {
	for failures := 1; ; failures++ {
		err := sink.Commit(r.ctx, receipts)
		if err == nil || !passing(err) {
			return err
		}
		r.job.engine.mu.Lock()
		r.job.trouble = err
		r.job.changed.broadcast()
		r.job.engine.mu.Unlock()
		select {
		case <-time.After(backoff(failures)):
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}
