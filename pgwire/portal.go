package pgwire

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/guard"
	"streamsql/internal/pgtype"
	"streamsql/internal/sqlerr"
)

// portal is a prepared statement with its arguments. It lasts until it is closed
// or its transaction ends.
type portal struct {
	*prepared
	arguments []*changelog.Vector
	formats   formats
	// started says that Run has been called.
	started bool
	// suspended is that call, while it waits for another Execute.
	suspended *limitedRun
}

func (c *conn) handleBind() error {
	var bind pgproto3.Bind
	if err := c.in.decode(&bind); err != nil {
		return err
	}
	c.report(guard.Run(func() error { return c.bind(&bind) }), "")
	return nil
}

func (c *conn) bind(bind *pgproto3.Bind) error {
	statement, err := c.findStatement(bind.PreparedStatement)
	if err != nil {
		return err
	}
	name := bind.DestinationPortal
	if name != "" && c.portals[name] != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, "portal %q already exists", name)
	}
	if len(bind.Parameters) != len(statement.Parameters) {
		return protocolViolation("bind message supplies %d parameters, but prepared statement %q requires %d",
			len(bind.Parameters), bind.PreparedStatement, len(statement.Parameters))
	}
	if err := formats(bind.ParameterFormatCodes).check(len(bind.Parameters), "parameter"); err != nil {
		return err
	}
	if statement.Columns != nil {
		if err := formats(bind.ResultFormatCodes).check(len(statement.Columns), "result column"); err != nil {
			return err
		}
	}
	arguments := changelog.NewBatch(statement.Parameters).Cols
	for i, value := range bind.Parameters {
		if err := c.readArgument(arguments[i], value, formats(bind.ParameterFormatCodes).of(i)); err != nil {
			if err.Detail == "" {
				return err.WithDetail("The value is that of parameter $%d.", i+1)
			}
			return err
		}
	}
	c.closePortal(name)
	c.portals[name] = &portal{prepared: statement, arguments: arguments, formats: bind.ResultFormatCodes}
	c.out.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) readArgument(v *changelog.Vector, value []byte, format int16) *sqlerr.Error {
	switch {
	case value == nil:
		v.AppendNull()
		return nil
	case format == pgproto3.BinaryFormat:
		return pgtype.Decoder(v.Type, c.zone.Load())(v, value)
	}
	return pgtext.Parser(v.Type, c.zone.Load())(v, value)
}

func (c *conn) findPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, "portal %q does not exist", name)
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil && p.suspended != nil {
		p.suspended.close()
	}
	delete(c.portals, name)
}

func (c *conn) closePortals() {
	for name := range c.portals {
		c.closePortal(name)
	}
}

func (c *conn) handleExecute() error {
	var execute pgproto3.Execute
	if err := c.in.decode(&execute); err != nil {
		return err
	}
	p, err := c.findPortal(execute.Portal)
	if err != nil {
		c.report(err, "")
		return nil
	}
	if err := c.execute(p, max(0, int(int32(execute.MaxRows)))); err != nil {
		c.closePortal(execute.Portal)
		c.report(err, p.text)
	}
	return nil
}

// execute sends up to limit rows of a portal, or all of them if limit is 0.
func (c *conn) execute(p *portal, limit int) error {
	switch {
	case p.statement == nil:
		c.out.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case p.suspended != nil && c.status == TxFailed:
		return sqlerr.New(sqlerr.InFailedTransaction,
			"current transaction is aborted, commands ignored until end of transaction block")
	case p.suspended != nil:
		return c.resume(p, limit)
	case p.started && p.Columns != nil:
		return c.complete("SELECT 0", nil)
	case p.started:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "portal cannot be run again")
	}
	p.started = true
	if limit > 0 && p.Columns != nil {
		p.suspended = c.newLimitedRun(p)
		return c.resume(p, limit)
	}
	last := c.in.syncFollows()
	return c.call(func(ctx context.Context) error {
		return c.complete(p.statement.Run(ctx, p.arguments, last, &results{conn: c, ctx: ctx, portal: p}))
	})
}

// limitedRun is a call of Run, as a coroutine that yields when it has sent as many rows as were asked for.
type limitedRun struct {
	results results
	cancel  context.CancelFunc
	next    func() (struct{}, bool)
	stop    func()
	// tag and err are what Run returned.
	tag string
	err error
}

func (c *conn) newLimitedRun(p *portal) *limitedRun {
	ctx, cancel := context.WithCancel(c.ctx)
	run := &limitedRun{results: results{conn: c, ctx: ctx, portal: p}, cancel: cancel}
	run.next, run.stop = iter.Pull(func(yield func(struct{}) bool) {
		run.results.yield = yield
		run.err = guard.Run(func() (err error) {
			run.tag, err = p.statement.Run(ctx, p.arguments, false, &run.results)
			return err
		})
	})
	return run
}

// close lets Run unwind with [ErrPortalClosed], and not with a cancellation, which is a failure.
func (run *limitedRun) close() {
	run.stop()
	run.cancel()
}

func (c *conn) resume(p *portal, limit int) error {
	run := p.suspended
	run.results.limit, run.results.sent = limit, 0

	c.monitor.beginCall(run.cancel)
	defer c.monitor.endCall()
	if _, suspended := run.next(); suspended {
		c.out.send(&pgproto3.PortalSuspended{})
		return nil
	}
	run.close()
	p.suspended = nil
	return c.complete(run.tag, run.err)
}
