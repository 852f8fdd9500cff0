package console

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

const (
	// maxRows and maxResultBytes bound what is sent of a result that ends.
	maxRows        = 10_000
	maxResultBytes = 32 << 20
	// lineBytes is the size from which rows go on in a new event.
	lineBytes = 256 << 10
)

// event is one line of a response, with one of its fields set. Rows are a line of their own: {"rows": [["1", null]]}.
type event struct {
	Begin  *heading `json:"begin,omitempty"`
	End    *ending  `json:"end,omitempty"`
	Notice *message `json:"notice,omitempty"`
	Error  *message `json:"error,omitempty"`
	// Transaction comes last, and is a [pgwire.TxStatus].
	Transaction string `json:"transaction,omitempty"`
}

type heading struct {
	Columns []column `json:"columns"`
	// Endless marks a subscription, and Followed one that stands for a query, which has the Order.
	Endless  bool      `json:"endless,omitempty"`
	Followed bool      `json:"followed,omitempty"`
	Order    []sortKey `json:"order,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Category is PostgreSQL's typcategory, such as N for numbers and D for dates and times.
	Category string `json:"category"`
}

type ending struct {
	Tag       string `json:"tag"`
	Truncated bool   `json:"truncated,omitempty"`
}

type message struct {
	Code    sqlerr.Code `json:"code"`
	Message string      `json:"message"`
	Detail  string      `json:"detail,omitempty"`
	Hint    string      `json:"hint,omitempty"`
	// Position counts bytes of the request's SQL, from 1.
	Position int `json:"position,omitempty"`
}

func messageOf(e *sqlerr.Error) *message {
	return &message{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, Position: e.Position}
}

// stream writes events. Notices come from any goroutine.
type stream struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *stream) send(e event) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return s.writeLine(line)
}

func (s *stream) writeLine(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(append(line, '\n'))
	if err != nil || http.NewResponseController(s.w).Flush() != nil {
		return errLost
	}
	return nil
}

// result is the [pgwire.LiveResults] of one statement.
type result struct {
	out  *stream
	zone *time.Location
	heading
	formats     []pgtext.FormatFunc
	line, value []byte
	rows, bytes int
	truncated   bool
}

func formatsOf(columns []changelog.Column, zone *time.Location) []pgtext.FormatFunc {
	formats := make([]pgtext.FormatFunc, len(columns))
	for i, c := range columns {
		formats[i] = pgtext.Formatter(c.Type, zone)
	}
	return formats
}

func (*result) Live() {}

func (r *result) Begin(columns []changelog.Column) error {
	r.formats, r.Columns = formatsOf(columns, r.zone), make([]column, len(columns))
	for i, c := range columns {
		r.Columns[i] = column{Name: c.Name, Type: c.Type.String(), Category: string(pgtype.InfoOf(c.Type).Category)}
	}
	return r.out.send(event{Begin: &r.heading})
}

func (r *result) Write(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		for range weight {
			if r.truncated = !r.Endless && (r.rows == maxRows || r.bytes > maxResultBytes); r.truncated {
				return pgwire.ErrPortalClosed
			}
			if r.appendRow(b, i); len(r.line) < lineBytes {
				continue
			}
			if err := r.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *result) appendRow(b *changelog.Batch, i int) {
	before := len(r.line)
	if before == 0 {
		r.line = append(r.line, `{"rows":[[`...)
	} else {
		r.line = append(r.line, ",["...)
	}
	for c, format := range r.formats {
		if c > 0 {
			r.line = append(r.line, ',')
		}
		if b.Cols[c].IsNull(i) {
			r.line = append(r.line, "null"...)
		} else {
			r.value = format(r.value[:0], b.Cols[c], i)
			r.line = jsonb.AppendString(r.line, r.value)
		}
	}
	r.line = append(r.line, ']')
	r.rows, r.bytes = r.rows+1, r.bytes+len(r.line)-before
}

func (r *result) Flush() error {
	if len(r.line) == 0 {
		return nil
	}
	line := append(r.line, "]}"...)
	r.line = line[:0]
	return r.out.writeLine(line)
}

// textTable is the [pgwire.Results] of a statement whose rows the console reads itself.
type textTable struct {
	formats []pgtext.FormatFunc
	rows    [][]string
}

func (*textTable) Flush() error { return nil }

func (t *textTable) Begin(columns []changelog.Column) error {
	t.formats = formatsOf(columns, time.UTC)
	return nil
}

func (t *textTable) Write(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		row := make([]string, len(t.formats))
		for c, format := range t.formats {
			if !b.Cols[c].IsNull(i) {
				row[c] = string(format(nil, b.Cols[c], i))
			}
		}
		for range weight {
			t.rows = append(t.rows, row)
		}
	}
	return nil
}
