// Package planner turns a bound query into the physical plan that the engine runs.
//
// Package bind makes a [logical.Query] of a statement, package rewrite reduces it to
// a few kinds of node in a good order, and package physical chooses the operators
// while it derives keys, changelog kinds and time columns. This package is the
// front of the last two. It never changes a query that it is given.
package planner

import (
	"cmp"
	"fmt"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/explain"
	"streamsql/planner/logical"
	"streamsql/planner/physical"
	"streamsql/planner/rewrite"
)

// Context is what planning depends on besides the query.
type Context struct {
	// Relation returns a relation, system views included, or nil.
	Relation func(catalog.ID) *catalog.Relation
	// Describe returns the traits of an outside table.
	Describe func(*catalog.Relation) (connectors.Traits, error)
	// Env gives the zone, which is kept with the plan, and the parameters that a LIMIT
	// or OFFSET reads. Other parameters stay in the plan.
	Env expr.Env
	// Interrupted, if set, is asked now and then. An error ends the planning.
	Interrupted func() error
}

// Result is a plan and what is known of it.
type Result struct {
	Plan *plan.Plan
	// Shapes has an entry for each target of a continuous query.
	Shapes []Shape
	// Late is set if the query says LATE ROWS INTO.
	Late *LateRows
	// Bounded says that there are inputs, and that all are bounded outside tables.
	// Unbounded says that some input is an outside table that does not end.
	Bounded, Unbounded bool
	// DependsOn is set for a continuous query: what its queries name, and the relations
	// and columns that its plan reads. It does not list the targets.
	DependsOn []catalog.Dependency
	Notices   []string
	// Reusable says that the plan holds for any values of the parameters.
	Reusable bool
}

// Shape describes the rows that a target is given. Its fields are those of a
// materialized view's [catalog.Relation].
type Shape = physical.Shape

// LateRows describes the table of LATE ROWS INTO, which is append-only and has no
// key. The caller makes it, and puts its ID into Plan.Outputs[Output].Target.
type LateRows = physical.LateRows

// TargetKind is what a continuous query feeds.
type TargetKind uint8

// The kinds.
const (
	MaterializedView TargetKind = iota
	Sink
	StoredTable
	Subscriber
)

// Target is one query of a job, and where its rows go.
type Target struct {
	Kind TargetKind
	// Query has a column, already cast, for each column of the target that is not
	// computed, dropped or metadata.
	Query *logical.Query
	// ID becomes the output's Target; it is 0 for a subscriber. Name is for messages.
	ID   catalog.ID
	Name string
	// Key is the declared primary key of a sink or stored table, as positions in Query.Columns.
	Key []int
	// Writes is a sink's [connectors.Traits.Writes].
	Writes []changelog.Mode
	// Changelog is the 'changelog' option of a sink or subscriber, or empty. For a
	// stored table that is append-only it is Append.
	Changelog changelog.Mode
}

// OneOff plans a query that runs once. The plan has one output, for the client.
func OneOff(c *Context, q *logical.Query) (*Result, error) {
	in, err := c.inputs(false, q)
	if err != nil {
		return nil, err
	}
	program, err := in.rewrite(q)
	if err != nil {
		return nil, err
	}
	b := physical.NewBuilder(in.Options, program)
	if err := b.AddOneOff(program); err != nil {
		return nil, err
	}
	result := in.result(b)
	return result, cmp.Or(in.checkScans(result.Plan), in.checkEnds(result.Plan))
}

// Continuous plans one job. Its first outputs are those of targets, in order.
func Continuous(c *Context, targets ...Target) (*Result, error) {
	queries := make([]*logical.Query, len(targets))
	for i, t := range targets {
		queries[i] = t.Query
	}
	in, err := c.inputs(true, queries...)
	if err != nil {
		return nil, err
	}
	programs := make([]*rewrite.Program, len(targets))
	for i, q := range queries {
		if programs[i], err = in.rewrite(q); err != nil {
			return nil, err
		}
	}
	b := physical.NewBuilder(in.Options, programs...)
	shapes := make([]Shape, len(targets))
	for i, t := range targets {
		d, err := t.destination()
		if err != nil {
			return nil, err
		}
		if shapes[i], err = b.AddContinuous(programs[i], d); err != nil {
			return nil, err
		}
	}
	result := in.result(b)
	result.Shapes, result.DependsOn = shapes, dependencies(result.Plan, queries)
	return result, in.checkScans(result.Plan)
}

func (t Target) destination() (physical.Destination, error) {
	d := physical.Destination{ID: t.ID, Key: t.Key}
	switch t.Kind {
	case MaterializedView:
		return d, nil
	case Sink:
		d.Title, d.Modes = fmt.Sprintf("sink %q", t.Name), t.Writes
	case StoredTable:
		d.Title, d.Modes = fmt.Sprintf("table %q", t.Name), []changelog.Mode{changelog.Retract, changelog.Append}
	case Subscriber:
		d.Title, d.Modes = "the subscription", []changelog.Mode{changelog.Retract, changelog.Upsert, changelog.Append}
	}
	switch {
	case len(d.Modes) == 0:
		return d, sqlerr.New(sqlerr.WrongObjectType, "%s cannot be written", d.Title)
	case t.Changelog == "":
	case slices.Contains(d.Modes, t.Changelog):
		d.Modes = []changelog.Mode{t.Changelog}
	default:
		return d, sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot carry the changelog '%s'", d.Title, t.Changelog).
			WithHint("Use %s.", physical.ModeNames(d.Modes))
	}
	return d, nil
}

// Inputs tells, without planning, what [Result] says in Bounded and Unbounded. They
// decide whether an INSERT is a job.
func Inputs(c *Context, q *logical.Query) (bounded, unbounded bool, err error) {
	in, err := c.inputs(false, q)
	if err != nil {
		return false, false, err
	}
	return in.bounded(), in.unbounded(), nil
}

// Explain describes a plan, a line for each operator, with its keys, changelog kind
// and state. Relation is as in [Context]. If note is not nil, what it returns for a
// node is added to that node's line.
func Explain(p *plan.Plan, relation func(catalog.ID) *catalog.Relation, note func(node int) string) []string {
	return explain.Lines(p, relation, note)
}
