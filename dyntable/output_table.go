package dyntable

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

// tableSink is a job's way into a stored table. The changes of a checkpoint are its receipt, and
// one transaction commits them together with the checkpoint's number. It is its own writer.
//
//	receipt: sequence (8), batches
type tableSink struct {
	engine *Engine
	target catalog.ID
	mark   storage.Key
	types  []changelog.Type
	// positions are those in the table of the columns that the job gives.
	positions []int
	batches   []byte
}

func newTableSink(j *job, index int) *tableSink {
	output := j.Plan.Outputs[index]
	return &tableSink{
		engine: j.engine, target: output.Target, mark: storage.Of(j.id, storage.Mark).Uint32(uint32(j.slot(index))),
		types: changelog.TypesOf(j.Plan.Nodes[output.Node].Columns), positions: j.Written[output.Target],
	}
}

func (s *tableSink) Writer(int, uint64) (connectors.Writer, error) { return s, nil }
func (s *tableSink) Close() error                                  { return nil }

func (s *tableSink) Write(b *changelog.Batch, ops []changelog.Op) error {
	signed := changelog.Batch{Cols: b.Cols, Weights: slices.Repeat([]int64{1}, b.Len())}
	for i, op := range ops {
		if !op.Adds() {
			signed.Weights[i] = -1
		}
	}
	s.batches = changelog.AppendBatch(s.batches, &signed)
	return nil
}

func (s *tableSink) Prepare(sequence uint64, _ bool) (prepared connectors.Prepared, _ error) {
	if len(s.batches) > 0 {
		prepared.Receipt, s.batches = append(binary.BigEndian.AppendUint64(nil, sequence), s.batches...), nil
	}
	return prepared, nil
}

func (s *tableSink) Recover(ctx context.Context, receipts [][]byte) error {
	return s.Commit(ctx, receipts)
}

func (s *tableSink) Commit(ctx context.Context, receipts [][]byte) error {
	if len(receipts) == 0 {
		return nil
	}
	e := s.engine
	sequence, rest := binary.BigEndian.Uint64(receipts[0]), receipts[0][8:]
	var committed uint64
	if _, err := storage.GetJSON(e.db, s.mark, &committed); err != nil || committed >= sequence {
		return err
	}
	tx := e.Begin()
	defer tx.Rollback()
	for len(rest) > 0 {
		var b *changelog.Batch
		b, rest = changelog.ReadBatch(s.types, rest)
		if err := s.apply(ctx, tx, b); err != nil {
			return err
		}
	}
	tx.marks = []progressMark{{s.mark, strconv.AppendUint(nil, sequence, 10)}}
	err := tx.Commit(ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tableCommits++
	return err
}

// apply makes some changes in order. A row takes the place of any that has its key, and one that
// somebody else has removed stays so.
func (s *tableSink) apply(ctx context.Context, tx *Tx, given *changelog.Batch) error {
	w, err := tx.writesTo(ctx, s.target)
	if err != nil {
		return err
	}
	b := w.layout.Select(&changelog.Batch{Weights: given.Weights}, allColumns(w.layout))
	for c, position := range s.positions {
		b.Cols[position] = given.Cols[c]
	}
	definition := w.layout.Relation
	if !definition.Keyed && !slices.Contains(b.Weights, -1) {
		return tx.Write(ctx, func(st *Statement) error { return st.Change(s.target, b) })
	}
	row, old := changelog.NewBatch(w.layout.Types), changelog.NewBatch(w.layout.Types)
	for i, weight := range b.Weights {
		row.Reset()
		row.AppendFrom(b, i, weight)
		if err := tx.Write(ctx, func(st *Statement) error {
			if !definition.Keyed {
				if weight < 0 && w.current().Copies(w.table, row, 1) == 0 {
					return nil
				}
				return st.Change(s.target, row)
			}
			old.Reset()
			if !table.HasNull(row, definition.Key, 0) {
				if found, err := st.Find(s.target, 0, row, 0, old); err != nil {
					return err
				} else if found {
					old.Weights[0] = -1
				}
			}
			if weight > 0 {
				old.AppendFrom(row, 0, 1)
			}
			return st.Change(s.target, old)
		}); err != nil {
			return err
		}
	}
	return nil
}
