package plan

import (
	"slices"

	"streamsql/internal/catalog"
)

// Walk calls visit for each node, those of the steps of recursive queries included.
func (p *Plan) Walk(visit func(*Node)) {
	for _, n := range p.Nodes {
		if visit(n); n.Recursion != nil {
			n.Recursion.Step.Walk(visit)
		}
	}
}

// AppendReads adds the relations that the plan reads, each once.
func (p *Plan) AppendReads(ids []catalog.ID) []catalog.ID {
	p.Walk(func(n *Node) {
		var id catalog.ID
		switch {
		case n.Scan != nil:
			id = n.Scan.Relation
		case n.Lookup != nil:
			id = n.Lookup.Relation
		}
		if id != 0 && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	})
	return ids
}

// LooksUpStored reports whether the node is a lookup in a stored table or view.
func (n *Node) LooksUpStored() bool { return n.Lookup != nil && n.Lookup.By == nil }

// WithLookupInputs returns a plan in which each lookup in a stored relation has that as a second input.
func (p *Plan) WithLookupInputs(c *catalog.Catalog) (*Plan, error) {
	if !slices.ContainsFunc(p.Nodes, (*Node).LooksUpStored) {
		return p, nil
	}
	whole := *p
	whole.Nodes = slices.Clone(p.Nodes)
	for id, n := range p.Nodes {
		if !n.LooksUpStored() || len(n.Inputs) > 1 {
			continue
		}
		r := c.Relations[n.Lookup.Relation]
		if r == nil {
			return nil, catalog.ErrRedefined
		}
		key := r.Key
		if i := slices.IndexFunc(r.Indexes, func(index catalog.Index) bool { return index.ID == n.Lookup.Index }); i >= 0 {
			key = r.Indexes[i].Columns
		}
		if len(key) < len(n.Lookup.Keys) {
			return nil, catalog.ErrRedefined
		}
		scan := &Node{Scan: &Scan{Relation: r.ID, Columns: slices.Concat(n.Lookup.Columns, key[:len(n.Lookup.Keys)])}, AppendOnly: r.AppendOnly}
		for _, position := range scan.Scan.Columns {
			scan.Columns = append(scan.Columns, r.Columns[position].Column)
		}
		joined := *n
		joined.Inputs = []int{n.Inputs[0], len(whole.Nodes)}
		whole.Nodes[id] = &joined
		whole.Nodes = append(whole.Nodes, scan)
	}
	return &whole, nil
}

// Tables returns the relations that the plan reads, and then the targets of its outputs.
func (p *Plan) Tables() []catalog.ID {
	ids := p.AppendReads(nil)
	for _, output := range p.Outputs {
		ids = append(ids, output.Target)
	}
	return ids
}
