package join

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// joinSide is how a join sees one of its inputs.
type joinSide struct {
	// first is the position of the side's first column among those of both.
	first int
	keys  *state.Keys
	// stored are the columns that are needed and are kept in state; borrowed are those that
	// are needed but equal a key column of the other side, each with that column.
	stored   []int
	borrowed [][2]int
	// lonely says that the side's rows are emitted by themselves, when they have no match
	// or, for a semi join, when they have one.
	lonely  bool
	vectors []*changelog.Vector
}

// pairer is the part that all joins share. It takes the pairs of an arriving row and
// a stored one that agree on the keys, tests the condition on a batch of them at a
// time, and emits the matches and the rows that stand alone.
type pairer struct {
	ctx       *operator.Context
	spec      *plan.Join
	sides     [2]joinSide
	condition expr.Evaluator
	// matched, if set, is told of each pair that meets the condition.
	matched func(row int32, other []byte, copies int64) error
	// lag is taken off the marks of emitted rows; without keepMarks they have none.
	keepMarks bool
	lag       int64

	// The rows of input, in probe, are being paired.
	input int
	probe *changelog.Batch
	// hasMatch is for a join that decides on each row as it comes. See beginFlagged.
	hasMatch []bool
	// both has the columns of both sides, for the pairs that rows, others and copies describe.
	both   *changelog.Batch
	rows   []int32
	others [][]byte
	copies []int64
	passed []int32
	paired *changelog.Batch

	// spare has the columns of both sides too, for building a lonely row.
	spare *changelog.Batch
	alone operator.Emitter
	key   []byte
}

// newPairer takes, for a join on time, each side's time column, which a lonely side always stores.
func newPairer(c *operator.Context, spec *plan.Join, times ...int) (*pairer, error) {
	types := append(c.InputTypes(0), c.InputTypes(1)...)
	p := &pairer{
		ctx: c, spec: spec, both: changelog.NewBatch(types), spare: changelog.NewBatch(types),
		paired: changelog.NewBatch(c.Types()), alone: operator.NewEmitter(c),
	}
	needed := slices.Clone(spec.Output)
	if spec.Condition != nil {
		needed = append(needed, expr.Columns(spec.Condition)...)
		var err error
		if p.condition, err = expr.Compile([]*expr.Expr{spec.Condition}, c.Env); err != nil {
			return nil, err
		}
	}
	p.sides[1].first = len(c.Inputs[0].Columns)
	p.sides[0].lonely = spec.Kind != plan.Inner && spec.Kind != plan.Right
	p.sides[1].lonely = spec.Kind == plan.Right || spec.Kind == plan.Full
	for s := range p.sides {
		side := &p.sides[s]
		side.keys = state.NewKeys(c.Inputs[s].Columns, spec.Keys[s])
		if side.lonely && len(times) > 0 {
			needed = append(needed, side.first+times[s])
		}
		for column, declared := range c.Inputs[s].Columns {
			switch key := slices.Index(spec.Keys[s], column); {
			case !slices.Contains(needed, side.first+column):
			case key >= 0 && declared.Type.Canonical() && !side.lonely && !bandReads(spec.Band, s, column):
				side.borrowed = append(side.borrowed, [2]int{column, spec.Keys[1-s][key]})
			default:
				side.stored = append(side.stored, column)
				side.vectors = append(side.vectors, p.both.Cols[side.first+column])
			}
		}
	}
	return p, nil
}

func (p *pairer) emitsPairs() bool { return p.spec.Kind != plan.Semi && p.spec.Kind != plan.Anti }

// begin starts on a batch of one input, and encodes its keys.
func (p *pairer) begin(input int, b *changelog.Batch) *state.Keys {
	p.input, p.probe = input, b
	p.sides[input].keys.Encode(b)
	return p.sides[input].keys
}

// beginFlagged is begin, for a join that learns from flagMatch which of the rows have a match.
func (p *pairer) beginFlagged(input int, b *changelog.Batch) *state.Keys {
	p.hasMatch = append(p.hasMatch[:0], make([]bool, b.Len())...)
	return p.begin(input, b)
}

func (p *pairer) flagMatch(i int32, _ []byte, _ int64) error {
	p.hasMatch[i] = true
	return nil
}

// unmatchable reports whether row i has a NULL key that equals nothing.
func (p *pairer) unmatchable(i int) bool {
	return hasUnmatchableKey(p.spec, p.sides[p.input].keys, i)
}

func hasUnmatchableKey(spec *plan.Join, keys *state.Keys, i int) bool {
	for k, v := range keys.Vectors() {
		if v.IsNull(i) && (len(spec.NullsMatch) == 0 || !spec.NullsMatch[k]) {
			return true
		}
	}
	return false
}

// appendStored appends what is kept in state of row i.
func (p *pairer) appendStored(dst []byte, i int) []byte {
	for _, column := range p.sides[p.input].stored {
		dst = changelog.AppendValue(dst, p.probe.Cols[column], i)
	}
	return dst
}

