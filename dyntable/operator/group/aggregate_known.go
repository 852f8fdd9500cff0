package group

import (
	"slices"

	"streamsql/changelog"
)

// knownGroups finds the loaded groups of a key that is one word, with no hashing. That takes a
// fifth of the time where there are few groups, and elsewhere fails at a batch's first rows.
type knownGroups struct {
	slots *[knownSlots]knownGroup
	// generation counts the times that the loaded groups were put away.
	generation uint32
}

type knownGroup struct {
	word       int64
	group      int32
	generation uint32
}

const knownSlots = 1 << 12

// find returns each row's group, if all are known.
func (k *knownGroups) find(groups []int32, key *changelog.Vector) (_ []int32, all bool) {
	if k.slots == nil || len(key.Nulls) > 0 {
		return groups, false
	}
	groups = slices.Grow(groups[:0], key.Len())[:key.Len()]
	for i, word := range key.Words {
		slot := &k.slots[word&(knownSlots-1)]
		if slot.word != word || slot.generation != k.generation+1 {
			return groups, false
		}
		groups[i] = slot.group
	}
	return groups, true
}

// learn notes the groups of all rows of a batch, if that is large enough to promise more.
func (k *knownGroups) learn(groups []int32, key *changelog.Vector) {
	if len(groups) != key.Len() || len(groups) < changelog.BatchRows/8 || len(key.Nulls) > 0 {
		return
	}
	if k.slots == nil {
		k.slots = new([knownSlots]knownGroup)
	}
	for i, word := range key.Words {
		k.slots[word&(knownSlots-1)] = knownGroup{word, groups[i], k.generation + 1}
	}
}

// forget is called when the groups lose their numbers.
func (k *knownGroups) forget() {
	if k.generation++; k.generation+1 == 0 {
		*k = knownGroups{}
	}
}
