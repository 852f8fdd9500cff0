// Package physical chooses the operators for a rewritten query.
//
// It works from the leaves up. Each step turns its inputs' [stream]s into one, and so
// derives what the next choice depends on: keys, whether rows are ever retracted, and
// which columns are times and window ends.
package physical

import (
	"encoding/json"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/rewrite"
	"streamsql/planner/scalar"
)

// Options are what building depends on besides the queries.
type Options struct {
	Continuous bool
	Env        *expr.Env
	// Relations has every relation that the queries scan, and Traits every outside table among them.
	Relations map[catalog.ID]*catalog.Relation
	Traits    map[catalog.ID]connectors.Traits
	// Interrupted is asked at each node. An error ends the building.
	Interrupted func() error
}

// Builder makes one plan of one or more queries.
type Builder struct {
	Options
	// Notices are for the user. UsedParams says that the plan depends on the value of a parameter.
	Notices    []string
	UsedParams bool
	// Late is set by a query that says LATE ROWS INTO.
	Late *LateRows

	plan plan.Plan
	// scanned holds, for each relation, the columns that all of its scans read between them.
	scanned map[catalog.ID][]int
	// equal finds an earlier node by its description. It is nil if no relation is read twice.
	equal   map[string]int
	classes class

	// The rest is of the query being built.
	program *rewrite.Program
	// lastID is the lowest ID given to a column of the builder's own; those are negative.
	lastID logical.ID
	// built holds the streams of the nodes that are asked for more than once.
	built map[*logical.Node]stream
	// punctual holds the windows that must remove late rows, for an operator that closes them: each
	// with that operator if it is an aggregate.
	punctual map[*logical.Node]*logical.Aggregate
	// counting holds, for each query with grouping sets, the aggregate that counts its late rows.
	counting map[logical.ID]*logical.Aggregate
	// working is the working table of the recursion whose step is being built.
	working logical.ID
}

// LateRows is the table of LATE ROWS INTO.
type LateRows struct {
	Name    logical.Name
	Columns []changelog.Column
	// Output is its place in the plan's outputs, once [Builder.Plan] has returned.
	Output int
	node   int
}

// NewBuilder prepares to build the given programs, so that each source is read once for all of them.
func NewBuilder(options Options, programs ...*rewrite.Program) *Builder {
	b := &Builder{Options: options, scanned: map[catalog.ID][]int{}}
	note := func(n *logical.Node) {
		if n.Scan == nil {
			return
		}
		positions, again := b.scanned[n.Scan.Relation]
		if again && b.equal == nil {
			b.equal = map[string]int{}
		}
		positions = slices.Concat(positions, n.Scan.Positions)
		slices.Sort(positions)
		b.scanned[n.Scan.Relation] = slices.Compact(positions)
	}
	for _, p := range programs {
		p.Walk(note)
	}
	return b
}

func (b *Builder) build(p *rewrite.Program) (stream, error) {
	b.program, b.built, b.punctual, b.counting = p, map[*logical.Node]stream{}, map[*logical.Node]*logical.Aggregate{}, nil
	b.UsedParams = b.UsedParams || p.UsedParams
	return b.lower(p.Root)
}

// lower returns the stream of n's needed columns.
func (b *Builder) lower(n *logical.Node) (stream, error) {
	s, err := b.lowerAll(n)
	if err == nil {
		err = b.Interrupted()
	}
	return s.only(b.program.Needed[n]), err
}

func (b *Builder) lowerAll(n *logical.Node) (stream, error) {
	switch {
	case b.readsWatermark(n):
		return b.watermarkReader(n)
	case n.Scan != nil:
		return b.scan(n, nil), nil
	case n.Values != nil:
		return b.values(n.Values), nil
	case n.Ref != nil:
		return b.ref(n)
	case n.Filter != nil:
		return b.filter(n)
	case n.Join != nil:
		return b.join(n)
	case n.Aggregate != nil:
		return b.aggregate(n)
	case n.SetOperation != nil:
		return b.union(n)
	case n.Recursion != nil:
		return b.recursion(n)
	case n.Window != nil:
		return b.window(n)
	case n.TopN != nil:
		return b.topN(n)
	}
	input, err := b.lower(n.Inputs[0])
	switch {
	case err != nil:
		return stream{}, err
	case n.Compute != nil:
		return b.compute(input, n.Compute.Bindings, b.program.Needed[n]), nil
	case n.TableFunction != nil:
		return b.tableFunction(input, n), nil
	case n.Repeat != nil:
		return b.repeat(input, n.Repeat), nil
	case n.Over != nil:
		return b.over(input, n.Over), nil
	case n.Match != nil:
		return b.match(input, n.Match)
	}
	return stream{}, sqlerr.New(sqlerr.InternalError, "the rewritten query has a node of no known kind")
}

// lowerOnce is lower for a node whose stream may be asked for again.
func (b *Builder) lowerOnce(n *logical.Node) (stream, error) {
	if s, ok := b.built[n]; ok {
		return s, nil
	}
	s, err := b.lower(n)
	if err == nil {
		b.built[n] = s
	}
	return s, err
}

// add puts a node into the plan, unless an equal one is there, and returns its place.
func (b *Builder) add(n *plan.Node) int {
	if b.equal != nil && shareable(n) {
		description := describe(n)
		if earlier, ok := b.equal[description]; ok {
			return earlier
		}
		b.equal[description] = len(b.plan.Nodes)
	}
	b.plan.Nodes = append(b.plan.Nodes, n)
	return len(b.plan.Nodes) - 1
}

// shareable reports whether two nodes like n always emit the same rows. Only a Project
// computes volatile expressions in a continuous query. A list or a recursion may hold one anywhere.
func shareable(n *plan.Node) bool {
	switch {
	case n.Project != nil:
		return !slices.ContainsFunc(n.Project.Exprs, scalar.IsVolatile)
	case n.Filter != nil:
		return !scalar.IsVolatile(n.Filter.Condition)
	case n.Join != nil:
		return !scalar.IsVolatile(n.Join.Condition)
	}
	return n.Values == nil && n.Recursion == nil
}

// describe spells what a node does, leaving out the names and promises that do not change its rows.
func describe(n *plan.Node) string {
	bare := *n
	if bare.Columns = nil; n.Upsert == nil {
		bare.Keyed, bare.Key = false, nil
	}
	text, _ := json.Marshal(&bare) // plain data
	return string(text)
}

// Plan returns the plan, without the nodes that no output needs.
func (b *Builder) Plan() *plan.Plan {
	p := &b.plan
	if b.Late != nil {
		b.Late.Output = len(p.Outputs)
		p.Outputs = append(p.Outputs, plan.Output{Node: b.Late.node, Mode: changelog.Append})
	}
	live := make([]bool, len(p.Nodes))
	for _, output := range p.Outputs {
		live[output.Node] = true
	}
	for i, n := range slices.Backward(p.Nodes) {
		for _, input := range n.Inputs {
			live[input] = live[input] || live[i]
		}
	}
	places, kept := make([]int, len(p.Nodes)), p.Nodes[:0]
	for i, n := range p.Nodes {
		if live[i] {
			for j, input := range n.Inputs {
				n.Inputs[j] = places[input]
			}
			places[i], kept = len(kept), append(kept, n)
		}
	}
	for i, output := range p.Outputs {
		p.Outputs[i].Node = places[output.Node]
	}
	p.Nodes, p.Zone = kept, b.Env.Location().String()
	return p
}

func (b *Builder) notice(text string) {
	if !slices.Contains(b.Notices, text) {
		b.Notices = append(b.Notices, text)
	}
}
