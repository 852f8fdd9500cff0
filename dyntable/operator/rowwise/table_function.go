package rowwise

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
)

// tableFunction streams the values of set-returning calls, and keeps no state.
type tableFunction struct {
	operator.Extender
	calls []expr.SetEvaluator
	// columns are each call's output columns.
	columns    [][]*changelog.Vector
	ordinality *changelog.Vector
	outer      bool
	// stride is the most values that are taken of a call at once.
	stride int
}

// NewTableFunction returns the operator of a [plan.TableFunction].
func NewTableFunction(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.TableFunction
	t := &tableFunction{Extender: operator.NewExtender(c), outer: spec.Outer, stride: changelog.BatchRows}
	// A call of long values may stop short of a larger stride, and the others must stay in step.
	if len(spec.Calls) > 1 && slices.ContainsFunc(t.Added, func(v *changelog.Vector) bool { return v.Type.Kind.Layout() != changelog.Fixed }) {
		t.stride = 1
	}
	rest := t.Added
	for _, call := range spec.Calls {
		evaluator, err := expr.CompileSet(call, c.Env)
		if err != nil {
			return nil, err
		}
		width := len(evaluator.Types())
		t.calls, t.columns, rest = append(t.calls, evaluator), append(t.columns, rest[:width]), rest[width:]
	}
	if spec.Ordinality {
		t.ordinality = rest[0]
	}
	return t, nil
}

func (t *tableFunction) Push(_ int, b *changelog.Batch) error {
	for _, call := range t.calls {
		call.Begin(b)
	}
	for i := range b.Len() {
		if err := t.expand(b, i); err != nil {
			return err
		}
	}
	return t.Emit(b)
}

func (t *tableFunction) expand(b *changelog.Batch, i int) error {
	for _, call := range t.calls {
		if err := call.Open(i); err != nil {
			t.Out.Fail(err, b.Weights[i], b.Cols, i)
			return nil
		}
	}
	for made := int64(0); ; {
		n := t.nextValues()
		if n == 0 && (made > 0 || !t.outer) {
			return nil
		}
		for range max(n, 1) {
			t.Rows = append(t.Rows, int32(i))
			if made++; n > 0 && t.ordinality != nil {
				t.ordinality.AppendInt(made)
			}
		}
		for _, col := range t.Added {
			for col.Len() < len(t.Rows) {
				col.AppendNull()
			}
		}
		if len(t.Rows) >= changelog.BatchRows || expr.Full(t.Added) {
			if err := t.Emit(b); err != nil {
				return err
			}
		}
	}
}

// nextValues takes the next values of each call, and returns the most that any had.
func (t *tableFunction) nextValues() (most int) {
	for c, call := range t.calls {
		most = max(most, call.Next(t.columns[c], t.stride))
	}
	return most
}
