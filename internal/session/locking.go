package session

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner/logical"
)

// lockingQuery compiles SELECT ... FOR UPDATE, as a query that gives each row of its table after the client's columns.
func (c *compiler) lockingQuery(tree *ast.Query) (*compiled, error) {
	lock := tree.Locking[0]
	command := "SELECT FOR " + lock.Strength
	body, from, err := lockedTable(tree)
	if err != nil {
		return nil, err
	}
	table, err := c.binder.Relation(from.Name)
	if err != nil {
		return nil, err
	}
	if table.Kind != catalog.StoredTable {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot lock rows in %s %q", table.Kind, table.Name).At(from.Position())
	}
	name := from.Alias.Name
	if name.Name == "" {
		name = ast.Ident{Pos: from.Pos, Name: table.Name}
	}
	for _, of := range lock.Of {
		if of.String() != name.Name {
			return nil, sqlerr.New(sqlerr.UndefinedTable, "relation %q in FOR %s clause not found in FROM clause", of, lock.Strength).At(of.Position())
		}
	}
	if err := c.binder.Permit(table.ID, catalog.MayUpdate); err != nil {
		return nil, err
	}
	plain := *tree
	plain.Locking = nil
	shown, err := c.binder.Query(&plain)
	if err != nil {
		return nil, err
	}
	summarises := false
	shown.Tree.Root.Walk(func(n *logical.Node) { summarises = summarises || n.Aggregate != nil })
	wide := *body
	wide.Items, plain.Body = slices.Concat(body.Items, wholeRow(table, name)), &wide
	binder, limit := *c.binder, expr.Null(changelog.Int8.Type())
	if binder.Params = shown.Params; lock.SkipLocked && tree.Limit != nil {
		// The limit counts the rows that can be locked.
		if limit, err = binder.Value(tree.Limit, limit.Type); err != nil {
			return nil, err
		}
		plain.Limit = nil
	}
	bound, err := binder.Query(&plain)
	if summarises && sqlerr.Is(err, sqlerr.GroupingError) {
		return nil, sqlerr.Unsupported("FOR %s with aggregate functions", lock.Strength).At(lock.Position())
	} else if err != nil {
		return nil, err
	}
	q, columns := &oneOff{compiler: c, tree: bound.Tree}, shown.ClientColumns()
	return &compiled{
		Description: pgwire.Description{Parameters: bound.Params, Columns: columns}, reusable: true, explain: q.explain,
		run: func(ctx context.Context, run call) (string, error) {
			if err := c.tx.checkWritable(command, table.Temporary); err != nil {
				return "", err
			}
			if lock.NoWait || lock.SkipLocked {
				c.tx.data.LockTimeout = -time.Nanosecond
			}
			l := &locker{table: table.ID, width: len(columns), skips: lock.SkipLocked}
			err := l.read(ctx, q, run.params, limit)
			if err == nil {
				err = sendRows(run.results, columns, l.batches...)
			}
			return counted("SELECT", l.rows), err
		},
	}, nil
}

// lockedTable returns the one table of a query whose rows are each a row of that table.
func lockedTable(tree *ast.Query) (*ast.Select, *ast.Table, error) {
	lock := tree.Locking[0]
	refuse := func(what, hint string) (*ast.Select, *ast.Table, error) {
		return nil, nil, sqlerr.Unsupported("FOR %s%s", lock.Strength, what).WithHint("%s", hint).At(lock.Position())
	}
	const hint = "Select from one stored table, and put any other into a subquery in WHERE."
	body, ok := tree.Body.(*ast.Select)
	switch {
	case lock.Strength != "UPDATE" && lock.Strength != "NO KEY UPDATE":
		return refuse("", "Use FOR UPDATE.")
	case lock.SkipLocked && (tree.Offset != nil || tree.WithTies):
		return refuse(" SKIP LOCKED with OFFSET or WITH TIES", "Use LIMIT alone.")
	case len(tree.Locking) > 1:
		return refuse(" with a second locking clause", hint)
	case !ok || len(body.From) != 1 || tree.Stream != nil:
		return refuse(" on anything but one table", hint)
	case body.Distinct || body.DistinctOn != nil || body.GroupBy != nil || body.Having != nil:
		return refuse(" with DISTINCT, GROUP BY or HAVING", hint)
	}
	from, ok := body.From[0].(*ast.Table)
	if !ok || from.AsOf != nil || from.Sample != nil || len(from.Alias.Columns) > 0 ||
		tree.With != nil && slices.ContainsFunc(tree.With.Tables, func(t ast.CommonTable) bool { return t.Name.Name == from.Name.String() }) {
		return refuse(" on anything but one table", hint)
	}
	return body, from, nil
}

// wholeRow selects a value for each position of a table, under names that ORDER BY cannot mean.
func wholeRow(table *catalog.Relation, name ast.Ident) []ast.SelectItem {
	items := make([]ast.SelectItem, len(table.Columns))
	for i, column := range table.Columns {
		items[i] = ast.SelectItem{Expr: &ast.Literal{Pos: name.Pos, Kind: ast.Null}, Alias: ast.Ident{Name: "\x00" + strconv.Itoa(i)}}
		if !column.Dropped && column.Computed == nil {
			items[i].Expr = &ast.ColumnRef{Pos: name.Pos, Parts: []ast.Ident{name, {Pos: name.Pos, Name: column.Name}}}
		}
	}
	return items
}

// locker keeps the first columns of a query's rows, and locks the rows of the table that follow those.
type locker struct {
	table catalog.ID
	width int
	// skips passes over the rows that others hold, and stops at most.
	skips bool
	most  int64

	batches []*changelog.Batch
	rows    int64
}

var errLockedEnough = errors.New("enough rows are locked")

func (l *locker) read(ctx context.Context, q *oneOff, params []*changelog.Vector, limit *expr.Expr) error {
	query, err := q.ready(ctx, params)
	if err != nil {
		return err
	}
	most, err := expr.Value(limit, &query.Env)
	if err != nil {
		return err
	}
	if l.most = math.MaxInt64; !most.IsNull(0) {
		l.most = most.Words[0]
	}
	if l.most < 0 {
		return sqlerr.New(sqlerr.InvalidRowCountInLimit, "LIMIT must not be negative")
	}
	return q.tx.reading().Write(ctx, func(s *dyntable.Statement) error {
		l.batches, l.rows = nil, 0
		err := s.Read(ctx, query, func(b *changelog.Batch) error {
			if l.skips {
				return l.takeFree(s, b)
			}
			return l.take(s, b)
		})
		if errors.Is(err, errLockedEnough) {
			return nil
		}
		return err
	})
}

func (l *locker) take(s *dyntable.Statement, b *changelog.Batch) error {
	err := s.Lock(l.table, &changelog.Batch{Cols: b.Cols[l.width:], Weights: b.Weights})
	if err == nil {
		l.batches, l.rows = append(l.batches, (&changelog.Batch{Cols: b.Cols[:l.width], Weights: b.Weights}).Clone()), l.rows+b.Total()
	}
	return err
}

func (l *locker) takeFree(s *dyntable.Statement, b *changelog.Batch) error {
	one := changelog.NewBatch(b.Types())
	for i := 0; i < b.Len() && l.rows < l.most; i++ {
		one.Reset()
		one.AppendFrom(b, i, min(b.Weights[i], l.most-l.rows))
		if err := l.take(s, one); err != nil && !sqlerr.Is(err, sqlerr.LockNotAvailable) {
			return err
		}
	}
	if l.rows == l.most {
		return errLockedEnough
	}
	return nil
}