// pair adds the pair of row i, with a weight, and the stored row of the other side that
// begins other. It returns what follows that row. Other must stay as it is until testPairs.
func (p *pairer) pair(i int, weight int64, other []byte, copies int64) (rest []byte, err error) {
	rest = changelog.ReadRow(p.sides[1-p.input].vectors, other)
	p.rows = append(p.rows, int32(i))
	if p.matched != nil {
		p.others, p.copies = append(p.others, other[:len(other)-len(rest)]), append(p.copies, copies)
	}
	if p.both.EndRow(weight * copies); p.both.Full() {
		err = p.testPairs()
	}
	return rest, err
}

func (p *pairer) testPairs() error {
	if len(p.rows) == 0 {
		return nil
	}
	own, other := &p.sides[p.input], &p.sides[1-p.input]
	for _, column := range own.stored {
		p.both.Cols[own.first+column].Gather(p.probe.Cols[column], p.rows)
	}
	for _, b := range own.borrowed {
		p.both.Cols[own.first+b[0]].Gather(p.probe.Cols[b[0]], p.rows)
	}
	for _, b := range other.borrowed {
		p.both.Cols[other.first+b[0]].Gather(p.probe.Cols[b[1]], p.rows)
	}
	if p.keepMarks && len(p.probe.Marks) > 0 {
		for _, row := range p.rows {
			p.both.Marks = append(p.both.Marks, operator.Shift(p.probe.Marks[row], -p.lag))
		}
	}
	if p.condition == nil {
		p.passed = changelog.Sequence(p.passed, len(p.rows))
	} else {
		values, failed := p.condition.Eval(p.both)
		for _, f := range failed {
			p.ctx.Out.Fail(f.Err, p.both.Weights[f.Row], p.probe.Cols, int(p.rows[f.Row]))
		}
		p.passed = operator.TrueRows(p.passed, values[0], failed)
	}
	err := p.emitPassed()
	p.both.Reset()
	p.rows, p.others, p.copies = p.rows[:0], p.others[:0], p.copies[:0]
	return err
}

func (p *pairer) emitPassed() error {
	if p.matched != nil {
		for _, pair := range p.passed {
			if err := p.matched(p.rows[pair], p.others[pair], p.copies[pair]); err != nil {
				return err
			}
		}
	}
	if len(p.passed) == 0 || !p.emitsPairs() {
		return nil
	}
	for c, column := range p.spec.Output {
		p.paired.Cols[c].Gather(p.both.Cols[column], p.passed)
	}
	p.paired.GatherWeights(p.both, p.passed)
	return p.ctx.Out.Emit(p.paired)
}

// emitAlone emits a stored row of a lonely side, with NULLs for the other.
func (p *pairer) emitAlone(input int, stored []byte, weight int64) error {
	side := &p.sides[input]
	for _, column := range side.stored {
		stored = p.spare.Cols[side.first+column].ReadValue(stored)
	}
	for c, column := range p.spec.Output {
		if from := p.spare.Cols[column]; from.Len() > 0 {
			p.alone.Cols[c].AppendFrom(from, 0)
		} else {
			p.alone.Cols[c].AppendNull()
		}
	}
	for _, column := range side.stored {
		p.spare.Cols[side.first+column].Reset()
	}
	return p.alone.End(weight)
}

// emitOwnAlone is emitAlone for row i of the probe, whose mark it keeps.
func (p *pairer) emitOwnAlone(i int, stored []byte, weight int64) error {
	if p.keepMarks && len(p.probe.Marks) > 0 {
		p.alone.Marks = append(p.alone.Marks, operator.Shift(p.probe.Marks[i], -p.lag))
	}
	return p.emitAlone(p.input, stored, weight)
}

// padUnmatched tests the last pairs of a batch of left rows and then, in an outer join, emits those that had no match.
func (p *pairer) padUnmatched() error {
	if err := p.testPairs(); err != nil || !p.sides[0].lonely {
		return err
	}
	for i, matched := range p.hasMatch {
		if !matched {
			p.key = p.appendStored(p.key[:0], i)
			if err := p.emitOwnAlone(i, p.key, p.probe.Weights[i]); err != nil {
				return err
			}
		}
	}
	return p.alone.Flush()
}

// pairSet pairs row i with the other side's rows in a set. If those are ordered by time,
// it takes the ones from from up to and including upTo.
func (p *pairer) pairSet(i int, weight int64, rows state.Set, from []byte, upTo int64) (err error) {
	rows.Ascend(from, func(item state.Item) bool {
		if len(item.Key) > 0 && state.ReadTime(item.Key) > upTo {
			return false
		}
		_, err = p.pair(i, weight, item.Value, item.Count)
		return err == nil
	})
	return err
}

// rowKey returns the hash and key under which something is kept for one stored row.
func (p *pairer) rowKey(h state.Hash, key, row []byte) (state.Hash, []byte) {
	p.key = append(append(p.key[:0], key...), row...)
	return h.WithBytes(row), p.key
}
