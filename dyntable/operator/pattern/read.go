package pattern

import (
	"encoding/binary"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator/fold"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// read is a [plan.MatchRead]. What it must remember of the rows matched so far is its
// register: the state of a compact aggregate, or else the positions of some rows.
type read struct {
	plan.MatchRead
	group *fold.Group
	// register is the read's place among a thread's registers, or -1 if no condition needs one.
	register int
}

const positionSize = 8

func positionAt(register []byte, n int) int64 {
	return int64(binary.LittleEndian.Uint64(register[n*positionSize:]))
}

func (r *read) counts(variable int32) bool {
	return len(r.Variables) == 0 || slices.Contains(r.Variables, int(variable))
}

// current reports whether, in a variable's condition, the read needs only the row being tested.
func (r *read) current(variable int32) bool {
	return r.Function == "classifier" || r.Function == "match_number" ||
		r.Function == "last" && r.Offset == 0 && r.counts(variable)
}

// reader evaluates expressions over reads.
type reader struct {
	history
	names []string
	reads []read
	// values has one row, with a column for each read.
	values      *changelog.Batch
	matchNumber int64

	scratch *state.Scope
	bag     state.Set
	place   []byte
}

// formula is expressions with the reads that they use.
type formula struct {
	expr.Evaluator
	reads []int
}

func (r *reader) init(node *plan.Match, input []changelog.Type, env *expr.Env) error {
	var types []changelog.Type
	for _, planned := range node.Reads {
		next := read{MatchRead: planned, register: -1}
		if planned.Aggregate != nil {
			var err error
			if next.group, err = fold.New(*planned.Aggregate, input, true, env); err != nil {
				return err
			}
		}
		r.reads, types = append(r.reads, next), append(types, planned.Type)
	}
	r.names, r.values = node.Variables, changelog.NewBatch(types)
	for _, v := range r.values.Cols {
		v.AppendNull()
	}
	r.values.EndRow(1)
	r.decoded, r.fetched = changelog.NewBatch(input), map[int64]int{}
	r.scratch = state.NewScratch().Scope(0)
	r.bag = r.scratch.Sorted().Open(0, nil)
	return nil
}

func newFormula(exprs []*expr.Expr, env *expr.Env) (f formula, err error) {
	f.reads = expr.Columns(exprs...)
	f.Evaluator, err = expr.Compile(exprs, env)
	return f, err
}

// extend changes a register, in its own buffer, by one more row that counts.
func (r *reader) extend(of *read, register []byte, position int64) []byte {
	switch held := len(register) / positionSize; {
	case of.group != nil && of.group.Compact():
		of.group.Open(r.bag, register)
		of.group.Add(r.decoded, r.at(position), nil, 1)
		return of.group.AppendState(register[:0])
	case of.Function == "first" && held > of.Offset:
		return register
	case of.Function == "last" && held > of.Offset:
		register = register[:copy(register, register[positionSize:])]
	}
	return binary.LittleEndian.AppendUint64(register, uint64(position))
}

// load sets the value of read n from its register, when the last row is of a variable.
// That is -1 in an empty match.
func (r *reader) load(n int, register []byte, variable int32) *sqlerr.Error {
	of, out, held := &r.reads[n], r.values.Cols[n], len(register)/positionSize
	out.Reset()
	switch {
	case of.group != nil:
		return r.aggregate(of.group, register, out)
	case of.Function == "match_number":
		out.AppendInt(r.matchNumber)
	case of.Function == "classifier" && variable >= 0:
		out.AppendText(r.names[variable])
	case of.Function == "first" && held > of.Offset:
		r.appendValue(out, positionAt(register, of.Offset)+int64(of.Shift), of.Column)
	case of.Function == "last" && held > of.Offset:
		r.appendValue(out, positionAt(register, 0)+int64(of.Shift), of.Column)
	default:
		out.AppendNull()
	}
	return nil
}

func (r *reader) aggregate(group *fold.Group, register []byte, out *changelog.Vector) *sqlerr.Error {
	if group.Compact() {
		group.Open(r.bag, register)
		return group.Result(out)
	}
	r.scratch.Reset()
	group.Open(r.bag, nil)
	for n := range len(register) / positionSize {
		position := positionAt(register, n)
		r.place = state.AppendTime(r.place[:0], position)
		group.Add(r.decoded, r.at(position), r.place, 1)
	}
	return group.Result(out)
}

// evaluate computes a formula whose reads have been loaded.
func (r *reader) evaluate(f formula) ([]*changelog.Vector, *sqlerr.Error) {
	results, failures := f.Eval(r.values)
	if len(failures) > 0 {
		return nil, failures[0].Err
	}
	return results, nil
}
