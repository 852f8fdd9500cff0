package sqldb

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

const (
	// statementRows and statementBytes are where a statement is ended.
	statementRows  = 1000
	statementBytes = 1 << 20
)

// sink writes the changes of a checkpoint in one transaction, which also sets the sink's row in the
// progress table to the checkpoint's number. The lock on that row keeps out a transaction that a
// killed server has left on its way, and the number tells whether that was committed.
//
//	receipt: sequence (8), batches whose weights are 1 or -1
type sink struct {
	link
	output connectors.Output
}

func (s *sink) progress() string {
	return Qualified(s.remote.Dialect, s.remote.Schema, progressTable.Get(s.table.Options))
}

// prepare refuses a table that cannot take the output, and enlists the sink.
func (s *sink) prepare(ctx context.Context) error {
	r := s.remote
	switch {
	case !r.Transactional:
		return sqlerr.Unsupported("writing to table %s, whose storage engine has no transactions,", r.Quoted()).
			WithHint("Run ALTER TABLE %s ENGINE = InnoDB.", r.Quoted())
	case s.output.Mode == changelog.Upsert && !slices.ContainsFunc(r.UniqueKeys, func(key []int) bool { return r.isKey(s.output.Key, key) }):
		return sqlerr.New(sqlerr.InvalidColumnReference, "table %s has no unique key that matches the primary key of %q", r.Quoted(), s.table.Name).
			WithHint("Run ALTER TABLE %s ADD UNIQUE (%s).", r.Quoted(), strings.Join(r.names(s.output.Key), ", "))
	}
	return s.enlist(ctx)
}

// enlist gives the sink its row in the progress table, and makes that table if need be.
func (s *sink) enlist(ctx context.Context) error {
	d := s.remote.Dialect
	shape, err := d.Shape(ctx, s.conn, Address{Schema: s.remote.Schema, Table: progressTable.Get(s.table.Options)})
	if shape == nil && err == nil {
		create := "CREATE TABLE IF NOT EXISTS " + s.progress() + " (sink varchar(64) PRIMARY KEY, target text NOT NULL, sequence bigint NOT NULL)"
		// Another sink may be making it too.
		if _, err = s.conn.Exec(ctx, create); sqlerr.Is(err, sqlerr.UniqueViolation) || sqlerr.Is(err, sqlerr.DuplicateTable) {
			err = nil
		} else if err != nil {
			err = sqlerr.From(err).WithHint("A sink needs this table. Have it made with: %s", create)
		}
	}
	if err != nil {
		return err
	}
	return ExecAll(ctx, s.conn, fmt.Sprintf("INSERT INTO %s (sink, target, sequence) VALUES (%s, %s, 0) %s",
		s.progress(), Literal(d, s.output.Incarnation), Literal(d, s.remote.Name), d.OnConflict([]string{"sink"}, nil)))
}

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error {
	return s.use(ctx, func() error { return s.prepare(ctx) }, func() error { return s.commit(ctx, receipts) })
}

func (s *sink) Commit(ctx context.Context, receipts [][]byte) error {
	if len(receipts) == 0 {
		return nil
	}
	return s.Recover(ctx, receipts)
}

func (s *sink) commit(ctx context.Context, receipts [][]byte) error {
	if len(receipts) == 0 {
		return nil
	}
	if err := ExecAll(ctx, s.conn, "BEGIN"); err != nil {
		return err
	}
	behind, err := s.conn.Exec(ctx, fmt.Sprintf("UPDATE %s SET sequence = %d WHERE sink = %s AND sequence < %[2]d",
		s.progress(), binary.BigEndian.Uint64(receipts[0]), Literal(s.remote.Dialect, s.output.Incarnation)))
	if err == nil && behind > 0 {
		err = s.write(ctx, receipts)
	} else if err == nil {
		err = s.checkEnlisted(ctx)
	}
	if err != nil {
		return err
	}
	return ExecAll(ctx, s.conn, "COMMIT")
}

// checkEnlisted tells rows that are there already from a progress row that someone has deleted.
func (s *sink) checkEnlisted(ctx context.Context) error {
	rows, err := Strings(ctx, s.conn, "SELECT 1 FROM "+s.progress()+" WHERE sink = "+Literal(s.remote.Dialect, s.output.Incarnation))
	if err == nil && len(rows) == 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the row of sink %q was deleted from table %s", s.table.Name, s.progress()).
			WithHint("Resume the job, which makes the row again.")
	}
	return err
}

