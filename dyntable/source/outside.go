package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// Outside describes an open outside table.
type Outside struct {
	Source connectors.Source
	// Types are those of the columns that the source decodes. Ingested are the places,
	// among the scan's columns, of those that it does not: they get the time of arrival.
	Types    []changelog.Type
	Ingested []int
	// Bounded says that the source ends, and Updating that its partitions must be read one after the other.
	Bounded, Updating bool
	// TimeColumn names the event time, for errors.
	TimeColumn string
	// Woken, unless it is nil, is set when the source has something new.
	Woken *atomic.Bool
	// SkipsBadRecords says that the table's own options ask for that.
	SkipsBadRecords bool
}

// SkipsBadRecords reports whether the input is an outside table that passes over bad records by its own options.
func (in *Input) SkipsBadRecords() bool { return in.outside != nil && in.outside.SkipsBadRecords }

type outside struct {
	Outside
	flow *dataflow.Flow
	// aligned says that partitions are read in order of their watermarks.
	aligned bool
	known   map[string]bool
	// pollAt is when to look again for partitions and records, and looks counts the times.
	pollAt time.Time
	looks  uint64
	// ahead counts the chunks that are asked for and not yet taken.
	ahead   int
	batches []*changelog.Batch
	running sync.WaitGroup
}

// Attach makes the input that of an outside table, which feeds a flow.
func (in *Input) Attach(o Outside, flow *dataflow.Flow) {
	in.outside = &outside{Outside: o, flow: flow, aligned: in.times != nil && !o.Updating && (o.Bounded || in.marks), known: map[string]bool{}}
	for _, p := range in.Partitions {
		in.outside.known[p.Name] = true
		// Time spent stopped is not idleness.
		p.Waiting = 0
	}
	if in.startClock(); in.LastRow != 0 {
		in.LastRow = time.Now().UnixMicro()
	}
}

// discover looks for new partitions, and for new records in the old.
func (in *Input) discover(ctx context.Context, budget int) error {
	o := in.outside
	first := o.pollAt.IsZero()
	woken := o.Woken != nil && o.Woken.Swap(false)
	if in.Ended || !first && !woken && time.Now().Before(o.pollAt) {
		return nil
	}
	o.pollAt, o.looks = time.Now().Add(o.Source.Poll()), o.looks+1
	// A bounded table is the partitions that it had at the start.
	if !o.Bounded || first && len(in.Partitions) == 0 {
		names, err := o.Source.Partitions(ctx)
		if err != nil {
			return err
		}
		for _, name := range names {
			if !o.known[name] {
				o.known[name] = true
				in.addPartition(name)
			}
		}
	}
	for _, p := range in.live {
		if p.dry {
			p.dry, p.recheck = false, true
		}
	}
	if o.aligned {
		slices.SortStableFunc(in.live, func(a, b *Partition) int { return cmp.Compare(a.Watermark, b.Watermark) })
	}
	return in.wakeIdle(ctx, budget)
}

// wakeIdle ends the idleness of all partitions that have records, before any of them moves the watermark past the others'.
func (in *Input) wakeIdle(ctx context.Context, budget int) error {
	for _, p := range in.live {
		if !p.Idle {
			continue
		}
		if c, err := in.peek(ctx, p, budget); err != nil {
			return err
		} else if c != nil {
			p.Idle, p.Waiting = false, 0
		}
	}
	return nil
}

// next returns the partition to read, or nil if none has anything.
func (in *Input) next() *Partition {
	for _, p := range in.live {
		if !p.dry {
			return p
		}
	}
	return nil
}

// finish ends a partition that has been read to its end.
func (in *Input) finish(p *Partition) error {
	p.Done, p.Position = true, nil
	in.live = slices.DeleteFunc(in.live, func(other *Partition) bool { return other == p })
	return in.stop(p)
}

