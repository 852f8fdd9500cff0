package webhook

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
)

const (
	// A body ends once it has bodyBytes, which is looked at after every runRows.
	bodyBytes = 1 << 20
	runRows   = 16
)

type writer struct {
	encoder format.Encoder
	maxRows int
	// isArray says that the lines of a body become the elements of a JSON array.
	isArray bool
	// body has rows rows so far, and bodies are those that have ended.
	body, bodies []byte
	rows         int
}

func (s *sink) Writer(int, uint64) (connectors.Writer, error) {
	w := &writer{encoder: s.codec.NewEncoder(), maxRows: 1}
	if mode.Get(s.Options) == "batch" {
		w.maxRows, w.isArray = int(batchSize.Get(s.Options)), s.codec.Traits().Extension == "json"
	}
	return w, nil
}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) (err error) {
	for run := (format.Run{Cols: b.Cols, Ops: ops}); run.To < b.Len(); {
		run.From, run.To = run.To, min(run.To+min(runRows, w.maxRows-w.rows), b.Len())
		if ops != nil && ops[run.To-1] == changelog.UpdateBefore && run.To < b.Len() {
			run.To++
		}
		if w.rows == 0 {
			w.body = w.encoder.Begin(w.body, run)
		}
		if w.body, err = w.encoder.Encode(w.body, run); err != nil {
			return err
		}
		if w.rows += run.To - run.From; w.rows >= w.maxRows || len(w.body) >= bodyBytes {
			w.endBody()
		}
	}
	return nil
}

func (w *writer) endBody() {
	if len(w.body) > 0 {
		if w.isArray {
			for rest := w.body; len(rest) > 0; {
				end := bytes.IndexByte(rest, '\n')
				rest[end], rest = ',', rest[end+1:]
			}
			w.body = append(w.body, ']')
			copy(w.body[1:], w.body[:len(w.body)-2])
			w.body[0] = '['
		}
		w.bodies = changelog.AppendSpan(w.bodies, w.body)
	}
	w.body, w.rows = w.body[:0], 0
}

func (w *writer) Full() bool { return len(w.bodies) >= connectors.FullBytes }

// Prepare asks for one more checkpoint after each that has output. That one drops the
// receipt, so that a job at rest sends nothing again when it restarts.
func (w *writer) Prepare(sequence uint64, _ bool) (connectors.Prepared, error) {
	if w.endBody(); len(w.bodies) == 0 {
		return connectors.Prepared{}, nil
	}
	receipt := append(changelog.AppendWord(nil, int64(sequence)), w.bodies...)
	w.bodies = nil
	return connectors.Prepared{Receipt: receipt, Waiting: true}, nil
}

func (w *writer) Close() error { return nil }
