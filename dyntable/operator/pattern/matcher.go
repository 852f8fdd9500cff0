package pattern

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// matcher finds the matches in all partitions. For each it keeps the rows that wait for their time, those
// from the start of the open attempt on, which WITHIN bounds, those before it that PREV can reach, and a memo:
//
//	first row | end of the rows | next match number | when it is due | the attempt
//
// A partition with no open attempt has no state, unless the query uses PREV or MATCH_NUMBER.
type matcher struct {
	searcher
	*operator.TimeOrder
	ctx      *operator.Context
	node     *plan.Match
	measures formula
	out      operator.Emitter
	// behind and beyond are how far reads reach outside a match.
	behind, beyond int64
	// numbered says that MATCH_NUMBER is read.
	numbered bool

	rows  *state.Sorted
	memos *state.Map
	// deadlines has a timer for each open attempt that WITHIN will end.
	deadlines *state.Timers
	// undecided has the partitions whose attempts only a row or the end of the input can end.
	undecided *state.Roster
	// due is the time at which, with no more rows, more of the open partition will be certain: idle,
	// a deadline, or [state.Never] for the end of the input.
	due int64

	variables []int32
	// running and final are the registers of the measures' reads.
	running, final [][]byte
}

// idle is when a partition with no open attempt is due.
const idle = changelog.NoWatermark

// New returns the operator of a [plan.Match].
func New(c *operator.Context) (_ operator.Operator, err error) {
	node, env := c.Node.Match, c.Env
	m := &matcher{
		TimeOrder: operator.NewTimeOrder(c, node.Time, node.PartitionBy, node.OrderBy, false), ctx: c, node: node, out: operator.NewEmitter(c),
		deadlines: c.State.Timers(), undecided: c.State.Roster(), rows: c.State.Sorted(), memos: c.State.Map(),
	}
	m.doomed, m.deadlines.Warm = state.NewScratchMap(), m.Warm
	if m.program, m.entry, err = compile(node.Pattern); err != nil {
		return nil, err
	}
	if err := m.init(node, c.InputTypes(0), env); err != nil {
		return nil, err
	}
	if m.measures, err = newFormula(node.Measures, env); err != nil {
		return nil, err
	}
	m.running, m.final = make([][]byte, len(m.reads)), make([][]byte, len(m.reads))
	for _, r := range m.reads {
		m.behind, m.beyond = max(m.behind, -int64(r.Shift)), max(m.beyond, int64(r.Shift))
		m.numbered = m.numbered || r.Function == "match_number"
	}
	return m, m.compileConditions(env)
}

func (m *matcher) compileConditions(env *expr.Env) (err error) {
	m.conditions = make([]formula, len(m.node.Variables))
	for variable, condition := range m.node.Define {
		if condition == nil {
			continue
		}
		if m.conditions[variable], err = newFormula([]*expr.Expr{condition}, env); err != nil {
			return err
		}
		for _, n := range m.conditions[variable].reads {
			r := &m.reads[n]
			if r.register < 0 && !r.current(int32(variable)) {
				r.register, m.registered = len(m.registered), append(m.registered, r)
			}
		}
	}
	m.parts = make([][]byte, len(m.registered))
	return nil
}

// search emits the matches that are certain, given that no row at or before the time
// reached is still to come.
func (m *matcher) search(reached int64) (err error) {
	m.forget()
	for settled := true; settled && m.start < m.end; {
		if settled, err = m.try(reached); err != nil {
			return err
		}
	}
	switch {
	case m.start >= m.end:
		m.due = idle
	case m.deadline() > reached:
		m.due = m.deadline()
	default:
		m.due = state.Never
	}
	return nil
}

func (m *matcher) timeOf(position int64) int64 {
	i := m.at(position)
	return m.decoded.Cols[m.node.Time.Column].Words[i]
}

// deadline returns the last time that a row of the attempt may have.
func (m *matcher) deadline() int64 {
	start := m.timeOf(m.start)
	if m.node.Within == 0 || start > state.Never-m.node.Within {
		return state.Never
	}
	return start + m.node.Within - 1
}

// forget empties doomed, and stops adding to it until it promises to be of use.
func (m *matcher) forget() {
	if m.remember = false; m.doomed.Len() > 0 {
		m.doomed.Reset()
	}
}

