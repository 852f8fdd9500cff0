package pending

import (
	"maps"
	"slices"
	"sync"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Claims records which session's open transaction has redefined each object. It
// is safe for concurrent use.
type Claims struct {
	mu     sync.Mutex
	owners map[catalog.ID]uint64
}

// Take claims for a session the objects that changes touch. It fails if another
// session has claimed one of them, or one that they depend on.
func (c *Claims) Take(session uint64, changes Changes) error {
	changed := slices.Concat(
		slices.Collect(maps.Keys(changes.relations)),
		slices.Collect(maps.Keys(changes.jobs)),
		slices.Collect(maps.Keys(changes.functions)),
		slices.Collect(maps.Keys(changes.secrets)),
		slices.Collect(maps.Keys(changes.roles)),
		slices.Collect(maps.Keys(changes.access)))

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range changed {
		if owner, claimed := c.owners[id]; claimed && owner != session {
			return errClaimed
		}
		for _, d := range changes.dependencies(id) {
			if owner, claimed := c.owners[d.ID]; claimed && owner != session {
				return errClaimed
			}
		}
	}
	if c.owners == nil {
		c.owners = map[catalog.ID]uint64{}
	}
	for _, id := range changed {
		c.owners[id] = session
	}
	return nil
}

var errClaimed = sqlerr.New(sqlerr.LockNotAvailable, "an open transaction of another session is changing a definition that this statement needs").
	WithHint("Try again once that transaction has ended.")

// Release gives up a session's claims.
func (c *Claims) Release(session uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.owners, func(_ catalog.ID, owner uint64) bool { return owner == session })
}

func (c Changes) dependencies(id catalog.ID) []catalog.Dependency {
	switch {
	case c.jobs[id] != nil:
		return c.jobs[id].DependsOn
	case c.relations[id] != nil:
		return c.relations[id].DependsOn
	case c.functions[id] != nil:
		return c.functions[id].DependsOn
	}
	return nil
}
