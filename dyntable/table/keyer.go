package table

import (
	"encoding/json"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Keyer gives rows their keys in a unique index. It is for one goroutine.
type Keyer struct {
	catalog.Index
	// For a derived index, compute yields the keys of row and then whether the index has it. Values are the last keys.
	compute expr.Evaluator
	row     *changelog.Batch
	values  []*changelog.Vector
}

// Append appends the key of row i of b, unless that is one which repeats no other: it has a NULL, or the index leaves the row out.
func (k *Keyer) Append(dst []byte, b *changelog.Batch, i int) (key []byte, ok bool, _ error) {
	if k.Derived != nil {
		return k.appendDerived(dst, b, i)
	}
	for _, c := range k.Columns {
		if b.Cols[c].IsNull(i) {
			return dst, false, nil
		}
		dst = changelog.AppendSortKey(dst, b.Cols[c], i, false, false)
	}
	return dst, true, nil
}

func (k *Keyer) appendDerived(dst []byte, b *changelog.Batch, i int) (key []byte, ok bool, err error) {
	if k.compute == nil {
		if k.compute, err = compileKeys(k.Derived); err != nil {
			return dst, false, err
		}
	}
	if k.row == nil || len(k.row.Cols) != len(b.Cols) {
		k.row = changelog.NewBatch(b.Types())
	}
	k.row.Reset()
	k.row.AppendFrom(b, i, 1)
	values, failed := k.compute.Eval(k.row)
	if len(failed) > 0 {
		return dst, false, failed[0].Err
	}
	if k.values = values[:len(values)-1]; !values[len(k.values)].IsTrue(0) {
		return dst, false, nil
	}
	for _, v := range k.values {
		if v.IsNull(0) && !k.Derived.NullsNotDistinct {
			return dst, false, nil
		}
		dst = changelog.AppendSortKey(dst, v, 0, false, false)
	}
	return dst, true, nil
}

func compileKeys(d *catalog.Derived) (_ expr.Evaluator, err error) {
	has := expr.Bool(true)
	if d.Where != nil {
		if has = new(expr.Expr); json.Unmarshal(d.Where.Tree, has) != nil {
			return nil, errUnreadable(d.Where)
		}
	}
	var exprs []*expr.Expr
	for _, bound := range d.Keys {
		key := new(expr.Expr)
		if json.Unmarshal(bound.Tree, key) != nil {
			return nil, errUnreadable(&bound)
		}
		if key, err = expr.Case(has, key); err != nil {
			return nil, err
		}
		exprs = append(exprs, key)
	}
	return expr.Compile(append(exprs, has), nil)
}

func errUnreadable(bound *catalog.Bound) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the stored form of %q cannot be read", bound.SQL)
}

// text spells the key that Append last gave, which was of row i of b, as (a, b)=(1, 2).
func (k *Keyer) text(r *catalog.Relation, b *changelog.Batch, i int) string {
	var names []string
	for n, c := range k.Positions() {
		if c < 0 {
			names = append(names, k.Derived.Keys[n].SQL)
		} else {
			names = append(names, r.Columns[c].Name)
		}
	}
	values := k.values
	if k.Derived == nil {
		values = b.Pick(nil, k.Columns)
	} else {
		i = 0
	}
	return "(" + strings.Join(names, ", ") + ")=" + pgtext.Listed(values, i, time.UTC)
}

// Duplicate returns the error for row i of b, whose key Append has just given, and which repeats that of another.
func (k *Keyer) Duplicate(r *catalog.Relation, b *changelog.Batch, i int) *sqlerr.Error {
	return sqlerr.New(sqlerr.UniqueViolation, "duplicate key value violates unique constraint %q", k.Name).
		WithDetail("Key %s already exists.", k.text(r, b, i))
}
