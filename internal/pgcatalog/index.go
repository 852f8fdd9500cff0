package pgcatalog

import (
	"strings"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/planner/bind"
)

// key describes an index's key n, counted from 0.
func (i *index) key(n int) *catalog.Column {
	if position := i.Positions()[n]; position >= 0 {
		return &i.of.Columns[position]
	}
	key := changelog.Column{Name: "expr", Type: changelog.Text.Type()}
	if e, err := bind.LoadScalar(&i.Derived.Keys[n]); err == nil {
		key.Type = e.Type
	}
	return &catalog.Column{Column: key}
}

// columnName spells an index's key, counted from 1, or is empty.
func (i *index) columnName(n int64) string {
	switch positions := i.Positions(); {
	case n < 1 || n > int64(len(positions)):
		return ""
	case positions[n-1] < 0:
		return i.Derived.Keys[n-1].SQL
	}
	return keyword.QuoteIdent(i.key(int(n - 1)).Name)
}

func (i *index) nullsClause() string {
	return choose(i.Derived != nil && i.Derived.NullsNotDistinct, " NULLS NOT DISTINCT", "")
}

func (i *index) predicate() string {
	if i.Derived == nil || i.Derived.Where == nil {
		return ""
	}
	return i.Derived.Where.SQL
}

// definition names the relation as given.
func (i *index) definition(relation string) string {
	keys := make([]string, len(i.Positions()))
	for n := range keys {
		keys[n] = i.columnName(int64(n + 1))
	}
	return "CREATE " + choose(i.Unique, "UNIQUE ", "") + "INDEX " + keyword.QuoteIdent(i.Name) + " ON " + relation +
		" USING btree (" + strings.Join(keys, ", ") + ")" + i.nullsClause() + choose(i.predicate() != "", " WHERE "+i.predicate(), "")
}
