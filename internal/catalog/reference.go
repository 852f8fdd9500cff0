package catalog

import (
	"cmp"
	"slices"
)

// Action is what a foreign key does to its rows when the key that they refer to goes. The names are stored.
type Action string

// The actions.
const (
	NoAction   Action = ""
	Restrict   Action = "RESTRICT"
	Cascade    Action = "CASCADE"
	SetNull    Action = "SET NULL"
	SetDefault Action = "SET DEFAULT"
)

// Changes reports whether the action changes the referring rows.
func (a Action) Changes() bool { return a != NoAction && a != Restrict }

// ForeignKey is a constraint of the table whose rows refer to another's.
type ForeignKey struct {
	ID      ID
	Name    string
	Columns []int
	// Table has the Referenced columns, which in some order are those of its unique Index; 0 is the primary key.
	Table      ID
	Referenced []int
	Index      ID `json:",omitempty"`

	OnDelete Action `json:",omitempty"`
	OnUpdate Action `json:",omitempty"`
	// Cleared are the columns that ON DELETE sets, if not all of them.
	Cleared     []int `json:",omitempty"`
	MatchFull   bool  `json:",omitempty"`
	Deferrable  bool  `json:",omitempty"`
	Deferred    bool  `json:",omitempty"`
	NotEnforced bool  `json:",omitempty"`
	// NotValid says that the rows from before it have not been checked.
	NotValid bool `json:",omitempty"`
}

// Link is an enforced foreign key with its two tables.
type Link struct {
	*ForeignKey
	Parent, Child *Relation
	// ParentKey and ChildKey are the columns on each side, in the order of the parent's index.
	ParentKey, ChildKey []int
}

// LinksFrom returns the enforced foreign keys of a table.
func (c *Catalog) LinksFrom(child *Relation) (links []Link) {
	for i := range child.ForeignKeys {
		key := &child.ForeignKeys[i]
		if parent := c.Relations[key.Table]; parent != nil && !key.NotEnforced {
			links = append(links, newLink(key, parent, child))
		}
	}
	return links
}

// LinksTo returns the enforced foreign keys that refer to a table, in the order of their creation.
func (c *Catalog) LinksTo(parent *Relation) (links []Link) {
	for _, child := range c.Relations {
		for i := range child.ForeignKeys {
			if key := &child.ForeignKeys[i]; key.Table == parent.ID && !key.NotEnforced {
				links = append(links, newLink(key, parent, child))
			}
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Compare(a.ID, b.ID) })
	return links
}

func newLink(key *ForeignKey, parent, child *Relation) Link {
	l := Link{ForeignKey: key, Parent: parent, Child: child, ParentKey: key.Referenced}
	for _, index := range parent.Orders() {
		if index.ID == key.Index {
			l.ParentKey = index.Columns
		}
	}
	for _, position := range l.ParentKey {
		l.ChildKey = append(l.ChildKey, key.Columns[slices.Index(key.Referenced, position)])
	}
	return l
}

// ForeignKey returns the table's foreign key of that name, or nil.
func (r *Relation) ForeignKey(name string) *ForeignKey {
	if i := slices.IndexFunc(r.ForeignKeys, func(key ForeignKey) bool { return key.Name == name }); i >= 0 {
		return &r.ForeignKeys[i]
	}
	return nil
}

// HasConstraint reports whether the table has a constraint of that name, of any kind.
func (r *Relation) HasConstraint(name string) bool {
	return r.ForeignKey(name) != nil || slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Name == name }) ||
		slices.ContainsFunc(r.Orders(), func(index Index) bool { return index.Constraint && index.Name == name })
}
