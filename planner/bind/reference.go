package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
)

// referrers returns the foreign keys that refer to a table, with all that their actions lead to.
func (b *binder) referrers(parent *catalog.Relation) (list []Referrer) {
	for _, link := range b.Catalog.LinksTo(parent) {
		r := Referrer{Link: link}
		if link.OnDelete.Changes() || link.OnUpdate.Changes() {
			child := b.tableOf(link.Child, "")
			r.Write, r.Updated = child.cascade(), child.afterAction(link.OnUpdate, link.ChildKey, link)
			if cleared := link.Cleared; link.OnDelete != catalog.Cascade {
				if cleared == nil {
					cleared = link.ChildKey
				}
				r.Deleted = child.afterAction(link.OnDelete, cleared, link)
			}
		}
		list = append(list, r)
	}
	return list
}

// cascade returns the write that actions make to the table. Foreign keys may form a cycle, and so do these.
func (t *table) cascade() *Write {
	if w := t.cascades[t.relation.ID]; w != nil {
		return w
	}
	if t.cascades == nil {
		t.cascades = map[catalog.ID]*Write{}
	}
	w := new(Write)
	t.cascades[t.relation.ID] = w
	*w = t.write(true, true)
	return w
}

// afterAction returns a row whose given columns an action has set, or nil if it sets none.
func (t *table) afterAction(action catalog.Action, columns []int, link catalog.Link) []*expr.Expr {
	if !action.Changes() {
		return nil
	}
	row := t.sameRow()
	for i, position := range columns {
		switch c := t.relation.Columns[position]; action {
		case catalog.SetNull:
			row[position] = expr.Null(c.Type)
		case catalog.SetDefault:
			row[position] = t.defaultOf(position)
		default:
			row[position] = t.cast(nowhere, expr.Column(len(row)+i, link.Parent.Columns[link.ParentKey[i]].Type), c.Type, expr.Assignment)
		}
	}
	return row
}

// sameRow returns the expressions that copy a row of the table.
func (t *table) sameRow() []*expr.Expr {
	row := make([]*expr.Expr, len(t.relation.Columns))
	for position, c := range t.relation.Columns {
		row[position] = expr.Column(position, c.Type)
	}
	return row
}

// inUniqueKey reports whether a foreign key could refer to a column.
func (t *table) inUniqueKey(position int) bool {
	return slices.Contains(t.relation.Key, position) || slices.ContainsFunc(t.relation.Indexes, func(index catalog.Index) bool {
		return index.Unique && slices.Contains(index.Columns, position)
	})
}

// refuseActions is for a write whose updates cannot be told from deletions.
func (w *Write) refuseActions(what string) {
	for _, r := range w.Referrers {
		if r.OnDelete != catalog.NoAction || r.OnUpdate != catalog.NoAction {
			nowhere.refuse(what+` in a table to which the foreign key "`+r.Name+`" refers with an action`, "Use UPDATE, DELETE or MERGE.")
		}
	}
}
