package session

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"streamsql/changelog"
	"streamsql/internal/option"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
)

var timeoutOption = option.Duration("timeout", "How long to wait for as many rows as were asked for.").Default("0")

// cursor is the outcome of DECLARE. It has either rows or changes.
type cursor struct {
	columns []changelog.Column
	rows    *queryRows
	changes *subscription
	// tx declared it, after so many statements. It is nil once that has committed.
	tx        *transaction
	statement int
	// hold says that it outlives that commit.
	hold   bool
	binary bool
	listed pgcatalog.Cursor
}

func (s *session) Cursors() (list []pgcatalog.Cursor) {
	for _, c := range s.cursors {
		list = append(list, c.listed)
	}
	return list
}

func (c *compiler) declare(tree *ast.Declare) (*compiled, error) {
	var result compiled
	var open func(context.Context, call) (*cursor, error)
	switch inner := tree.Statement.(type) {
	case *ast.Subscribe:
		if tree.Scroll {
			return nil, sqlerr.Unsupported("a SCROLL cursor on SUBSCRIBE").WithHint("Changes can be fetched only once, in order.")
		}
		s, err := c.bindSubscribe(inner)
		if err != nil {
			return nil, err
		}
		result.Parameters, result.explain = s.bound.Params, s.explain
		open = func(ctx context.Context, c call) (*cursor, error) {
			changes, err := s.start(ctx, c.params)
			return &cursor{columns: s.columns, changes: changes}, err
		}
	case *ast.QueryStatement:
		bound, err := c.binder.Query(inner.Query)
		if err != nil {
			return nil, err
		}
		q := &oneOff{compiler: c, tree: bound.Tree}
		result.Parameters, result.explain = bound.Params, q.explain
		open = func(ctx context.Context, c call) (*cursor, error) {
			rows, err := q.startRows(ctx, c.params, tree.Scroll)
			return &cursor{columns: bound.ClientColumns(), rows: rows}, err
		}
	}
	s, name := c.session, tree.Name.Name
	result.run = func(ctx context.Context, c call) (string, error) {
		if s.cursors[name] != nil {
			return "", sqlerr.New(sqlerr.DuplicateCursor, "cursor %q already exists", name)
		}
		opened, err := open(ctx, c)
		if err != nil {
			return "", err
		}
		opened.tx, opened.statement, opened.hold = s.tx, s.tx.statements, tree.Hold || !s.tx.explicit
		opened.listed = pgcatalog.Cursor{Name: name, Text: tree.Text, At: time.Now(), Hold: opened.hold, Binary: tree.Binary, Scroll: tree.Scroll}
		opened.binary, s.cursors[name] = tree.Binary, opened
		return "DECLARE CURSOR", ctx.Err()
	}
	return &result, nil
}

func (s *session) CursorColumns(name string) ([]changelog.Column, bool) {
	if c := s.cursors[name]; c != nil {
		return c.columns, true
	}
	return nil, false
}

func errNoCursor(name string) error {
	return sqlerr.New(sqlerr.InvalidCursorName, "cursor %q does not exist", name)
}

func (c *compiler) fetch(tree *ast.Fetch) (*compiled, error) {
	options, err := optionValues(tree.Options, option.Set{timeoutOption})
	if err != nil {
		return nil, err
	}
	s, name, tag := c.session, tree.Cursor.Name, "MOVE"
	var result compiled
	if !tree.Move {
		tag = "FETCH"
		result.Columns, _ = s.CursorColumns(name)
	}
	result.run = func(ctx context.Context, c call) (string, error) {
		from := s.cursors[name]
		if from == nil {
			return "", errNoCursor(name)
		}
		if tree.Move {
			c.results = unwanted{}
		}
		if from.binary {
			pgwire.PreferBinary(c.results)
		}
		if err := c.results.Begin(from.columns); err != nil {
			return "", err
		}
		rows, err := from.fetch(ctx, tree, timeoutOption.Get(options), c.results)
		return counted(tag, rows), err
	}
	return &result, nil
}

var errForwardOnly = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward")

func (c *cursor) fetch(ctx context.Context, tree *ast.Fetch, timeout time.Duration, results pgwire.Results) (int64, error) {
	direction, count := tree.Direction, max(tree.Count, -math.MaxInt64)
	if tree.All {
		count = math.MaxInt64
	}
	if direction == ast.Backward {
		direction, count = ast.Forward, -count
	}
	if c.rows != nil {
		return c.rows.fetch(ctx, direction, count, results)
	}
	if direction != ast.Forward || count < 0 {
		return 0, errForwardOnly
	}
	return c.changes.fetch(ctx, count, timeout, results)
}

// fetch sends up to count changes. If there are fewer, it waits for more until the timeout.
func (s *subscription) fetch(ctx context.Context, count int64, timeout time.Duration, results pgwire.Results) (sent int64, err error) {
	waiting := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	for sent < count {
		if s.rest == nil {
			if s.rest, err = s.next(ctx, false); err == nil && s.rest == nil && timeout > 0 {
				if err := results.Flush(); err != nil {
					return sent, err
				}
				if s.rest, err = s.next(waiting, true); errors.Is(err, context.DeadlineExceeded) {
					return sent, ctx.Err()
				}
			}
			if errors.Is(err, io.EOF) {
				return sent, nil
			}
			if err != nil || s.rest == nil {
				return sent, err
			}
		}
		b := s.rest
		n := int(min(count-sent, int64(b.Len()-s.fetched)))
		part := rowRange(b, s.fetched, n, 1)
		if s.fetched += n; s.fetched == b.Len() {
			s.rest, s.fetched = nil, 0
		}
		sent += int64(n)
		if err := results.Write(part); err != nil {
			return sent, err
		}
		if timeout > 0 && waiting.Err() != nil {
			break
		}
	}
	return sent, ctx.Err()
}

// rowRange returns n rows of b, from first on in steps of 1 or -1.
func rowRange(b *changelog.Batch, first, n, step int) *changelog.Batch {
	if n == b.Len() && step == 1 {
		return b
	}
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(first + i*step)
	}
	part := changelog.NewBatch(b.Types())
	part.Gather(b, rows)
	return part
}

func (s *session) closeCursor(name string) (string, error) {
	if name == "" {
		s.closeCursors(everyCursor)
		return "CLOSE CURSOR ALL", nil
	}
	named := s.cursors[name]
	if named == nil {
		return "", errNoCursor(name)
	}
	s.closeCursors(func(c *cursor) bool { return c == named })
	return "CLOSE CURSOR", nil
}

func everyCursor(*cursor) bool { return true }

func (s *session) closeCursors(chosen func(*cursor) bool) {
	for name, c := range s.cursors {
		if !chosen(c) {
			continue
		}
		delete(s.cursors, name)
		if c.rows != nil {
			c.rows.close()
		} else {
			c.changes.changes.Close()
		}
	}
}

// holdCursors readies the cursors for a commit. Those that outlive it read the rest of their rows.
func (s *session) holdCursors(ctx context.Context) error {
	if len(s.cursors) == 0 {
		return nil
	}
	s.closeCursors(func(c *cursor) bool { return !c.hold })
	for _, c := range s.cursors {
		if c.rows != nil && c.tx != nil {
			if err := c.rows.readTo(ctx, math.MaxInt64); err != nil {
				return err
			}
		}
	}
	return nil
}
