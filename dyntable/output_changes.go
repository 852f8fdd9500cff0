package dyntable

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// changeWriter takes a changelog, as [connectors.Writer] does.
type changeWriter interface {
	Write(b *changelog.Batch, ops []changelog.Op) error
}

// changesOutput spells an output's changes for a sink or subscriber. Raw passes them on as they
// come; otherwise those of an updating result are netted over each step, and paired by key.
func (r *run) changesOutput(output plan.Output, ordered, raw bool, writer func(lane int) changeWriter) dataflow.Output {
	node := r.job.Plan.Nodes[output.Node]
	types := changelog.TypesOf(node.Columns)
	return dataflow.Output{Ordered: ordered, New: func(lane int) (operator.Operator, error) {
		s := speller{run: r, to: writer(lane), out: changelog.NewBatch(types)}
		if raw || node.AppendOnly {
			return &s, nil
		}
		return &pairing{
			speller: s, node: node, upsert: output.Mode == changelog.Upsert, net: operator.NewNet(types),
			keys: state.NewKeys(node.Columns, node.Key), partners: state.NewScratchMap(),
		}, nil
	}}
}

// speller writes each change as inserts or deletes, one for each copy of its row.
type speller struct {
	run *run
	to  changeWriter
	out *changelog.Batch
	ops []changelog.Op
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
	s.run.written.Add(int64(b.Len()))
	return s.to.Write(b, ops)
}

// pairing holds a step's changes back, and then writes their sum.
type pairing struct {
	speller
	node     *plan.Node
	upsert   bool
	net      *operator.Net
	keys     *state.Keys
	partners *state.Map
}

func (p *pairing) Push(_ int, b *changelog.Batch) error {
	p.net.Add(b)
	return nil
}

func (p *pairing) Flush() error {
	// A result that lacks a row which cannot be computed is wrong, and the job is about to stop.
	if !p.run.faults.withRows && p.run.faults.first() != nil {
		return nil
	}
	var all []*changelog.Batch
	if err := p.net.Drain(func(b *changelog.Batch) error {
		all = append(all, b.Clone())
		return nil
	}); err != nil {
		return err
	}
	defer p.partners.Reset()
	// Each key that has a row removed and one added notes the place of the removed one.
	type place struct{ batch, row int32 }
	var removed []place
	var paired []bool
	for n, b := range all {
		p.keys.Encode(b)
		for i, weight := range b.Weights {
			if weight < 0 && p.node.Keyed {
				id, _ := p.partners.Add(p.keys.Hashes[i], p.keys.Key(i), 0)
				*p.partners.Tag(id) = int32(len(removed))
			}
			if weight < 0 {
				removed, paired = append(removed, place{int32(n), int32(i)}), append(paired, false)
			}
		}
	}
	partners := make([][]int32, len(all))
	for n, b := range all {
		partners[n] = slices.Repeat([]int32{-1}, b.Len())
		if p.partners.Len() == 0 {
			continue
		}
		p.keys.Encode(b)
		for i, weight := range b.Weights {
			if id := p.partners.Find(p.keys.Hashes[i], p.keys.Key(i)); id != state.None && weight > 0 {
				partners[n][i], paired[*p.partners.Tag(id)] = *p.partners.Tag(id), true
			}
		}
	}

	for k, at := range removed {
		if b := all[at.batch]; !paired[k] {
			if err := p.add(b, int(at.row), changelog.Delete, -b.Weights[at.row]); err != nil {
				return err
			}
		}
	}
	for n, b := range all {
		for i, weight := range b.Weights {
			op := changelog.Insert
			if k := partners[n][i]; k >= 0 {
				if op = changelog.UpdateAfter; !p.upsert {
					_ = p.add(all[removed[k].batch], int(removed[k].row), changelog.UpdateBefore, 1) // That op is never written alone.
				}
			}
			if err := p.add(b, i, op, max(weight, 0)); err != nil {
				return err
			}
		}
	}
	return p.flush()
}
