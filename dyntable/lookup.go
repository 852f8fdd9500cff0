package dyntable

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
)

var (
	lookupCache = option.Enum("lookup.cache", "Whether a lookup join keeps the rows that it has found.", "none", "partial").Default("none")
	cacheRows   = option.Int("lookup.partial-cache.max-rows", "How many rows a join's cache holds.", 1, math.MaxInt32).Default("100000")
	cacheFor    = option.Duration("lookup.partial-cache.expire-after-write", "How long a cached row is used.").Default("1 min")
	cacheMisses = option.Bool("lookup.partial-cache.cache-missing-key", "Whether the cache also keeps that a key has no row.").Default("true")

	// LookupOptions are those of an outside table in which rows can be looked up.
	LookupOptions = option.Set{
		lookupCache, cacheRows, cacheFor, cacheMisses, option.NoEffect("lookup.max-retries"),
		option.Refused("lookup.partial-cache.expire-after-access", "Use 'lookup.partial-cache.expire-after-write'."),
		option.Refused("lookup.cache.#", "Use 'lookup.cache' = 'partial', with the 'lookup.partial-cache' options."),
	}
)

// checkLookupOptions refuses those that would have no effect.
func checkLookupOptions(options option.Values, traits connectors.Traits) error {
	sized := cacheRows.IsSet(options) || cacheFor.IsSet(options) || cacheMisses.IsSet(options)
	switch cached := lookupCache.Get(options) == "partial"; {
	case cached && traits.Searches == 0:
		return lookupCache.Invalid("rows cannot be looked up in this table")
	case sized && !cached:
		return lookupCache.Invalid("the 'lookup.partial-cache' options need it to be 'partial'")
	}
	return nil
}

// finders are the open outside tables of a flow's lookups.
type finders struct {
	mu   sync.Mutex
	open []connectors.Finder
}

// opener returns what opens a lookup's table for one of some workers. Definition gives a table as the plan knows it.
func (f *finders) opener(ctx context.Context, e *Engine, zone *time.Location, workers int, definition func(catalog.ID) *catalog.Relation,
) func(*plan.Lookup) (*operator.Finder, error) {
	return func(lookup *plan.Lookup) (*operator.Finder, error) {
		r := definition(lookup.Relation)
		if r == nil {
			return nil, errRedefined
		}
		t, err := e.outside(r, zone)
		if err != nil {
			return nil, err
		}
		searchable, ok := t.connector.(connectors.Searchable)
		if !ok {
			return nil, errRedefined
		}
		positions := slices.Concat(lookup.Columns, lookup.By)
		finder, err := searchable.Finder(t.Table, connectors.Search{Keys: t.among(lookup.By), Columns: t.among(positions)})
		if err != nil {
			return nil, err
		}
		f.mu.Lock()
		f.open = append(f.open, finder)
		f.mu.Unlock()
		opened := &operator.Finder{Find: func(keys, out *changelog.Batch) error { return finder.Find(ctx, keys, out) }}
		for _, position := range positions {
			opened.Columns = append(opened.Columns, r.Columns[position].Column)
		}
		if lookupCache.Get(r.Options) == "partial" {
			opened.CacheRows = max(cacheRows.Get(r.Options)/int64(workers), 1)
			opened.CacheFor, opened.CacheMissing = cacheFor.Get(r.Options), cacheMisses.Get(r.Options)
		}
		return opened, nil
	}
}

func (f *finders) close() (err error) {
	for _, finder := range f.open {
		err = errors.Join(err, finder.Close())
	}
	f.open = nil
	return err
}

// filters computes the filters of a scan. One whose values cannot be computed is left to the plan's own.
func (t *outsideTable) filters(scan *plan.Scan, env *expr.Env) (filters []connectors.Filter) {
next:
	for _, f := range scan.Filters {
		filter := connectors.Filter{Column: t.places[f.Column], Test: connectors.Test(f.Test)}
		for _, e := range f.Values {
			value, err := expr.Value(e, env)
			if err != nil || value.IsNull(0) {
				continue next
			}
			if filter.Values == nil {
				filter.Values = changelog.NewVector(value.Type.Base())
			}
			filter.Values.AppendFrom(value, 0)
		}
		filters = append(filters, filter)
	}
	return filters
}
