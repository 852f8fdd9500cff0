package query

import (
	"bytes"
	"slices"
	"sync"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
)

const (
	// minProbed is the size of table from which seeking keys can beat reading it all, and
	// probeCost how many rows can be read in the time of one seek.
	minProbed = 256
	probeCost = 16
)

// probe narrows the scan of a one-off query to the keys that the other side of a join turns out to have.
type probe struct {
	scan int
	// from is the node on the other side, and columns are those of it that must equal the first ones of index.
	from    int
	columns []int
	index   catalog.ID

	mu sync.Mutex
	// keys are those seen, unless there have been more than most.
	keys [][]byte
	most int
}

// findProbes returns a probe for each large table that feeds only a join, which drops its unmatched rows.
func findProbes(p *plan.Plan, tables map[int]*table.Table) (probes []*probe) {
	if slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.Lookup != nil || n.TemporalJoin != nil }) {
		return nil
	}
	var readers []int
	for _, n := range p.Nodes {
		if n.Join == nil || slices.Contains(n.Join.NullsMatch, true) {
			continue
		}
		if readers == nil {
			readers = countReaders(p)
		}
		for side, input := range n.Inputs {
			if kind := n.Join.Kind; kind == plan.Full || side == 0 && (kind == plan.Left || kind == plan.Anti) || side == 1 && kind == plan.Right {
				continue
			}
			scan, positions := scannedColumns(p, readers, input, n.Join.Keys[side])
			t := tables[scan]
			if t == nil || p.Nodes[scan].Scan.Ranges != nil || t.Len() < minProbed {
				continue
			}
			best := &probe{scan: scan, from: n.Inputs[1-side], most: int(t.Len() / probeCost)}
			layout := t.Layout()
			for _, index := range slices.Concat([]catalog.Index{{Columns: layout.Key}}, layout.Relation.Indexes) {
				var columns []int
				for _, position := range index.Columns {
					k := slices.Index(positions, position)
					if k < 0 {
						break
					}
					columns = append(columns, n.Join.Keys[1-side][k])
				}
				if len(columns) > len(best.columns) {
					best.index, best.columns = index.ID, columns
				}
			}
			if best.columns != nil {
				probes = append(probes, best)
			}
		}
	}
	return probes
}

func countReaders(p *plan.Plan) []int {
	readers := make([]int, len(p.Nodes))
	readers[p.Outputs[0].Node]++
	for _, n := range p.Nodes {
		for _, input := range n.Inputs {
			readers[input]++
		}
	}
	return readers
}

// scannedColumns follows some columns of a node back through filters and projections that nothing
// else reads. It returns the scan and the columns' positions in its relation, with -1 for what is not found.
func scannedColumns(p *plan.Plan, readers []int, id int, columns []int) (scan int, positions []int) {
	for positions = slices.Clone(columns); readers[id] == 1; id = p.Nodes[id].Inputs[0] {
		n := p.Nodes[id]
		if n.Scan == nil && n.Project == nil && n.Filter == nil {
			break
		}
		for i, c := range positions {
			switch {
			case c < 0 || n.Filter != nil:
			case n.Scan != nil:
				positions[i] = n.Scan.Columns[c]
			case n.Project.Exprs[c].Op == expr.OpColumn:
				positions[i] = n.Project.Exprs[c].Index
			default:
				positions[i] = -1
			}
		}
		if n.Scan != nil {
			return id, positions
		}
	}
	return -1, nil
}

// watch notes the keys of some rows of the other side.
func (p *probe) watch(b *changelog.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; i < b.Len() && len(p.keys) <= p.most; i++ {
		if key := table.AppendKey(nil, b, p.columns, i); len(p.keys) == 0 || !bytes.Equal(key, p.keys[len(p.keys)-1]) {
			p.keys = append(p.keys, key)
		}
	}
}

// ranges returns the keys that were seen.
func (p *probe) ranges() []table.Range {
	slices.SortFunc(p.keys, bytes.Compare)
	ranges := make([]table.Range, 0, len(p.keys))
	for _, key := range slices.CompactFunc(p.keys, bytes.Equal) {
		ranges = append(ranges, table.Range{From: key, To: state.After(slices.Clone(key))})
	}
	return ranges
}