// take consumes a partition's next chunk, and returns its rows with their marks. Bad records
// go to skip; if that is nil, the first is returned as an error, and nothing is consumed.
func (in *Input) take(p *Partition, c *chunk, now int64, skip func(connectors.BadRecord)) (*changelog.Batch, error) {
	if connectors.Ended(c.err) {
		return nil, in.finish(p)
	}
	if c.err != nil {
		return nil, c.err
	}
	b, bad := in.withIngestionTime(c.batch, now), c.bad
	if i := slices.IndexFunc(bad, func(r connectors.BadRecord) bool { return strings.HasPrefix(string(r.Err.Code), "08") }); i >= 0 {
		return nil, bad[i].Err
	}
	var values []*changelog.Vector
	if in.times != nil {
		var failed []expr.RowError
		if values, failed = in.times.Eval(b); len(failed) > 0 || len(values[0].Nulls) > 0 {
			b, bad = in.withoutTimeless(c, b, values[0], failed, skip == nil)
			values, _ = in.times.Eval(b)
		}
	}
	for _, record := range bad {
		if skip == nil {
			return nil, &BadRecordError{record}
		}
		skip(record)
	}
	in.pop(p)
	p.Position, p.moved = c.raw.Position(), true
	if in.times != nil {
		in.stamp(p, b, values, nil, now, in.marks)
	}
	in.requeue(p)
	in.Watermark = max(in.Watermark, min(p.Watermark, in.leastBut(p)))
	return b, nil
}

// BadRecordError stops reading at a record that cannot be read.
type BadRecordError struct{ Record connectors.BadRecord }

func (e *BadRecordError) Error() string { return e.Record.Err.Error() }

// Unwrap returns the error for a client.
func (e *BadRecordError) Unwrap() error { return e.Record.Err }

// requeue moves a partition that was just read to its new place in the order of reading.
func (in *Input) requeue(p *Partition) {
	o := in.outside
	if !o.aligned && (o.Bounded || o.Updating) {
		return
	}
	after := in.live[slices.Index(in.live, p):]
	to := len(after) - 1
	if o.aligned {
		to, _ = slices.BinarySearchFunc(after[1:], p.Watermark, func(other *Partition, w int64) int { return cmp.Compare(other.Watermark, w) })
	}
	copy(after, after[1:to+1])
	after[to] = p
}

func (in *Input) withIngestionTime(b *changelog.Batch, now int64) *changelog.Batch {
	if len(in.outside.Ingested) == 0 {
		return b
	}
	times := changelog.NewVector(changelog.TimestampTZ.Type())
	times.Words = slices.Repeat([]int64{now}, b.Len())
	whole := &changelog.Batch{Cols: slices.Clone(b.Cols), Weights: b.Weights}
	for _, place := range in.outside.Ingested {
		whole.Cols = slices.Insert(whole.Cols, place, times)
	}
	return whole
}

// withoutTimeless returns the rows that have an event time, and the chunk's bad records
// with the others added; only one of those, if that is enough.
func (in *Input) withoutTimeless(c *chunk, b *changelog.Batch, times *changelog.Vector, failed []expr.RowError, one bool) (*changelog.Batch, []connectors.BadRecord) {
	bad, rows := slices.Clone(c.bad), []int32(nil)
	for i := range b.Len() {
		var cause *sqlerr.Error
		if len(failed) > 0 && int(failed[0].Row) == i {
			cause, failed = failed[0].Err, failed[1:]
		} else if times.IsNull(i) && b.Weights[i] > 0 { // A delete may carry only its key.
			cause = sqlerr.New(sqlerr.NullValueNotAllowed, "the event time is NULL")
		}
		if cause == nil {
			rows = append(rows, int32(i))
		} else if !one || len(bad) == 0 {
			record := c.raw.Locate(i)
			record.Err = sqlerr.New(cause.Code, "%s, column %q: %s", record.Place, in.outside.TimeColumn, cause.Message)
			bad = append(bad, record)
		}
	}
	kept := changelog.NewBatch(b.Types())
	kept.Gather(b, rows)
	return kept, bad
}

// Close stops reading. The context that reads were given must have ended, or they must end by themselves.
func (in *Input) Close() error {
	if in.outside == nil {
		return nil
	}
	var err error
	for _, p := range in.live {
		err = errors.Join(err, in.stop(p))
	}
	in.outside.running.Wait()
	return errors.Join(err, in.outside.Source.Close())
}
