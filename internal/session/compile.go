package session

import (
	"context"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/pgcatalog"
	"streamsql/internal/session/ddl"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

// compiler makes statements ready to run, against one version of the definitions.
type compiler struct {
	*session
	binder *bind.Context
	// supplied are the relations that only the statement at hand knows.
	supplied []*catalog.Relation
}

func (s *session) newCompiler(definitions *catalog.Catalog, params []changelog.Type) *compiler {
	return &compiler{session: s, binder: &bind.Context{
		Catalog: definitions, Database: databaseName, TempSchema: s.tempSchema, SearchPath: s.settings.SearchPath,
		System: pgcatalog.Relation, Env: s.env(nil), Params: params,
		Permit: definitions.RightsOf(s.settings.Current.ID).Check,
	}}
}

func (c *compiler) compile(tree ast.Statement) (*compiled, error) {
	switch tree := tree.(type) {
	case *ast.QueryStatement:
		if len(tree.Query.Locking) > 0 {
			return c.lockingQuery(tree.Query)
		}
		if bind.Writes(tree.Query.With) {
			return c.write(tree)
		}
		return c.query(tree.Query)
	case *ast.Insert, *ast.Update, *ast.Merge:
		return c.write(tree)
	case *ast.Delete:
		if c.namesBadRows(tree.Table) {
			return c.deleteBadRows(tree)
		}
		return c.write(tree)
	case *ast.Copy:
		return c.copy(tree)
	case *ast.Subscribe:
		return c.subscribe(tree)
	case *ast.Explain:
		return c.explain(tree)
	case *ast.Declare:
		return c.declare(tree)
	case *ast.Fetch:
		return c.fetch(tree)
	case *ast.Execute:
		return c.execute(tree)
	case *ast.Show:
		return c.show(tree)
	case *ast.ShowObjects, *ast.ShowCreate, *ast.Describe:
		return c.showObjects(tree)
	}
	if ddl.Defines(tree) && !isBackup(tree) {
		return c.definition(tree, nil)
	}
	s := c.session
	return &compiled{reusable: true, run: func(ctx context.Context, c call) (string, error) {
		return s.command(ctx, tree, c.last && !s.tx.explicit)
	}}, nil
}
