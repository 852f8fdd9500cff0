package session

import (
	"context"
	"errors"
	"io"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/query"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/pgwire"
	"streamsql/planner"
	"streamsql/planner/bind"
)

var (
	changelogOption = option.Enum("changelog", "How changes are spelled.", changelog.Retract, changelog.Upsert, changelog.Append).Default("retract")
	snapshotOption  = option.Bool("snapshot", "Whether the present result comes first.").Default("true")

	opColumn = changelog.Column{Name: "op", Type: changelog.Text.Type()}
)

// optionValues returns a statement's options, having checked them against their declarations.
func optionValues(list []ast.Option, declared option.Set) (option.Values, error) {
	values := option.Values{}
	for _, o := range list {
		if _, twice := values[o.Key]; twice {
			return nil, errRedundantOption(o)
		}
		if values[o.Key] = o.Value; o.Kind == ast.OptionBare {
			values[o.Key] = "true"
		}
		if _, err := declared.Check(values); err != nil {
			return nil, sqlerr.From(err).At(o.Position())
		}
	}
	return values, nil
}

func errRedundantOption(o ast.Option) error {
	return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(o.Position())
}

// subscribing is a bound SUBSCRIBE.
type subscribing struct {
	*compiler
	bound    *bind.Query
	mode     changelog.Mode
	snapshot bool
	columns  []changelog.Column
}

func (c *compiler) bindSubscribe(tree *ast.Subscribe) (*subscribing, error) {
	options, err := optionValues(tree.Options, option.Set{changelogOption, snapshotOption})
	if err != nil {
		return nil, err
	}
	bound, err := c.binder.Query(tree.Query)
	if err != nil {
		return nil, err
	}
	return &subscribing{
		compiler: c, bound: bound, mode: changelogOption.Get(options), snapshot: snapshotOption.Get(options),
		columns: slices.Concat([]changelog.Column{opColumn}, bound.Columns()),
	}, nil
}

func (s *subscribing) plan(ctx context.Context, params []*changelog.Vector) (*plan.Plan, error) {
	planned, err := planner.Continuous(s.planning(s.env(params), ctx.Err), planner.Target{Kind: planner.Subscriber, Query: s.bound.Tree, Changelog: s.mode})
	if err != nil {
		return nil, err
	}
	if planned.Late != nil {
		return nil, sqlerr.Unsupported("LATE ROWS INTO in a subscription").WithHint("Create a materialized view with that clause, and subscribe to it.")
	}
	s.notices(planned.Notices)
	return planned.Plan, nil
}

func (s *subscribing) explain(ctx context.Context, c call) ([]string, error) {
	p, err := s.plan(ctx, c.params)
	if err != nil {
		return nil, err
	}
	return planner.Explain(p, s.relation, nil), nil
}

func (s *subscribing) start(ctx context.Context, params []*changelog.Vector) (*subscription, error) {
	p, err := s.plan(ctx, params)
	if err != nil {
		return nil, err
	}
	env := s.env(params)
	env.Setting = nil
	changes, err := s.engine.Subscribe(ctx, query.Query{Plan: p, Env: env, MemoryLimit: s.settings.MaxQueryMemory}, s.snapshot)
	role, checked := s.settings.Current.ID, s.binder.Catalog
	return &subscription{changes: changes, permitted: func() error {
		if now := s.catalog(); now != checked {
			if err := now.RightsOf(role).CheckReads(s.bound.DependsOn); err != nil {
				return err
			}
			checked = now
		}
		return nil
	}}, err
}

func (c *compiler) subscribe(tree *ast.Subscribe) (*compiled, error) {
	s, err := c.bindSubscribe(tree)
	if err != nil {
		return nil, err
	}
	return &compiled{Description: pgwire.Description{Parameters: s.bound.Params, Columns: s.columns}, explain: s.explain, run: s.run}, nil
}

func (s *subscribing) run(ctx context.Context, c call) (string, error) {
	sub, err := s.start(ctx, c.params)
	if err != nil {
		return "", err
	}
	defer sub.changes.Close()
	_, live := c.results.(pgwire.LiveResults)
	if _, copying := c.results.(*copyOut); !copying && !live {
		s.send(severityNotice, sqlerr.Notice("SUBSCRIBE runs until it is cancelled, and psql shows no row before then").
			WithHint("Use COPY (SUBSCRIBE ...) TO STDOUT to see rows as they come."))
	}
	if err := c.results.Begin(s.columns); err != nil {
		return "", err
	}
	for rows := int64(0); ; {
		if err := c.results.Flush(); err != nil {
			return "", err
		}
		b, err := sub.next(ctx, true)
		if errors.Is(err, io.EOF) {
			return counted("SELECT", rows), nil
		}
		if err == nil {
			err = c.results.Write(b)
		}
		if err != nil {
			return "", err
		}
		rows += int64(b.Len())
	}
}

// subscription gives changes as rows whose first column is the operation.
type subscription struct {
	changes *dyntable.Subscription
	// permitted fails once the subscriber has lost the right to read what it follows.
	permitted func() error
	// rest is the batch, if any, of which a cursor has fetched only some rows.
	rest    *changelog.Batch
	fetched int
}

// next is as [dyntable.Subscription.Next].
func (s *subscription) next(ctx context.Context, wait bool) (*changelog.Batch, error) {
	b, ops, err := s.changes.Next(ctx, wait)
	if err != nil || b == nil {
		return nil, err
	}
	if err := s.permitted(); err != nil {
		return nil, err
	}
	spelled := changelog.NewVector(opColumn.Type)
	for _, op := range ops {
		spelled.AppendText(op.String())
	}
	return &changelog.Batch{Cols: slices.Concat([]*changelog.Vector{spelled}, b.Cols), Weights: b.Weights}, nil
}