// try runs the attempt as far as it can. If that settles it, it begins the next.
func (m *matcher) try(reached int64) (settled bool, err error) {
	deadline, expired := m.deadline(), false
	for len(m.now.threads) > 0 {
		hasRow := m.position < m.end
		switch {
		case hasRow && m.timeOf(m.position) > deadline:
			hasRow, expired = false, true
		case !hasRow && reached < deadline && !m.program.accepts(m.now.threads[0].at):
			return false, nil
		case !hasRow:
			expired = reached < changelog.EndWatermark
		}
		if failure := m.advance(hasRow); failure != nil {
			return true, m.abandon(m.position-1, failure)
		}
	}
	if m.matchEnd < 0 {
		m.fail(expired)
		return true, nil
	}
	if m.matchEnd+m.beyond > m.end && reached < changelog.EndWatermark {
		return false, nil
	}
	if m.forget(); m.resumed {
		m.begin(m.start)
		return true, nil
	}
	return true, m.conclude()
}

// fail begins the attempt after one that found no match.
func (m *matcher) fail(expired bool) {
	// Remembering costs more than searching a few rows again, and its memory is bounded
	// by the rows that are held. What ran out of time may succeed from a later start.
	const worthRemembering, doomedPerRow = 16, 4
	switch {
	case expired || int64(m.doomed.Len()) > doomedPerRow*int64(len(m.program))*(m.end-m.start):
		m.forget()
	case m.position-m.start > worthRemembering:
		m.remember = true
	}
	m.begin(m.start + 1)
}

// abandon reports the row that a failure is due to, and goes on after it.
func (m *matcher) abandon(position int64, failure *sqlerr.Error) error {
	m.forget()
	m.begin(position + 1)
	return m.emit(m.at(position), nil, failure)
}

// conclude emits the attempt's match, and begins the next where the skip strategy says.
func (m *matcher) conclude() error {
	m.variables = m.variables[:0]
	for at := m.trail; at >= 0; at = m.steps[at].previous {
		m.variables = append(m.variables, m.steps[at].variable)
	}
	slices.Reverse(m.variables)
	skip, failure := m.skip()
	if failure != nil {
		return m.abandon(m.start, failure)
	}
	if err := m.measure(); err != nil {
		return err
	}
	m.matchNumber++
	m.begin(m.start + int64(skip))
	return nil
}

// skip returns how many rows after this attempt the next begins.
func (m *matcher) skip() (int, *sqlerr.Error) {
	switch {
	case m.node.Skip == "next row" || len(m.variables) == 0:
		return 1, nil
	case m.node.Skip == "past last row":
		return len(m.variables), nil
	}
	to := -1
	for n, variable := range m.variables {
		if int(variable) == m.node.SkipTo && (to < 0 || m.node.Skip == "last") {
			to = n
		}
	}
	if to > 0 {
		return to, nil
	}
	name := m.names[m.node.SkipTo]
	if to == 0 {
		return 0, sqlerr.New(sqlerr.DataException, "cannot skip to %q, which is the first row of the match", name).
			WithHint("Use AFTER MATCH SKIP TO NEXT ROW.")
	}
	return 0, sqlerr.New(sqlerr.DataException, "cannot skip to %q, which has no row in the match", name).
		WithHint("Skip to a variable that every match has.")
}

// measure emits the rows of the match.
func (m *matcher) measure() error {
	for _, n := range m.measures.reads {
		m.running[n], m.final[n] = m.running[n][:0], m.final[n][:0]
	}
	last := int32(-1)
	for offset, variable := range m.variables {
		m.extendAll(m.final, variable, m.start+int64(offset))
		last = variable
	}
	if !m.node.AllRows || len(m.variables) == 0 {
		return m.emitRow(m.start+int64(max(len(m.variables)-1, 0)), m.final, last, last)
	}
	for offset, variable := range m.variables {
		m.extendAll(m.running, variable, m.start+int64(offset))
		if err := m.emitRow(m.start+int64(offset), m.running, variable, last); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) extendAll(registers [][]byte, variable int32, position int64) {
	for _, n := range m.measures.reads {
		if r := &m.reads[n]; r.counts(variable) {
			registers[n] = m.extend(r, registers[n], position)
		}
	}
}

func (m *matcher) emitRow(position int64, registers [][]byte, variable, last int32) error {
	for _, n := range m.measures.reads {
		register, classifier := registers[n], variable
		if m.reads[n].Final {
			register, classifier = m.final[n], last
		}
		if failure := m.load(n, register, classifier); failure != nil {
			return m.emit(m.at(position), nil, failure)
		}
	}
	measures, failure := m.evaluate(m.measures)
	return m.emit(m.at(position), measures, failure)
}
