package session

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/session/settings"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner/bind"
)

// statement is a parsed statement with the types of its parameters, which stay as
// they were first described.
type statement struct {
	session *session
	*parsed
	params []changelog.Type
}

// compiled is a statement that is ready to run.
type compiled struct {
	pgwire.Description
	run func(ctx context.Context, c call) (tag string, err error)
	// explain is nil if the statement has no plan.
	explain func(ctx context.Context, c call) ([]string, error)

	// If it is reusable, it holds for as long as these three do.
	reusable bool
	catalog  *catalog.Catalog
	settings *settings.Values
	declared []changelog.Type
}

// call is one run of a statement.
type call struct {
	params  []*changelog.Vector
	results pgwire.Results
	// last says that an implicit transaction ends with the statement.
	last bool
}

func (st *statement) Describe(_ context.Context, declared []changelog.Type) (description pgwire.Description, err error) {
	err = guard.Run(func() error {
		if err := st.session.checkNotFailed(st.tree); err != nil {
			return err
		}
		err := st.describe(declared)
		if err == nil {
			description = st.compiled.Description
		}
		return err
	})
	return description, err
}

// describe settles the types of the parameters.
func (st *statement) describe(declared []changelog.Type) error {
	used := st.tree.Origin().Params
	if used > math.MaxUint16 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a statement can have at most %d parameters", math.MaxUint16)
	}
	st.params = make([]changelog.Type, max(used, len(declared)))
	copy(st.params, declared)
	c, err := st.compile()
	if err == nil {
		st.params = c.Parameters
	}
	return err
}

// compile returns the statement as it is to run now.
func (st *statement) compile() (*compiled, error) {
	s := st.session
	definitions := s.catalog()
	if c := st.compiled; c != nil && c.reusable && c.catalog == definitions && c.settings.PlansAs(s.settings.Values) &&
		(sameTypes(c.Parameters, st.params) || sameTypes(c.declared, st.params)) {
		return c, nil
	}
	c, err := s.newCompiler(definitions, st.params).compile(st.tree)
	if err != nil {
		return nil, err
	}
	if c.Parameters == nil {
		c.Parameters = st.params
	}
	c.catalog, c.settings, c.declared = definitions, s.settings.Values, st.params
	st.compiled = c
	return c, nil
}

func sameTypes(a, b []changelog.Type) bool { return slices.EqualFunc(a, b, changelog.Type.Equal) }

// Run leaves a transaction in which it fails to Sync, which always comes next.
func (st *statement) Run(ctx context.Context, params []*changelog.Vector, last bool, results pgwire.Results) (tag string, err error) {
	s := st.session
	stop(&s.idle)
	if err := s.checkNotFailed(st.tree); err != nil {
		return "", err
	}
	if timeout := s.settings.StatementTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	if s.tx == nil {
		s.begin()
	}
	s.limitTransaction()
	s.activity.running(st.tree.Origin().Text, s.tx)
	err = guard.Run(func() (err error) {
		if tag, err = st.run(ctx, call{params: params, results: results, last: last}); err != nil || s.tx == nil {
			return err
		}
		s.tx.statements++
		if last && !s.tx.explicit {
			return s.commit(ctx)
		}
		return nil
	})
	if errors.Is(err, pgwire.ErrPortalClosed) {
		return tag, nil
	}
	s.reportSettings()
	return tag, err
}

func (st *statement) run(ctx context.Context, run call) (string, error) {
	for first := true; ; first = false {
		c, err := st.compile()
		if err != nil {
			return "", err
		}
		if first {
			st.session.notices(bind.HintNotices(st.tree))
		}
		if tag, err := c.run(ctx, run); !errors.Is(err, errRebind) {
			return tag, err
		}
	}
}

func (s *session) checkNotFailed(tree ast.Statement) error {
	if s.tx == nil || !s.tx.failed {
		return nil
	}
	switch tree.(type) {
	case *ast.Commit, *ast.Rollback, *ast.RollbackTo:
		return nil
	}
	return sqlerr.New(sqlerr.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

// counted returns a command tag that ends with a number of rows.
func counted(command string, rows int64) string { return command + " " + strconv.FormatInt(rows, 10) }
