package dyntable

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

const (
	// reportInterval is how stale the figures of a busy job may be.
	reportInterval = 100 * time.Millisecond
	// checkpointHistory is how many checkpoints a job remembers.
	checkpointHistory = 20
	// statusPatience is how long a look at the jobs waits for them to catch up.
	statusPatience = 2 * time.Second
)

// report is a run's figures, for other goroutines to read. Its slices are replaced, never changed.
type report struct {
	mu          sync.Mutex
	at          time.Time
	counts      counts
	operators   []dataflow.Stats
	outputTime  time.Duration
	watermarks  []WatermarkStatus
	checkpoints []CheckpointStatus
	lateSample  []feed.LateRow
	// lateLogged is the number of late rows when that was last logged, at lateLoggedAt.
	lateLogged   int64
	lateLoggedAt time.Time
}

func (p *report) noteCheckpoint(c CheckpointStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkpoints = append(slices.Clone(p.checkpoints[max(len(p.checkpoints)+1-checkpointHistory, 0):]), c)
}

// refreshReport brings the report up to date, if it is old or with force. The caller holds r.working.
func (r *run) refreshReport(force bool) {
	p := &r.report
	if !force && time.Since(p.at) < reportInterval {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Flow == nil {
		if p.at.IsZero() {
			p.counts = r.counts
		}
		return
	}
	p.at, p.counts, p.outputTime, p.watermarks = time.Now(), r.counts, 0, nil
	p.counts.Late, p.lateSample = r.faults.LateRows, slices.Clone(r.faults.Sample)
	p.counts.Out += r.written.Load()
	nodes := r.job.Plan.Nodes
	stats := r.Flow.Stats(nil)
	p.operators = stats[:len(nodes)]
	for id, s := range stats {
		if id >= len(nodes) {
			p.outputTime += s.Busy
		} else if nodes[id].Scan != nil {
			p.counts.In += s.RowsOut
		}
	}
	for _, v := range r.views {
		if v.id == r.job.id {
			p.counts.Out += stats[len(nodes)+v.index].RowsIn
		}
	}
	r.reportWatermarks()
	if late := p.counts.Late - r.counts.Late; late > p.lateLogged && time.Since(p.lateLoggedAt) > 10*time.Second {
		if job := r.job.engine.Catalog().Jobs[r.job.id]; job != nil {
			r.job.engine.config.Log.Warn("rows came too late", "job", job.Name, "rows", late-p.lateLogged)
		}
		p.lateLogged, p.lateLoggedAt = late, p.at
	}
}

func (r *run) reportWatermarks() {
	p := &r.report
	least := changelog.EndWatermark
	for _, in := range r.Sources.Inputs {
		if !in.Timed() && in.Watermark == changelog.NoWatermark {
			continue
		}
		for _, partition := range in.Partitions {
			status := WatermarkStatus{
				Relation: in.Scan.Relation, Partition: partition.Name, Watermark: partition.Watermark, Idle: partition.Idle, FutureRows: partition.FutureRows,
			}
			if partition.Done || in.Ended {
				status.Watermark = changelog.EndWatermark
			}
			if p.watermarks = append(p.watermarks, status); !status.Idle {
				least = min(least, status.Watermark)
			}
		}
	}
	for i, w := range p.watermarks {
		p.watermarks[i].Holding = !w.Idle && w.Watermark == least && least != changelog.EndWatermark
	}
}

// status returns the job's state and figures.
func (j *job) status() JobStatus {
	e := j.engine
	e.mu.Lock()
	s, r := JobStatus{ID: j.id, State: j.state(), Err: j.failure}, j.run
	if j.Overrun {
		s.Err = j.overrunError()
	} else if s.Err == nil {
		s.Err = j.trouble
	}
	view := j.ownTable()
	for _, in := range j.inputs {
		if unread := in.log.After(j.read()); len(unread) > 0 && j.followsLogs() {
			s.SourceLag = max(s.SourceLag, time.Since(time.UnixMicro(unread[0].Time)))
		}
	}
	e.mu.Unlock()
	s.Backlog, _ = j.backlog() // Without the disk it is what is in memory.
	s.MaxBacklog = j.options.Load().maxBacklog
	if view != nil && s.Err == nil && !j.options.Load().skip {
		if status, _ := view.Status(table.Present, 1); len(status.Errors) > 0 {
			s.Err = status.Errors[0].Err
		}
	}
	// A job that has just published a step needs a moment to let go.
	for range 10 {
		if r.working.TryLock() {
			r.refreshReport(true)
			r.working.Unlock()
			break
		}
		time.Sleep(time.Millisecond)
	}
	p := &r.report
	p.mu.Lock()
	defer p.mu.Unlock()
	s.RowsIn, s.RowsOut, s.LateRows, s.BadRows = p.counts.In, p.counts.Out, p.counts.Late, p.counts.Bad
	s.Busy, s.OutputTime = r.busy.read(), p.outputTime
	s.Operators, s.Watermarks, s.Checkpoints, s.LateSample = p.operators, p.watermarks, p.checkpoints, p.lateSample
	return s
}

func (j *job) state() JobState {
	switch {
	case j.Overrun || j.failure != nil && !passing(j.failure):
		return Failed
	case j.finished:
		return Finished
	case j.halted():
		return Paused
	case j.failure != nil || j.trouble != nil:
		return Retrying
	case j.cursor == 0 || !j.caughtUp && len(j.Outside) > 0 && len(j.views) > 0:
		return Backfilling
	}
	return Running
}

// Jobs returns the status of each job, once those that run have taken in all acknowledged writes.
// It does not wait long for one that is behind.
func (e *Engine) Jobs(ctx context.Context) ([]JobStatus, error) {
	patience, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	e.mu.Lock()
	_, _, _ = e.catchUp(patience, func(j *job) bool { return j.trouble == nil }) // Those that cannot are shown as they are.
	jobs := slices.Collect(maps.Values(e.jobs))
	var statuses []JobStatus
	for _, s := range e.streams {
		for _, m := range s.members {
			statuses = append(statuses, s.status(m))
		}
	}
	e.mu.Unlock()
	for _, j := range jobs {
		statuses = append(statuses, j.status())
	}
	statuses = append(statuses, e.remoteStatuses()...)
	slices.SortFunc(statuses, func(a, b JobStatus) int { return int(a.ID) - int(b.ID) })
	return statuses, ctx.Err()
}

// Finished reports whether a job has read all its inputs, and committed all its output.
func (e *Engine) Finished(job catalog.ID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[job] != nil && e.jobs[job].state() == Finished
}

// Plan returns a job's plan, or nil.
func (e *Engine) Plan(job catalog.ID) *plan.Plan {
	e.mu.Lock()
	defer e.mu.Unlock()
	if j := e.jobs[job]; j != nil {
		return j.Plan
	}
	return nil
}
