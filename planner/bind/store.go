package bind

import (
	"encoding/json"
	"runtime"
	"slices"
	"sync"
	"weak"

	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// tree is something that the catalog keeps as JSON.
type tree interface {
	logical.Query | logical.Node | expr.Expr
}

func store[T tree](sql string, value *T) catalog.Bound {
	text, err := json.Marshal(value)
	if nowhere.check(err); !json.Valid(text) {
		tooComplex("Its stored form nests more than %d deep.", maxDepth)
	}
	return catalog.Bound{SQL: sql, Tree: text}
}

// loaded has the tree for each stored form that has been read, for as long as that form is in memory.
var loaded sync.Map

// load returns the tree of a stored form. It is shared, and must not be changed.
func load[T tree](bound *catalog.Bound) *T {
	if len(bound.Tree) == 0 {
		nowhere.fail(sqlerr.DataCorrupted, "the stored form of %q is empty", bound.SQL)
	}
	key := weak.Make(&bound.Tree[0])
	if value, ok := loaded.Load(key); ok {
		return value.(*T)
	}
	value := new(T)
	if err := json.Unmarshal(bound.Tree, value); err != nil {
		nowhere.fail(sqlerr.DataCorrupted, "the stored form of %q cannot be read: %v", bound.SQL, err)
	}
	loaded.Store(key, value)
	runtime.AddCleanup(&bound.Tree[0], func(key weak.Pointer[byte]) { loaded.Delete(key) }, key)
	return value
}

// RepointView returns a view's stored query with one table in the place of another.
func RepointView(bound catalog.Bound, from, to catalog.ID) (catalog.Bound, error) {
	return changeStored(bound, func(q *logical.Query) {
		repoint(q.Root, from, to)
		q.DependsOn = RepointUses(q.DependsOn, from, to)
	})
}

// RepointFunction is [RepointView] for the body of a function.
func RepointFunction(bound catalog.Bound, from, to catalog.ID) (catalog.Bound, error) {
	return changeStored(bound, func(root *logical.Node) { repoint(root, from, to) })
}

// RepointUses returns a copy of uses with one object in the place of another.
func RepointUses(uses []catalog.Dependency, from, to catalog.ID) []catalog.Dependency {
	uses = slices.Clone(uses)
	for i := range uses {
		if uses[i].ID == from {
			uses[i].ID = to
		}
	}
	return uses
}

func repoint(root *logical.Node, from, to catalog.ID) {
	root.Walk(func(n *logical.Node) {
		if n.Scan != nil && n.Scan.Relation == from {
			n.Scan.Relation = to
		}
	})
}

func changeStored[T tree](bound catalog.Bound, change func(*T)) (_ catalog.Bound, err error) {
	value := new(T)
	if err = json.Unmarshal(bound.Tree, value); err == nil {
		change(value)
		bound.Tree, err = json.Marshal(value)
	}
	return bound, err
}
