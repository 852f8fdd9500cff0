package planner

import (
	"cmp"
	"maps"
	"slices"

	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/physical"
	"streamsql/planner/rewrite"
)

// inputs are the relations that some queries scan.
type inputs struct {
	physical.Options
}

func (c *Context) inputs(continuous bool, queries ...*logical.Query) (in inputs, err error) {
	in.Options = physical.Options{
		Continuous: continuous, Env: &c.Env, Interrupted: c.Interrupted,
		Relations: map[catalog.ID]*catalog.Relation{}, Traits: map[catalog.ID]connectors.Traits{},
	}
	if in.Interrupted == nil {
		in.Interrupted = func() error { return nil }
	}
	for _, q := range queries {
		q.Root.Walk(func(n *logical.Node) {
			if n.Scan != nil && err == nil && in.Relations[n.Scan.Relation] == nil {
				err = in.add(c, n.Scan.Relation)
			}
			if continuous && err == nil {
				err = checkSessionless(n)
			}
		})
	}
	return in, err
}

// checkSessionless refuses the functions that a continuous query, which outlives its session, cannot compute.
func checkSessionless(n *logical.Node) (err error) {
	n.HasExpr(func(e *expr.Expr) bool {
		return expr.Contains(e, func(e *expr.Expr) bool {
			if expr.ReadsSession(e) {
				err = sqlerr.Unsupported("%s in a continuous query", e.Name).
					WithHint("It reads the session or the catalog. Write its value as a literal.")
			}
			return err != nil
		})
	})
	return err
}

func (in inputs) add(c *Context, id catalog.ID) error {
	r := c.Relation(id)
	switch in.Relations[id] = r; {
	case r == nil:
		return sqlerr.New(sqlerr.UndefinedTable, "relation with OID %d does not exist", id)
	case r.Kind == catalog.SystemView && in.Continuous:
		return sqlerr.Unsupported("a continuous query on the system view %q", r.Name).WithHint("Read it with a plain SELECT.")
	case r.Kind != catalog.OutsideTable:
		return nil
	}
	traits, err := c.Describe(r)
	if err == nil && !traits.Readable && traits.Searches == 0 {
		return sqlerr.New(sqlerr.WrongObjectType, "table %q cannot be read", r.Name).
			WithDetail("Its connector, %q, is only for sinks.", r.Options["connector"])
	}
	in.Traits[id] = traits
	return err
}

func (in inputs) rewrite(q *logical.Query) (*rewrite.Program, error) {
	return rewrite.Rewrite(q, rewrite.Options{
		Continuous: in.Continuous, Env: in.Env, Relations: in.Relations, Required: in.Required, Updating: in.Updating,
		Interrupted: in.Interrupted,
	})
}

func (in inputs) unbounded() bool {
	for _, traits := range in.Traits {
		if !traits.Bounded {
			return true
		}
	}
	return false
}

func (in inputs) bounded() bool {
	return len(in.Traits) > 0 && len(in.Traits) == len(in.Relations) && !in.unbounded()
}

func (in inputs) result(b *physical.Builder) *Result {
	return &Result{Plan: b.Plan(), Late: b.Late, Notices: b.Notices, Bounded: in.bounded(), Unbounded: in.unbounded(), Reusable: !b.UsedParams}
}

// checkScans refuses a plan that reads all of a table in which rows can only be looked up.
func (in inputs) checkScans(p *plan.Plan) (err error) {
	p.Walk(func(n *plan.Node) {
		if n.Scan == nil {
			return
		}
		if traits, outside := in.Traits[n.Scan.Relation]; outside && !traits.Readable {
			err = sqlerr.New(sqlerr.WrongObjectType, "table %q cannot be read as a whole", in.Relations[n.Scan.Relation].Name).
				WithHint("Look its rows up with JOIN ... FOR SYSTEM_TIME AS OF PROCTIME().")
		}
	})
	return err
}

// endless returns the relation that a node scans, if a one-off read of that does not end.
func (in inputs) endless(n *plan.Node) *catalog.Relation {
	if n.Scan != nil {
		if traits, outside := in.Traits[n.Scan.Relation]; outside && !traits.Bounded && !traits.HasNow {
			return in.Relations[n.Scan.Relation]
		}
	}
	return nil
}

// checkEnds refuses a one-off plan that would never end: one that reads an endless
// source, unless its rows go straight on to a LIMIT.
func (in inputs) checkEnds(p *plan.Plan) error {
	if !in.unbounded() {
		return nil
	}
	endless := make([]*catalog.Relation, len(p.Nodes))
	refuse := func(r *catalog.Relation) error {
		return sqlerr.New(sqlerr.FeatureNotSupported, "the query would never end, because %q does not", r.Name).
			WithHint("Follow it with SUBSCRIBE or a materialized view, or read some rows with LIMIT and without grouping or sorting.")
	}
	for i, n := range p.Nodes {
		if endless[i] = in.endless(n); n.Recursion != nil {
			n.Recursion.Step.Walk(func(n *plan.Node) { endless[i] = cmp.Or(endless[i], in.endless(n)) })
		}
		for _, input := range n.Inputs {
			if endless[input] == nil {
				continue
			}
			if endless[i] = endless[input]; n.Aggregate != nil || n.TopN != nil && !servesLimit(p, n) || n.Over != nil || n.Match != nil || n.Session != nil {
				return refuse(endless[i])
			}
		}
	}
	if output := p.Outputs[0]; endless[output.Node] != nil && (output.Limit == nil || len(output.OrderBy) > 0) {
		return refuse(endless[output.Node])
	}
	return nil
}

// servesLimit reports whether a top-N only passes on, as they come, the rows that the output's LIMIT waits for.
func servesLimit(p *plan.Plan, n *plan.Node) bool {
	output := p.Outputs[0]
	return n.TopN.TakesFirst() && p.Nodes[n.Inputs[0]].AppendOnly && output.Limit != nil && n.TopN.Last-n.TopN.Offset-output.Offset >= *output.Limit
}

func dependencies(p *plan.Plan, queries []*logical.Query) []catalog.Dependency {
	columns := map[catalog.ID][]int{}
	for _, q := range queries {
		for _, d := range q.DependsOn {
			columns[d.ID] = append(columns[d.ID], d.Columns...)
		}
	}
	for _, n := range p.Nodes {
		switch {
		case n.Scan != nil:
			columns[n.Scan.Relation] = append(columns[n.Scan.Relation], n.Scan.Columns...)
		case n.Lookup != nil:
			columns[n.Lookup.Relation] = append(columns[n.Lookup.Relation], n.Lookup.Columns...)
		}
	}
	var list []catalog.Dependency
	for _, id := range slices.Sorted(maps.Keys(columns)) {
		slices.Sort(columns[id])
		list = append(list, catalog.Dependency{ID: id, Columns: slices.Compact(columns[id])})
	}
	return list
}
