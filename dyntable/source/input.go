// Package source feeds a flow. It keeps the watermark of each partition of each input,
// marks rows with it, and for outside tables reads and decodes ahead on the workers,
// taking from whichever partition is furthest behind.
//
// One goroutine at a time calls a [Set] and its inputs.
package source

import (
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// Timing is how a table's watermark behaves. Durations are in microseconds.
type Timing struct {
	IdleTimeout int64
	// MaxLead is how far ahead of the clock a row may be and still move the watermark.
	MaxLead int64
	// AdvanceAfter is how long the table must be quiet before its watermark follows the clock.
	AdvanceAfter int64
	// Ingested says that the event time is the clock's, so that no row to come can be behind that.
	Ingested bool
}

// Input is one Scan node.
type Input struct {
	Node int
	Scan *plan.Scan
	Record

	timing Timing
	zone   *time.Location
	// times computes each row's event time and watermark. It is nil if there are none.
	times expr.Evaluator
	marks bool
	// live are the partitions that are not done, in the order in which to read them.
	live    []*Partition
	outside *outside
}

// Record is what a checkpoint keeps of an input.
type Record struct {
	Watermark  int64
	Partitions []*Partition `json:",omitempty"`
	// Delay is how far the watermark trailed the last row's time, and LastRow is when that row came.
	Delay   int64 `json:",omitempty"`
	LastRow int64 `json:",omitempty"`
	Ended   bool  `json:",omitempty"`
}

// Partition is a part of an input with an order and a watermark of its own.
type Partition struct {
	Name      string
	Position  []byte `json:",omitempty"`
	Watermark int64
	Done      bool `json:",omitempty"`
	// Waiting is since when other partitions have moved while this one had nothing, or 0.
	Waiting    int64 `json:",omitempty"`
	Idle       bool  `json:",omitempty"`
	FutureRows int64 `json:",omitempty"`

	// moved says that it had rows in this round.
	moved bool
	reading
}

// NewInput makes the input of a node, from its record if there is one. Marks says
// whether its rows need them.
func NewInput(node int, scan *plan.Scan, timing Timing, env *expr.Env, marks bool, record *Record) (*Input, error) {
	in := &Input{Node: node, Scan: scan, Record: Record{Watermark: changelog.NoWatermark}, timing: timing, zone: env.Zone, marks: marks}
	if record != nil {
		in.Record = *record
	}
	for _, p := range in.Partitions {
		if !p.Done {
			in.live = append(in.live, p)
		}
	}
	if scan.Watermark == nil {
		return in, nil
	}
	var err error
	in.times, err = expr.Compile([]*expr.Expr{scan.EventTime, scan.Watermark}, env)
	return in, err
}

// Snapshot returns a copy of the input's record.
func (in *Input) Snapshot() Record {
	record := in.Record
	record.Partitions = make([]*Partition, len(in.Partitions))
	for i, p := range in.Partitions {
		saved := *p
		saved.reading = reading{}
		record.Partitions[i] = &saved
	}
	return record
}

// Timed reports whether the input has a watermark of its own making.
func (in *Input) Timed() bool { return in.times != nil }

func (in *Input) addPartition(name string) *Partition {
	p := &Partition{Name: name, Watermark: changelog.NoWatermark}
	in.Partitions, in.live = append(in.Partitions, p), append(in.live, p)
	return p
}

// only returns the one partition of a stored table or view.
func (in *Input) only() *Partition {
	if len(in.Partitions) == 0 {
		in.addPartition("")
	}
	return in.Partitions[0]
}

// Arrive notes rows of a stored table that came at a time, and gives them their marks.
// With inOrder false their order means nothing, so none is late on account of another.
func (in *Input) Arrive(b *changelog.Batch, now int64, inOrder bool) {
	p := in.only()
	if in.times == nil {
		p.moved = true
		return
	}
	// A replay has no rounds between its rows, and must still find them as late as they were.
	if now > in.quietAt() {
		in.followClock(now)
	}
	values, failed := in.times.Eval(b)
	b.Marks = nil
	in.stamp(p, b, values, failed, now, in.marks && inOrder)
	if inOrder {
		in.Watermark = max(in.Watermark, p.Watermark)
	}
}

// Reach moves the watermark of a view, or with NoWatermark that of a stored table whose rows came in no order.
func (in *Input) Reach(watermark int64, ended bool) {
	p := in.only()
	p.moved = p.moved || watermark > p.Watermark
	p.Watermark = max(p.Watermark, watermark)
	in.Watermark, in.Ended = max(in.Watermark, p.Watermark), ended
	in.startClock()
}

// startClock lets ingestion time pass before the first row. What a table has stored must have been fed.
func (in *Input) startClock() {
	if in.timing.Ingested {
		in.LastRow = max(in.LastRow, 1)
	}
}

// stamp moves a partition's watermark by the rows of b, whose event times and watermarks are values.
func (in *Input) stamp(p *Partition, b *changelog.Batch, values []*changelog.Vector, failed []expr.RowError, now int64, mark bool) {
	times, watermarks := values[0], values[1]
	horizon := state.Never
	if in.timing.MaxLead != state.Never {
		horizon = now + in.timing.MaxLead
	}
	floor, limit := in.Watermark, in.leastBut(p)
	if mark {
		b.Marks = slices.Grow(b.Marks[:0], b.Len())[:b.Len()]
	}
	current, irregular := p.Watermark, len(watermarks.Nulls) > 0 || len(failed) > 0
	for i, watermark := range watermarks.Words {
		if mark {
			b.Marks[i] = max(floor, min(current, limit))
		}
		if irregular {
			if len(failed) > 0 && int(failed[0].Row) == i {
				failed = failed[1:]
				continue
			}
			if watermarks.IsNull(i) {
				continue
			}
		}
		if times.Words[i] > horizon {
			p.FutureRows += max(b.Weights[i], 0)
		} else if watermark > current {
			current, in.Delay = watermark, times.Words[i]-watermark
		}
	}
	p.Watermark, p.moved, p.Idle, in.LastRow = min(current, changelog.EndWatermark-1), true, false, now
}

// leastBut returns the least watermark of the partitions that hold the table's back, other than one.
func (in *Input) leastBut(except *Partition) int64 {
	least := changelog.EndWatermark
	for _, p := range in.live {
		if p != except && !p.Idle {
			if least = min(least, p.Watermark); in.outside != nil && in.outside.aligned {
				break // They are in order of their watermarks.
			}
		}
	}
	return least
}

// settle works out idleness and the table's watermark at the end of a round, and returns
// when that should next be done even if nothing arrives.
func (in *Input) settle(now int64, othersMoved bool) (wakeAt int64) {
	wakeAt = state.Never
	quiet := true
	for _, p := range in.live {
		// A partition that is due to be looked at again may have rows, as after a pause.
		empty := in.outside == nil || p.dry
		switch quiet = quiet && empty; {
		case p.moved || !empty && !p.recheck:
			p.moved, p.Waiting, p.Idle, quiet = false, 0, false, false
		case p.Waiting == 0 && othersMoved:
			p.Waiting = now
		}
		if due := p.Waiting + in.timing.IdleTimeout; p.Waiting != 0 && !p.Idle && in.marks && in.timing.IdleTimeout > 0 {
			if p.Idle = due <= now && empty; !p.Idle {
				wakeAt = min(wakeAt, due)
			}
		}
	}
	if least := in.leastBut(nil); least != changelog.EndWatermark && in.outside != nil {
		in.Watermark = max(in.Watermark, least)
	}
	const tick = 200_000
	due := in.quietAt()
	if due <= now && (quiet || in.timing.Ingested && in.outside != nil) {
		in.followClock(now)
	}
	return min(wakeAt, max(due, now+tick))
}

// quietAt returns when the watermark begins to follow the clock, unless another row comes.
func (in *Input) quietAt() int64 {
	if in.times == nil || in.timing.AdvanceAfter == state.Never || in.LastRow == 0 || in.Ended {
		return state.Never
	}
	return in.LastRow + in.timing.AdvanceAfter
}

func (in *Input) followClock(now int64) {
	in.Watermark = max(in.Watermark, in.onWallClock(now)-max(in.Delay, 1))
	for _, p := range in.live {
		p.Watermark = max(p.Watermark, in.Watermark)
	}
}

// onWallClock returns an instant as a value of the event time's type.
func (in *Input) onWallClock(instant int64) int64 {
	if in.Scan.EventTime.Type.Kind == changelog.TimestampTZ {
		return instant
	}
	_, offset := time.UnixMicro(instant).In(in.zone).Zone()
	return instant + int64(offset)*1e6
}

// Frontier returns how far the input has come.
func (in *Input) Frontier() dataflow.Frontier {
	if in.Ended {
		return dataflow.Frontier{Watermark: changelog.EndWatermark, Ended: true}
	}
	idle := len(in.live) > 0 && !slices.ContainsFunc(in.live, func(p *Partition) bool { return !p.Idle })
	return dataflow.Frontier{Watermark: in.Watermark, Idle: idle}
}
