package state

import "encoding/binary"

// Roster is a set of keys that can be gone through, which a [Map]'s cannot, since
// some of those may be on disk.
type Roster struct {
	sets  *Sorted
	group [1]byte
	key   []byte
}

// Roster returns the scope's next roster.
func (s *Scope) Roster() *Roster { return &Roster{sets: s.Sorted()} }

func (r *Roster) open(group int) Set {
	r.group[0] = byte(group)
	return r.sets.Open(groupHash(group), r.group[:])
}

// Add adds a key, which is not a prefix of another.
func (r *Roster) Add(h Hash, key []byte) {
	var hash [4]byte
	binary.LittleEndian.PutUint32(hash[:], uint32(h))
	r.open(h.Group()).Put(key, hash[:])
}

// Remove removes a key, if it is there.
func (r *Roster) Remove(h Hash, key []byte) { r.open(h.Group()).Delete(key) }

// Drain removes each key and passes it to visit, which may remove others.
func (r *Roster) Drain(visit func(h Hash, key []byte) error) error {
	for group := range KeyGroups {
		for {
			item, ok := r.open(group).Last()
			if !ok {
				break
			}
			h := Hash(binary.LittleEndian.Uint32(item.Value))
			r.key = append(r.key[:0], item.Key...)
			r.Remove(h, r.key)
			if err := visit(h, r.key); err != nil {
				return err
			}
		}
	}
	return nil
}
