package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// tableFunction streams the values of set-returning calls, and keeps no state.
type tableFunction struct {
	extender
	calls []expr.SetEvaluator
	// columns are each call's output columns.
	columns    [][]*changelog.Vector
	ordinality *changelog.Vector
	outer      bool
}

func newTableFunction(c *Context) (Operator, error) {
	spec := c.Node.TableFunction
	t := &tableFunction{extender: newExtender(c), outer: spec.Outer}
	rest := t.added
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
	return t.flush(b)
}

func (t *tableFunction) expand(b *changelog.Batch, i int) error {
	for _, call := range t.calls {
		if err := call.Open(i); err != nil {
			t.out.Fail(err, b.Weights[i], b.Cols, i)
			return nil
		}
	}
	for made := int64(0); ; {
		n := t.nextValues()
		if n == 0 && (made > 0 || !t.outer) {
			return nil
		}
		for range max(n, 1) {
			t.rows = append(t.rows, int32(i))
			if made++; n > 0 && t.ordinality != nil {
				t.ordinality.AppendInt(made)
			}
		}
		for _, col := range t.added {
			for col.Len() < len(t.rows) {
				col.AppendNull()
			}
		}
		if len(t.rows) >= changelog.BatchRows {
			if err := t.flush(b); err != nil {
				return err
			}
		}
	}
}

// nextValues takes the next values of each call, and returns the most that any had.
func (t *tableFunction) nextValues() (most int) {
	for c, call := range t.calls {
		taken := 0
		for taken < changelog.BatchRows {
			n := call.Next(t.columns[c], changelog.BatchRows-taken)
			if n == 0 {
				break
			}
			taken += n
		}
		most = max(most, taken)
	}
	return most
}
