package outside

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// Finders are the open outside tables of a flow's lookups.
type Finders struct {
	mu   sync.Mutex
	open []connectors.Finder
}

// For returns what opens a lookup's table for one of some workers. Definition gives a table as the plan knows it.
func (f *Finders) For(ctx context.Context, o *Opener, zone *time.Location, workers int, definition func(catalog.ID) *catalog.Relation,
) func(*plan.Lookup) (*operator.Finder, error) {
	return func(lookup *plan.Lookup) (*operator.Finder, error) {
		r := definition(lookup.Relation)
		if r == nil {
			return nil, catalog.ErrRedefined
		}
		t, err := o.Open(r, zone)
		if err != nil {
			return nil, err
		}
		searchable, ok := t.Connector.(connectors.Searchable)
		if !ok {
			return nil, catalog.ErrRedefined
		}
		positions := slices.Concat(lookup.Columns, lookup.By)
		finder, err := searchable.Finder(t.Spec, connectors.Search{Keys: t.among(lookup.By), Columns: t.among(positions)})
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

// Close closes all that have been opened.
func (f *Finders) Close() (err error) {
	for _, finder := range f.open {
		err = errors.Join(err, finder.Close())
	}
	f.open = nil
	return err
}
