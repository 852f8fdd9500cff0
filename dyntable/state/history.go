package state

import (
	"bytes"
	"slices"
)

// history keeps the old versions of B-tree nodes that readers of earlier epochs
// need. A node is copied only when it is about to change and a reader could see it.
type history struct {
	// writing is the epoch of the changes being made, and pins are the epochs being read, in order.
	writing  uint64
	pins     []uint64
	versions map[*Map]map[string][]version
	bytes    int64
}

// version is a node, or nil for its absence, as it stood before an epoch.
type version struct {
	until uint64
	node  node
}

// versionOverhead is about what a version takes besides its node: its key, and its places in a slice and a map.
const versionOverhead = 96

func (v version) size() int64 { return int64(cap(v.node)) + versionOverhead }

// Writing says that the changes that follow belong to an epoch, and that readers
// hold the given epochs, in ascending order. Readers that come later hold no earlier
// epoch than this one. It also frees the versions that no reader needs any more.
func (s *Sorted) Writing(epoch uint64, pins []uint64) {
	if len(pins) == 0 {
		if s.history != nil {
			s.count(-s.history.bytes)
		}
		s.history = nil
		return
	}
	if s.history == nil {
		s.history = &history{versions: map[*Map]map[string][]version{s.roots: {}, s.nodes: {}}}
	}
	h := s.history
	released := slices.ContainsFunc(h.pins, func(p uint64) bool { return !slices.Contains(pins, p) })
	h.writing, h.pins = epoch, append(h.pins[:0], pins...)
	if released {
		s.count(-h.trim())
	}
}

// Release is Writing for the epoch that was written last.
func (s *Sorted) Release(pins []uint64) {
	if s.history != nil {
		s.Writing(s.history.writing, pins)
	}
}

// count adds to the bytes that versions take.
func (s *Sorted) count(bytes int64) {
	s.history.bytes += bytes
	s.roots.shard.versions += bytes
}

// AsOf returns the set as it stood at a pinned epoch, for reading.
func (t Set) AsOf(epoch uint64) Set {
	t.epoch = epoch
	return t
}

// seen reports whether a reader holds an epoch from from up to until.
func (h *history) seen(from, until uint64) bool {
	i, _ := slices.BinarySearch(h.pins, from)
	return i < len(h.pins) && h.pins[i] < until
}

func (h *history) trim() (freed int64) {
	for _, nodes := range h.versions {
		for key, versions := range nodes {
			from := uint64(0)
			versions = slices.DeleteFunc(versions, func(v version) bool {
				needed := h.seen(from, v.until)
				if from = v.until; !needed {
					freed += v.size()
				}
				return !needed
			})
			if nodes[key] = versions; len(versions) == 0 {
				delete(nodes, key)
			}
		}
	}
	return freed
}

// preserve is called before a node changes.
func (s *Sorted) preserve(at step) {
	if s.history != nil {
		s.count(s.history.preserve(at))
	}
}

func (h *history) preserve(at step) (added int64) {
	nodes, key := h.versions[at.m], at.m.Key(at.id)
	versions, from := nodes[string(key)], uint64(0)
	if len(versions) > 0 {
		from = versions[len(versions)-1].until
	}
	if !h.seen(from, h.writing) {
		return 0
	}
	old := version{until: h.writing}
	if value := at.m.Value(at.id); len(value) > 0 {
		old.node = bytes.Clone(value)
	}
	nodes[string(key)] = append(versions, old)
	return old.size()
}

func (h *history) find(m *Map, key []byte, epoch uint64) (node, bool) {
	if h == nil {
		return nil, false
	}
	for _, v := range h.versions[m][string(key)] {
		if v.until > epoch {
			return v.node, true
		}
	}
	return nil, false
}
