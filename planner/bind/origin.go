package bind

import (
	"sort"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
)

// scanned is one use of a relation, whose columns have the IDs from first on.
type scanned struct {
	first    logical.ID
	relation *catalog.Relation
}

// ClientColumns is [Query.Columns] with their origins, by which drivers find a column's table and whether it can be NULL.
func (q *Query) ClientColumns() []changelog.Column {
	columns := q.Columns()
	for i, c := range q.Tree.Columns {
		after := sort.Search(len(q.scans), func(k int) bool { return q.scans[k].first > c.ID })
		if after == 0 {
			continue
		}
		if s := q.scans[after-1]; c.ID-s.first < len(s.relation.Columns) {
			columns[i].Origin = changelog.Origin{Relation: uint32(s.relation.ID), Number: uint16(c.ID - s.first + 1)}
		}
	}
	return columns
}
