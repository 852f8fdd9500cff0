package physical

import (
	"encoding/json"
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// derived is [catalog.Relation.Derived]: what a materialized view's columns have to do
// with event time, by position. It is stored.
type derived struct {
	Times []int `json:",omitempty"`
	// Ends are the ends of windows, and Punctual those of them that have no late rows.
	Ends     []int `json:",omitempty"`
	Punctual []int `json:",omitempty"`
	// Same lists groups of columns that determine one another.
	Same [][]int `json:",omitempty"`
}

func derive(columns []column) json.RawMessage {
	var d derived
	for i, c := range columns {
		switch {
		case c.clock != plan.EventTime:
			continue // A stored processing time says nothing of when the row is read.
		case c.role == timeColumn:
			d.Times = append(d.Times, i)
			continue
		case c.role == punctualEnd:
			d.Punctual = append(d.Punctual, i)
		}
		var same []int
		for j, other := range columns {
			if other.class == c.class {
				same = append(same, j)
			}
		}
		d.Ends, d.Same = append(d.Ends, i), append(d.Same, same)
	}
	if len(d.Times)+len(d.Ends) == 0 {
		return nil
	}
	text, _ := json.Marshal(d) // plain data
	return text
}

func derivedOf(r *catalog.Relation) (d derived) {
	if len(r.Derived) > 0 && json.Unmarshal(r.Derived, &d) != nil {
		return derived{} // Knowing nothing is always safe.
	}
	return d
}

func (d derived) timing(position int) timing {
	switch {
	case slices.Contains(d.Times, position):
		return timing{plan.EventTime, timeColumn}
	case slices.Contains(d.Punctual, position):
		return timing{plan.EventTime, punctualEnd}
	case slices.Contains(d.Ends, position):
		return timing{plan.EventTime, openEnd}
	}
	return timing{}
}

// Required is [rewrite.Options.Required].
func (o Options) Required(r *catalog.Relation, versioned bool) []int {
	switch {
	case versioned:
		return slices.Concat(r.Key, derivedOf(r).Times, ingestionTime(r))
	case o.Traits[r.ID].Updating:
		return r.Key
	}
	return nil
}

// Updating is [rewrite.Options.Updating].
func (o Options) Updating(r *catalog.Relation) bool {
	if r.Kind == catalog.OutsideTable {
		return o.Traits[r.ID].Updating
	}
	return !r.AppendOnly
}

// ingestionTime returns the column, if any, that is a relation's time without a declared watermark.
func ingestionTime(r *catalog.Relation) []int {
	i := slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Metadata == catalog.IngestionTime && !c.Dropped })
	if i < 0 || r.Watermark != nil {
		return nil
	}
	return []int{i}
}

// scan reads a relation. Conditions are those that a filter will apply to its rows.
func (b *Builder) scan(n *logical.Node, conditions []*expr.Expr) stream {
	r := b.Relations[n.Scan.Relation]
	s := b.read(n.Scan, conditions)
	if b.Traits[r.ID].Updating && r.Keyed {
		s.keys = [][]class{classesOf(s.pick(n.Scan.IDsAt(r.Key)))}
		s = b.extend(&plan.Node{Upsert: &plan.Upsert{Replace: true}}, b.narrow(s))
	}
	return b.computeColumns(s, n.Scan)
}

func (b *Builder) computeColumns(s stream, scan *logical.Scan) stream {
	for i := range scan.Computed {
		s = b.compute(s, scan.Computed[i:i+1], nil)
	}
	if scan.Time == 0 {
		return s
	}
	return s.each(func(c *column) {
		if c.ID == scan.Time && c.role == ordinary {
			c.timing = timing{plan.EventTime, timeColumn}
		}
	})
}

// read returns the changes of a relation as they come, without its computed columns.
func (b *Builder) read(scan *logical.Scan, conditions []*expr.Expr) stream {
	r := b.Relations[scan.Relation]
	node := &plan.Scan{Relation: r.ID, Columns: scan.Positions}
	if b.Continuous || r.Kind == catalog.OutsideTable {
		node.Columns, node.Filters = b.scanned[r.ID], b.filters(r, scan, conditions)
	} else if r.Kind != catalog.SystemView {
		node.Index, node.Ranges = b.ranges(r, scan, conditions)
		node.Exact = node.Index == 0 && saysAll(node.Ranges, conditions)
	}
	s := stream{columns: make([]column, 0, len(node.Columns))}
	known, ingestion := derivedOf(r), ingestionTime(r)
	for _, position := range node.Columns {
		c := b.newColumn(b.own(r.Columns[position].Name, r.Columns[position].Type))
		if named, ok := scan.At(position); ok {
			c.Column = named
		}
		c.value, c.timing = expr.Column(len(s.columns), c.Type), known.timing(position)
		for _, group := range known.Same {
			earlier := slices.IndexFunc(node.Columns[:len(s.columns)], func(p int) bool { return slices.Contains(group, p) })
			if earlier >= 0 && slices.Contains(group, position) {
				c.class = s.columns[earlier].class
			}
		}
		if slices.Contains(ingestion, position) {
			if c.timing = (timing{plan.EventTime, timeColumn}); b.Continuous {
				node.EventTime, node.Watermark = c.value, scalar.Minus(c.value, micros(plan.Millisecond))
			}
		}
		s.columns = append(s.columns, c)
	}
	if b.Continuous && scan.Watermark != nil {
		b.setWatermark(node, s, scan)
	}
	if r.Kind == catalog.OutsideTable {
		if b.Traits[r.ID].Updating {
			s.updatedBy = "the changelog of " + quoted(r.Name)
		}
	} else {
		s.keys = storedKeys(r, node.Columns, s.columns)
		if b.Continuous && !r.AppendOnly {
			s.updatedBy = string(r.Kind) + " " + quoted(r.Name)
		}
	}
	return b.emit(&plan.Node{Scan: node}, s).only(logical.IDSet(scan.Columns))
}

func (b *Builder) setWatermark(node *plan.Scan, s stream, scan *logical.Scan) {
	for _, computed := range scan.Computed {
		s = s.with(column{Column: computed.Column, value: s.place(computed.Expr)})
	}
	if time := s.column(scan.Time).value; !scalar.IsProcessingTime(time) {
		node.EventTime, node.Watermark = time, s.place(scan.Watermark)
	}
}

// storedKeys returns the key that storage enforces, if the scan reads all of it. A
// unique index is none, since it lets NULLs repeat.
func storedKeys(r *catalog.Relation, positions []int, columns []column) [][]class {
	var key []column
	for _, position := range r.Key {
		if i := slices.Index(positions, position); i >= 0 {
			key = append(key, columns[i])
		}
	}
	if !r.Keyed || len(key) < len(r.Key) {
		return nil
	}
	return [][]class{classesOf(key)}
}

func quoted(name string) string { return `"` + name + `"` }

// micros is an interval constant.
func micros(n int64) *expr.Expr {
	v := changelog.NewVector(changelog.Interval.Type())
	v.AppendInterval(datetime.Interval{Micros: n})
	return expr.Constant(v, 0)
}