// change is one row of a receipt.
type change struct {
	*changelog.Batch
	row int
}

func (s *sink) write(ctx context.Context, receipts [][]byte) error {
	r, types := s.remote, changelog.TypesOf(s.table.Columns)
	var batches []*changelog.Batch
	for _, receipt := range receipts {
		for rest := receipt[8:]; len(rest) > 0; {
			var b *changelog.Batch
			b, rest = changelog.ReadBatch(types, rest)
			batches = append(batches, b)
		}
	}
	target := r.Quoted() + " (" + strings.Join(r.names(r.all()), ", ") + ")"
	upsert, insert := s.output.Mode == changelog.Upsert, "INSERT INTO "+target+" VALUES "
	if copier, ok := s.conn.(Copier); ok && !upsert && r.Plain {
		return copier.Copy(ctx, target, batches)
	}
	var added, removed []change
	for _, b := range batches {
		for i := range b.Len() {
			added = append(added, change{b, i})
		}
	}
	if !upsert {
		return s.execRows(ctx, insert, added, r.all(), "")
	}
	key := s.output.Key
	added, removed = lastOfEachKey(added, key)
	if err := s.execRows(ctx, "DELETE FROM "+r.Quoted()+" WHERE ("+strings.Join(r.names(key), ", ")+") IN (", removed, key, ")"); err != nil {
		return err
	}
	others := slices.DeleteFunc(r.all(), func(c int) bool { return slices.Contains(key, c) })
	return s.execRows(ctx, insert, added, r.all(), " "+r.Dialect.OnConflict(r.names(key), r.names(others)))
}

// lastOfEachKey returns the changes that no later one undoes, in their order.
func lastOfEachKey(changes []change, columns []int) (added, removed []change) {
	seen := make(map[string]struct{}, len(changes))
	var key []byte
	for _, c := range slices.Backward(changes) {
		key = key[:0]
		for _, column := range columns {
			key = changelog.AppendSortKey(key, c.Cols[column], c.row, false, false)
		}
		if _, later := seen[string(key)]; later {
			continue
		}
		if seen[string(key)] = struct{}{}; c.Weights[c.row] > 0 {
			added = append(added, c)
		} else {
			removed = append(removed, c)
		}
	}
	slices.Reverse(added)
	return added, removed
}

// execRows runs statements that list some columns of some rows between a head and a tail.
func (s *sink) execRows(ctx context.Context, head string, rows []change, columns []int, tail string) error {
	l, sql, listed := newLiterals(s.remote.Dialect, changelog.TypesOf(s.table.Columns)...), []byte(head), 0
	for i, c := range rows {
		sql, listed = l.tuple(sql, c.Batch, columns, c.row), listed+1
		if listed < statementRows && len(sql) < statementBytes && i < len(rows)-1 {
			sql = append(sql, ',')
			continue
		}
		if _, err := s.conn.Exec(ctx, string(append(sql, tail...))); err != nil {
			return err
		}
		sql, listed = sql[:len(head)], 0
	}
	return nil
}

func (s *sink) Writer(int, uint64) (connectors.Writer, error) { return &writer{}, nil }

// writer gathers a receipt.
type writer struct {
	receipt []byte
	weights []int64
}

// TakesDimensions holds because arrays are written in their text form.
func (*writer) TakesDimensions() {}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) error {
	w.weights = w.weights[:0]
	for i := range b.Len() {
		if w.weights = append(w.weights, 1); ops != nil && !ops[i].Adds() {
			w.weights[i] = -1
		}
	}
	if w.receipt == nil {
		w.receipt = make([]byte, 8)
	}
	w.receipt = changelog.AppendBatch(w.receipt, &changelog.Batch{Cols: b.Cols, Weights: w.weights})
	return nil
}

func (w *writer) Full() bool { return len(w.receipt) >= connectors.FullBytes }

func (w *writer) Prepare(sequence uint64, _ bool) (prepared connectors.Prepared, _ error) {
	if prepared.Receipt, w.receipt = w.receipt, nil; prepared.Receipt != nil {
		binary.BigEndian.PutUint64(prepared.Receipt, sequence)
	}
	return prepared, nil
}

func (w *writer) Close() error { return nil }
