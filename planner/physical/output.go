package physical

import (
	"encoding/json"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/rewrite"
)

// Destination is where a continuous query's rows go.
type Destination struct {
	ID catalog.ID
	// Title names it in messages.
	Title string
	// Key is its declared key, as positions in the query's columns.
	Key []int
	// Modes are those that it can take, the preferred first. A materialized view has none.
	Modes []changelog.Mode
}

// Shape describes the rows that a destination is given, in the terms of [catalog.Relation].
type Shape struct {
	Keyed      bool
	Key        []int
	AppendOnly bool
	Derived    json.RawMessage
}

// as returns s with the given columns, under their names.
func (s stream) as(columns []logical.Column) stream {
	s.columns = s.pick(logical.IDsOf(columns))
	for i, c := range columns {
		s.columns[i].Column = c
	}
	return s
}

// result returns s over a node that has exactly the given columns. Key, if not nil, is a key that the node must declare.
func (b *Builder) result(s stream, columns []logical.Column, key []int) stream {
	s = b.exact(s.as(columns))
	n := *b.plan.Nodes[s.node]
	keyed := key != nil
	if !keyed {
		key, keyed = s.keyWithin(s.columns)
	}
	same := func(a changelog.Column, b logical.Column) bool {
		return a.Name == b.Name && a.Spelling == b.Spelling && a.Type.Equal(b.Type)
	}
	taken := slices.ContainsFunc(b.plan.Outputs, func(o plan.Output) bool { return o.Node == s.node })
	if !taken && n.Keyed == keyed && slices.Equal(n.Key, key) && slices.EqualFunc(n.Columns, columns, same) {
		return s
	}
	equal := b.equal
	b.equal = nil // A node that is equal but for its names and key will not do.
	s = b.project(s)
	b.equal, b.plan.Nodes[s.node].Keyed, b.plan.Nodes[s.node].Key = equal, keyed, key
	return s
}

// AddOneOff adds a query whose result goes to the client.
func (b *Builder) AddOneOff(p *rewrite.Program) error {
	s, err := b.build(p)
	if err != nil {
		return err
	}
	output := plan.Output{Offset: p.Offset, Limit: p.Limit, Visible: len(p.Columns)}
	columns := slices.Clip(p.Columns)
	for _, key := range p.OrderBy {
		id := key.Column
		if key.Column = slices.IndexFunc(columns, func(c logical.Column) bool { return c.ID == id }); key.Column < 0 {
			key.Column, columns = len(columns), append(columns, s.column(id).Column)
		}
		output.OrderBy = append(output.OrderBy, key)
	}
	output.Node = b.result(s, columns, nil).node
	b.plan.Outputs = append(b.plan.Outputs, output)
	return nil
}

// AddContinuous adds a query whose changes go to a destination.
func (b *Builder) AddContinuous(p *rewrite.Program, d Destination) (Shape, error) {
	s, err := b.build(p)
	if err != nil {
		return Shape{}, err
	}
	if err := b.checkLateRows(p); err != nil {
		return Shape{}, err
	}
	s = s.as(p.Columns)
	mode, err := d.mode(s)
	if err != nil {
		return Shape{}, err
	}
	key := make([]column, len(d.Key))
	for i, position := range d.Key {
		key[i] = s.columns[position]
	}
	switch {
	case len(key) == 0 || mode == changelog.Append && !s.uniqueOn(key):
		s = b.result(s, p.Columns, nil)
	case s.uniqueOn(key):
		s = b.result(s, p.Columns, d.Key)
	default:
		b.notice("the key (" + names(key) + ") of " + d.Title + " is not a key of the query, so it holds the latest live row of each key")
		s = b.result(s, p.Columns, nil).untimed().updating("its key")
		n := &plan.Node{Upsert: &plan.Upsert{}, Inputs: []int{s.node}, Columns: b.plan.Nodes[s.node].Columns, Keyed: true, Key: d.Key}
		s.node = b.add(n)
	}
	n := b.plan.Nodes[s.node]
	b.plan.Outputs = append(b.plan.Outputs, plan.Output{Node: s.node, Target: d.ID, Mode: mode})
	return Shape{Keyed: n.Keyed, Key: n.Key, AppendOnly: n.AppendOnly, Derived: derive(s.columns)}, nil
}

// checkLateRows refuses a LATE ROWS INTO that no operator has taken up.
func (b *Builder) checkLateRows(p *rewrite.Program) (err error) {
	p.Walk(func(n *logical.Node) {
		if n.Window != nil && clauses(n.Window.Emit).LateRows != nil && b.Late == nil {
			err = sqlerr.Unsupported("LATE ROWS INTO on a query for which no row is late").
				WithHint("Group by window_end, of a window over a column that has a watermark.")
		}
	})
	return err
}

// mode returns the first of the destination's modes that can carry s.
func (d Destination) mode(s stream) (changelog.Mode, error) {
	if len(d.Modes) == 0 {
		return "", nil
	}
	for _, mode := range d.Modes {
		switch {
		case mode == changelog.Retract, mode == changelog.Append && s.appendOnly():
			return mode, nil
		case mode == changelog.Upsert && (len(d.Key) > 0 || s.uniqueOn(s.columns)):
			return mode, nil
		}
	}
	if !slices.Contains(d.Modes, changelog.Upsert) {
		return "", sqlerr.New(sqlerr.FeatureNotSupported, "%s takes only inserts, but rows are updated or deleted by %s", d.Title, s.updatedBy).
			WithHint("Use a retract or upsert changelog, such as the format debezium-json, or aggregate by windows, whose results are final.")
	}
	err := sqlerr.New(sqlerr.FeatureNotSupported, "%s takes an upsert changelog, but the query's result has no key", d.Title).
		WithHint("Select every column of the GROUP BY or primary key, declare a PRIMARY KEY on the sink, or use a retract changelog.")
	if !s.appendOnly() {
		err = err.WithDetail("Rows are updated or deleted by %s.", s.updatedBy)
	}
	return "", err
}

// ModeNames lists modes for a message.
func ModeNames(modes []changelog.Mode) string {
	list := make([]string, len(modes))
	for i, mode := range modes {
		list[i] = "'" + string(mode) + "'"
	}
	return strings.Join(list, " or ")
}
