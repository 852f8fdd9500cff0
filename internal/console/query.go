package console

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/parser/mysql"
	"streamsql/pgwire"
)

// farewellTimeout is how long a call that has been cancelled waits for its client to read.
const farewellTimeout = time.Second

type queryRequest struct {
	SQL string
	// Live asks that a query at the end be followed, and not only read.
	Live bool
}

// runEditor runs the user's SQL, in place of any that is still running.
func runEditor(w http.ResponseWriter, r *http.Request, l *login) error {
	l.editor.Cancel()
	return l.editor.serve(w, r)
}

func runMonitor(w http.ResponseWriter, r *http.Request, l *login) error { return l.monitor.serve(w, r) }

func cancelEditor(w http.ResponseWriter, _ *http.Request, l *login) error {
	l.editor.Cancel()
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// serve runs the SQL of a request, and answers with a line of JSON for each [event].
func (c *connection) serve(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[queryRequest](w, r, maxQueryBytes)
	if err != nil {
		return err
	}
	return c.call(r.Context(), func(ctx context.Context) error {
		defer unblockWrites(ctx, w)()
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds live rows back.
		// A failed write ends the request's context, and with it the statement.
		out := &stream{w: w}
		c.notify = func(_ string, notice *sqlerr.Error) { _ = out.send(event{Notice: messageOf(notice)}) }
		if err := c.runScript(ctx, request, out); err != nil {
			_ = out.send(event{Error: messageOf(sqlerr.From(err))})
		}
		_ = out.send(event{Transaction: string(c.status)})
		return nil
	})
}

// unblockWrites keeps a client that does not read from holding a session once ctx has ended.
func unblockWrites(ctx context.Context, w http.ResponseWriter) (stop func()) {
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(done)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(farewellTimeout)) // If it fails, so does the write.
	})
	return func() {
		if !cancel() {
			<-done
		}
	}
}

// runScript runs statements as psql would from a file, up to the first error.
func (c *connection) runScript(ctx context.Context, request queryRequest, out *stream) error {
	trees, err := mysql.ParseScript(request.SQL, *c.dialect.Load(), "")
	if err != nil {
		return err
	}
	for i, tree := range trees {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A refusal to follow a query would fail an open transaction.
		query, isQuery := tree.(*ast.QueryStatement)
		if isQuery && request.Live && i == len(trees)-1 && c.status == pgwire.TxIdle {
			if followed, err := c.follow(ctx, query, out); followed {
				return err
			}
		}
		r := &result{out: out}
		_, r.Endless = tree.(*ast.Subscribe)
		if err := c.send(ctx, tree.Origin().Text, tree.Position()-1, r); err != nil {
			return err
		}
	}
	return nil
}

// send runs a statement whose text begins at an offset in the request's.
func (c *connection) send(ctx context.Context, text string, offset int, r *result) error {
	r.zone = c.zone.Load()
	tag, err := c.run(ctx, text, r)
	if err = cmp.Or(err, r.Flush()); err == nil {
		return r.out.send(event{End: &ending{Tag: tag, Truncated: r.truncated}})
	}
	placed := *sqlerr.From(err)
	placed.Position = offset + max(placed.Position, 1)
	return &placed
}

// follow subscribes to a query. If that is refused it says why, and returns false.
func (c *connection) follow(ctx context.Context, query *ast.QueryStatement, out *stream) (bool, error) {
	const before, after = "SUBSCRIBE (", ")"
	r := &result{out: out, heading: heading{Endless: true, Followed: true, Order: orderOf(query.Query)}}
	err := c.send(ctx, before+query.Text+after, query.Position()-1-len(before), r)
	if err == nil || r.formats != nil || ctx.Err() != nil {
		return true, err
	}
	if refusal := sqlerr.From(err); refusal.Code == sqlerr.FeatureNotSupported {
		c.Notice("NOTICE", sqlerr.New(refusal.Code, "this query is read once, and not followed").WithDetail("%s", refusal.Message))
	}
	return false, nil // Any other error comes again.
}

// sortKey is a column of a result, by its name or else by its position from 1.
type sortKey struct {
	Name       string `json:"name,omitempty"`
	Position   int    `json:"position,omitempty"`
	Descending bool   `json:"descending"`
	NullsFirst bool   `json:"nullsFirst"`
}

// orderOf returns ORDER BY, with neither name nor position for an expression.
// A subscription has no order, so the page does the sorting.
func orderOf(query *ast.Query) (keys []sortKey) {
	for _, item := range query.OrderBy {
		key := sortKey{Descending: item.Descending, NullsFirst: item.NullsComeFirst()}
		switch e := item.Expr.(type) {
		case *ast.ColumnRef:
			key.Name = e.Parts[len(e.Parts)-1].Name
		case *ast.Literal:
			key.Position, _ = strconv.Atoi(e.Value) // The planner refuses any other constant.
		}
		keys = append(keys, key)
	}
	return keys
}
