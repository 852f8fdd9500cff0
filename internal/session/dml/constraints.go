package dml

import (
	"context"
	"maps"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Constraints is when a transaction checks its foreign keys, and the checks that it has put off. A copy is a savepoint.
type Constraints struct {
	// modes has what SET CONSTRAINTS has said of a key, and under 0 of all.
	modes   map[catalog.ID]bool
	waiting []*keyCheck
}

func (c *Constraints) defers(key *catalog.ForeignKey) bool {
	deferred, said := c.modes[key.ID]
	if !said {
		deferred, said = c.modes[0]
	}
	return key.Deferrable && (deferred || !said && key.Deferred)
}

// Set is SET CONSTRAINTS, for some foreign keys or with none for all. [Constraints.Check] is to follow.
func (c *Constraints) Set(keys []catalog.ID, deferred bool) {
	modes := map[catalog.ID]bool{}
	if keys == nil {
		modes[0] = deferred
	} else {
		maps.Copy(modes, c.modes)
	}
	for _, id := range keys {
		modes[id] = deferred
	}
	c.modes = modes
}

// Waiting reports whether a check has been put off.
func (c *Constraints) Waiting() bool { return len(c.waiting) > 0 }

// Check makes the checks that are no longer deferred, under the definitions as they are now.
func (c *Constraints) Check(ctx context.Context, tx *dyntable.Tx, definitions *catalog.Catalog, zone *time.Location) error {
	if !c.Waiting() {
		return nil
	}
	links := map[catalog.ID]catalog.Link{}
	for _, r := range definitions.Relations {
		for _, link := range definitions.LinksFrom(r) {
			links[link.ID] = link
		}
	}
	return tx.Write(ctx, func(s *dyntable.Statement) error {
		var later []*keyCheck
		for _, waiting := range c.waiting {
			link, exists := links[waiting.link.ID]
			if !exists {
				continue
			}
			if c.defers(link.ForeignKey) {
				later = append(later, waiting)
				continue
			}
			missing, err := (&keyCheck{link: link, keys: waiting.keys, removed: waiting.removed}).missing(s)
			if missing != nil {
				err = missing.refuse(s, zone)
			}
			if err != nil {
				return err
			}
		}
		c.waiting = later
		return nil
	})
}

// keyCheck is some keys that no row may refer to unless the parent has them.
type keyCheck struct {
	link catalog.Link
	keys *changelog.Batch
	// removed says that the parent was changed, and not the child. Restricts says that its action is RESTRICT.
	removed, restricts bool
}

// missing keeps the keys for the transaction. It returns the check of those that the parent lacks, or nil.
func (k *keyCheck) missing(s *dyntable.Statement) (*keyCheck, error) {
	rows, err := s.Keep(k.link.Parent.ID, k.link.Index, k.keys)
	if err != nil || rows == nil {
		return nil, err
	}
	return &keyCheck{link: k.link, keys: pick(k.keys, rows), removed: k.removed}, nil
}

// refuse fails if any row refers to one of the keys.
func (k *keyCheck) refuse(s *dyntable.Statement, zone *time.Location) error {
	link := k.link
	return s.Matching(link.Child.ID, link.ChildKey, k.keys, func(rows *changelog.Batch, of []int32) error {
		values := pgtext.Listed(k.keys.Cols, int(of[0]), zone)
		if !k.removed {
			return ErrOrphan(link).WithDetail("%s", OrphanDetail(link, values))
		}
		// Another transaction may be about to delete the row, or to make it refer to another key.
		if err := s.Lock(link.Child.ID, pick(rows, []int32{0})); err != nil {
			return err
		}
		key := keyText(link.Parent, link.ParentKey, values)
		if k.restricts {
			return sqlerr.New(sqlerr.RestrictViolation, "update or delete on table %q violates RESTRICT setting of foreign key constraint %q on table %q",
				link.Parent.Name, link.Name, link.Child.Name).WithDetail("Key %s is referenced from table %q.", key, link.Child.Name)
		}
		return sqlerr.New(sqlerr.ForeignKeyViolation, "update or delete on table %q violates foreign key constraint %q on table %q",
			link.Parent.Name, link.Name, link.Child.Name).WithDetail("Key %s is still referenced from table %q.", key, link.Child.Name)
	})
}

// ErrOrphan is the error for a row that refers to a key which is not there.
func ErrOrphan(link catalog.Link) *sqlerr.Error {
	return sqlerr.New(sqlerr.ForeignKeyViolation, "insert or update on table %q violates foreign key constraint %q", link.Child.Name, link.Name)
}

// OrphanDetail is the detail of that error, given the key's values as a list.
func OrphanDetail(link catalog.Link, values string) string {
	return "Key " + keyText(link.Child, link.ChildKey, values) + ` is not present in table "` + link.Parent.Name + `".`
}

func keyText(r *catalog.Relation, columns []int, values string) string {
	names := make([]string, len(columns))
	for i, position := range columns {
		names[i] = r.Columns[position].Name
	}
	return "(" + strings.Join(names, ", ") + ")=" + values
}
