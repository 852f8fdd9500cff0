package pgcatalog

import (
	"context"
	"sync"

	"streamsql/changelog"
	"streamsql/internal/catalog"
)

// viewpoint is all that the rows of a large table depend on.
type viewpoint struct {
	catalog *catalog.Catalog
	role    catalog.ID
	// tempSchema is empty if the session has no temporary objects.
	tempSchema              string
	addsMaterializedColumns bool
}

func (s *Session) viewpoint() viewpoint {
	temporary := s.objects().schemas[s.Names.TempSchema] != 0
	return viewpoint{s.Names.Catalog, s.Role, choose(temporary, s.Names.TempSchema, ""), s.addsMaterializedColumns()}
}

// recentReads keeps the last rows of each large table. A tool that asks for the columns
// of each table in turn would otherwise have those of all tables made for each.
type recentReads struct {
	mu    sync.Mutex
	reads map[*table]recentRead
}

type recentRead struct {
	from viewpoint
	rows *changelog.Batch
}

func (r *recentReads) read(ctx context.Context, s *Session, t *table) (*changelog.Batch, error) {
	from := s.viewpoint()
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.reads[t]; last.from == from {
		return last.rows, nil
	}
	rows, err := t.read(ctx, s)
	if err != nil {
		return nil, err
	}
	if r.reads == nil {
		r.reads = map[*table]recentRead{}
	}
	r.reads[t] = recentRead{from, rows}
	return rows, nil
}
