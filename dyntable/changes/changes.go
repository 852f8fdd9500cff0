// Package changes spells weighted rows as an append, retract or upsert changelog, for a sink or a subscriber.
package changes

import (
	"sync/atomic"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// Writer takes a changelog, as a connector's writer does. Nil ops mean that all rows are inserts.
type Writer interface {
	Write(b *changelog.Batch, ops []changelog.Op) error
}

// Config describes the changelog of a node.
type Config struct {
	Node *plan.Node
	Mode changelog.Mode
	// Raw passes changes on as they come. Otherwise those of an updating result are netted over each step, and paired by key.
	Raw bool
	// Written counts the rows that writers are given.
	Written *atomic.Int64
	// Spoilt reports whether the step's result is wrong, so that what has been held back must not be written.
	Spoilt func() bool
}

// New returns an operator that writes the node's rows to a writer.
func (c Config) New(to Writer) operator.Operator {
	types := changelog.TypesOf(c.Node.Columns)
	s := speller{written: c.Written, to: to, out: changelog.NewBatch(types)}
	if c.Raw || c.Node.AppendOnly {
		return &s
	}
	return &pairing{
		speller: s, config: c, net: operator.NewNet(types),
		keys: state.NewKeys(c.Node.Columns, c.Node.Key), places: state.NewScratchMap(),
	}
}

// speller writes each change as inserts or deletes, one for each copy of its row.
type speller struct {
	written *atomic.Int64
	to      Writer
	out     *changelog.Batch
	ops     []changelog.Op
}

func (s *speller) Push(_ int, b *changelog.Batch) error {
	inserts, single := true, true
	for _, weight := range b.Weights {
		inserts, single = inserts && weight == 1, single && (weight == 1 || weight == -1)
	}
	if inserts {
		return s.write(b, nil)
	}
	for i, weight := range b.Weights {
		op := changelog.Insert
		if weight < 0 {
			op, weight = changelog.Delete, -weight
		}
		if single {
			s.ops = append(s.ops, op)
		} else if err := s.add(b, i, op, weight); err != nil {
			return err
		}
	}
	if !single {
		return s.flush()
	}
	defer func() { s.ops = s.ops[:0] }()
	return s.write(b, s.ops)
}

func (s *speller) add(b *changelog.Batch, i int, op changelog.Op, copies int64) error {
	for range copies {
		s.out.AppendFrom(b, i, 1)
		if s.ops = append(s.ops, op); op != changelog.UpdateBefore && s.out.Full() {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *speller) flush() error {
	if s.out.Len() == 0 {
		return nil
	}
	err := s.write(s.out, s.ops)
	s.out.Reset()
	s.ops = s.ops[:0]
	return err
}

func (s *speller) write(b *changelog.Batch, ops []changelog.Op) error {
	s.written.Add(int64(b.Len()))
	return s.to.Write(b, ops)
}
