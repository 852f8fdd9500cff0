package rowwise

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// expire keeps a timer for each moment still to come at which a change appears or
// is undone. A retraction sets timers of the opposite weight, which cancel those.
type expire struct {
	ctx    *operator.Context
	spec   *plan.Expire
	keys   *state.Keys
	timers *state.Timers
	out    operator.Emitter

	row, payload []byte
}

// NewExpire returns the operator of a [plan.Expire].
func NewExpire(c *operator.Context) operator.Operator {
	return &expire{
		ctx: c, spec: c.Node.Expire, keys: state.NewKeys(c.Inputs[0].Columns, changelog.Positions(len(c.Inputs[0].Columns))),
		timers: c.State.Timers(), out: operator.NewEmitter(c),
	}
}

func (e *expire) Push(_ int, b *changelog.Batch) error {
	// A row that is due must appear before a retraction of it is passed on.
	if err := e.Advance(); err != nil {
		return err
	}
	e.keys.Hash(b)
	now := e.ctx.Env.Now
	for i, weight := range b.Weights {
		from, hasFrom := timeOr(b, e.spec.From, i, changelog.NoWatermark)
		until, hasUntil := timeOr(b, e.spec.Until, i, state.Never)
		if !hasFrom || !hasUntil || until <= max(from, now) || from == state.Never {
			continue
		}
		e.row = changelog.AppendRow(e.row[:0], b.Cols, i)
		if from > now {
			e.schedule(from, i, weight)
		} else if err := e.out.Row(e.row, weight); err != nil {
			return err
		}
		if until != state.Never {
			e.schedule(until, i, -weight)
		}
	}
	return e.out.Flush()
}

func timeOr(b *changelog.Batch, column *int, i int, open int64) (time int64, known bool) {
	if column == nil {
		return open, true
	}
	return b.Cols[*column].Words[i], !b.Cols[*column].IsNull(i)
}

func (e *expire) schedule(time int64, i int, weight int64) {
	e.payload = append(changelog.AppendWord(e.payload[:0], weight), e.row...)
	e.timers.Set(time, e.keys.Hashes[i], e.payload)
}

func (e *expire) Advance() error {
	if e.timers.Earliest() <= e.ctx.Env.Now {
		net := operator.NewNet(e.ctx.Types())
		err := e.timers.Fire(e.ctx.Env.Now, func(_ int64, _ state.Hash, payload []byte) error {
			weight, row := changelog.ReadWord(payload)
			net.AddRow(row, weight)
			return nil
		})
		if err != nil {
			return err
		}
		if err := net.Drain(e.ctx.Out.Emit); err != nil {
			return err
		}
	}
	e.ctx.WakeFor(e.timers)
	return nil
}
