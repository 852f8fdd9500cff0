package dataflow

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// maxTaskBytes bounds what a task holds in its outboxes. Past it the task waits for
// its turn and runs the keyed nodes itself, so a large fan-out needs no large memory.
const maxTaskBytes = 32 << 20

// task is one worker's run over a morsel or a shard.
type task struct {
	// boxes has, by node and shard, the rows that the task has emitted.
	boxes [][]outbox
	size  int
	// done is closed when a task of a parallel phase has ended, with err.
	done chan struct{}
	err  error
}

// outbox is batches in order, with their inputs. Those past count are kept for their buffers.
type outbox struct {
	pieces []piece
	count  int
}

type piece struct {
	input int
	batch *changelog.Batch
}

func (o *outbox) next(e edge) *changelog.Batch {
	spare := o.pieces[o.count:]
	i := slices.IndexFunc(spare, func(p piece) bool { return p.input == e.input })
	if i < 0 {
		i = len(spare)
		o.pieces = append(o.pieces, piece{e.input, changelog.NewBatch(changelog.TypesOf(e.to.inputs[e.input].plan.Columns))})
		spare = o.pieces[o.count:]
	}
	spare[0], spare[i] = spare[i], spare[0]
	o.count++
	return spare[0].batch
}

// splitter divides batches among shards.
type splitter struct {
	keys *state.Keys
	rows [][]int32
	part *changelog.Batch
}

func (w *worker) split(e edge, b *changelog.Batch) *splitter {
	s := w.splitters[e]
	if s == nil {
		columns := e.to.inputs[e.input].plan.Columns
		s = &splitter{
			keys: state.NewKeys(columns, e.to.shape.Partition[e.input]), rows: make([][]int32, len(e.to.shards)),
			part: changelog.NewBatch(changelog.TypesOf(columns)),
		}
		if w.splitters == nil {
			w.splitters = map[edge]*splitter{}
		}
		w.splitters[e] = s
	}
	rows := s.rows
	if len(rows) == 1 {
		rows[0] = changelog.Sequence(rows[0], b.Len())
		return s
	}
	s.keys.Hash(b)
	for shard := range rows {
		rows[shard] = rows[shard][:0]
	}
	for i, h := range s.keys.Hashes {
		shard := h.Shard(len(rows))
		rows[shard] = append(rows[shard], int32(i))
	}
	return s
}

// exchange gives a batch to the shards of a keyed node.
func (w *worker) exchange(e edge, b *changelog.Batch) error {
	if w.task != nil && w.task.size > maxTaskBytes {
		if err := w.takeTurn(); err != nil {
			return err
		}
	}
	if w.task == nil && len(e.to.shards) == 1 {
		return w.deliver(e, 0, b)
	}
	s := w.split(e, b)
	for shard, rows := range s.rows {
		switch {
		case len(rows) == 0:
		case w.task != nil:
			if w.task.boxes[e.to.id] == nil {
				w.task.boxes[e.to.id] = make([]outbox, len(s.rows))
			}
			kept := w.task.boxes[e.to.id][shard].next(e)
			kept.Keep(b, rows)
			w.task.size += kept.Size()
		default:
			s.part.Gather(b, rows)
			if err := w.deliver(e, shard, s.part); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeTurn waits until the tasks before the worker's are done. No later one can then run a
// node that this one feeds, so from here on the worker does that itself.
func (w *worker) takeTurn() error {
	defer w.charge(w.charge(nil))
	for _, t := range w.earlier {
		if t.done != nil {
			<-t.done
		}
		if t.err != nil {
			return t.err
		}
	}
	w.earlier, w.task = append(slices.Clip(w.earlier), w.task), nil
	return nil
}

// deliver runs a shard on a batch, after those that wait for it.
func (w *worker) deliver(e edge, shard int, b *changelog.Batch) error {
	if err := w.drain(e.to, shard, w.earlier); err != nil {
		return err
	}
	return e.to.shards[shard].push(e.input, b)
}

// drain takes over a shard, and runs it on what some tasks have left for it.
func (w *worker) drain(n *node, shard int, tasks []*task) error {
	in := n.shards[shard]
	in.worker = w
	for _, t := range tasks {
		if t.boxes[n.id] == nil {
			continue
		}
		box := &t.boxes[n.id][shard]
		pieces := box.pieces[:box.count]
		box.count = 0
		for _, p := range pieces {
			if err := in.push(p.input, p.batch); err != nil {
				return err
			}
		}
	}
	return nil
}
