package bind

import (
	"encoding/json"
	"runtime"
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
