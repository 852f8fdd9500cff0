package session

import (
	"context"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner/bind"
)

// namedStatement is the outcome of PREPARE.
type namedStatement struct {
	*statement
	listed pgcatalog.Prepared
}

func (s *session) Prepared() (list []pgcatalog.Prepared) {
	for _, st := range s.prepared {
		list = append(list, st.listed)
	}
	for _, p := range s.client.Prepared() {
		list = append(list, pgcatalog.Prepared{Name: p.Name, Text: p.Text, At: p.At, Parameters: p.Parameters, Results: changelog.TypesOf(p.Columns)})
	}
	return list
}

func (s *session) prepare(tree *ast.Prepare) (err error) {
	name := tree.Name.Name
	if s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	}
	declared := make([]changelog.Type, len(tree.Types))
	for i, t := range tree.Types {
		if declared[i], err = bind.Type(t); err != nil {
			return err
		}
	}
	st := &statement{session: s, parsed: &parsed{tree: tree.Statement}}
	if err := st.describe(declared); err != nil {
		return err
	}
	s.prepared[name] = &namedStatement{st, pgcatalog.Prepared{
		Name: name, Text: tree.Text, At: time.Now(), Parameters: st.params, Results: changelog.TypesOf(st.compiled.Columns), FromSQL: true,
	}}
	return nil
}

func errNotPrepared(name string) error {
	return sqlerr.New(sqlerr.InvalidStatementName, "prepared statement %q does not exist", name)
}

func (c *compiler) execute(tree *ast.Execute) (*compiled, error) {
	st := c.prepared[tree.Name.Name]
	if st == nil {
		return nil, errNotPrepared(tree.Name.Name)
	}
	if len(tree.Args) != len(st.params) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "wrong number of parameters for prepared statement %q", tree.Name.Name).
			WithDetail("Expected %d parameters but got %d.", len(st.params), len(tree.Args))
	}
	inner, err := st.compile()
	if err != nil {
		return nil, unplaced(err)
	}
	args := make([]*expr.Expr, len(tree.Args))
	for i, arg := range tree.Args {
		if args[i], err = c.binder.Value(arg, st.params[i]); err != nil {
			return nil, err
		}
	}
	withArgs := func(ctx context.Context, outer call) (_ call, err error) {
		env := c.env(outer.params)
		env.Session = c.system(ctx)
		outer.params = make([]*changelog.Vector, len(args))
		for i, arg := range args {
			if outer.params[i], err = expr.Value(arg, &env); err != nil {
				break
			}
		}
		return outer, err
	}
	return &compiled{
		Description: pgwire.Description{Columns: inner.Columns},
		run: func(ctx context.Context, outer call) (string, error) {
			own, err := withArgs(ctx, outer)
			if err != nil {
				return "", err
			}
			return inner.run(ctx, own)
		},
		explain: func(ctx context.Context, outer call) ([]string, error) {
			own, err := withArgs(ctx, outer)
			if err != nil {
				return nil, err
			}
			return inner.explain(ctx, own)
		},
	}, nil
}

// unplaced returns err without its position, which is in the text of another statement.
func unplaced(err error) error {
	e := *sqlerr.From(err)
	e.Position = 0
	return &e
}

func (s *session) deallocate(name string) (string, error) {
	if name == "" {
		s.deallocateAll()
		return "DEALLOCATE ALL", nil
	}
	if s.prepared[name] == nil && !s.client.Deallocate(name) {
		return "", errNotPrepared(name)
	}
	delete(s.prepared, name)
	return "DEALLOCATE", nil
}

func (s *session) deallocateAll() {
	clear(s.prepared)
	s.client.DeallocateAll()
}
