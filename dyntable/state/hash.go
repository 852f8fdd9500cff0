package state

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
)

// Hash places a key. It is stored with state, so its functions never change.
type Hash uint32

// KeyGroups is the number of key groups, and so the most workers that can hold state.
const KeyGroups = 1 << groupBits

const (
	groupBits  = 7
	groupShift = 32 - groupBits
)

// Group returns the key group.
func (h Hash) Group() int { return int(h >> groupShift) }

// Shard returns which of n shards holds the key.
func (h Hash) Shard(n int) int { return h.Group() * n >> groupBits }

// With returns the hash of a key that extends h's by something whose hash is
// part. It lies in the same key group.
func (h Hash) With(part uint64) Hash {
	const low = 1<<groupShift - 1
	return h&^low | Hash(mix(uint64(h), part))&low
}

// WithBytes is [Hash.With] for a part that is bytes.
func (h Hash) WithBytes(part []byte) Hash { return h.With(xxh3.Hash(part)) }

// groupHash returns a hash that lies in a key group, for state that is kept once for the group.
func groupHash(group int) Hash { return Hash(group) << groupShift }

func mix(h, word uint64) uint64 {
	hi, lo := bits.Mul64((h^word)+0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93 >> 32
}

// Keys turns some columns of a batch into keys. Values that SQL holds equal,
// NULLs among them, give equal keys and hashes.
type Keys struct {
	// Hashes has the hash of each row of the last batch.
	Hashes []Hash

	columns []int
	vectors []*changelog.Vector
	// canonical says, for each column, that its stored form can serve as its key.
	canonical []bool
	bytes     []byte
	ends      []int32
}

// NewKeys returns the keys made of the given columns of an input.
func NewKeys(input []changelog.Column, columns []int) *Keys {
	k := &Keys{columns: columns, vectors: make([]*changelog.Vector, len(columns))}
	for _, c := range columns {
		k.canonical = append(k.canonical, input[c].Type.Canonical())
	}
	return k
}

// Readable reports whether a key is the stored form of its columns, so that
// [changelog.ReadRow] can turn it back into them.
func (k *Keys) Readable() bool { return !slices.Contains(k.canonical, false) }

// Hash fills Hashes.
func (k *Keys) Hash(b *changelog.Batch) {
	k.Hashes = slices.Grow(k.Hashes[:0], b.Len())[:b.Len()]
	clear(k.Hashes)
	for c, column := range k.columns {
		v := b.Cols[column]
		hashes := k.Hashes[:v.Len()]
		fixed := v.Type.Kind.Layout() == changelog.Fixed
		if fixed && k.canonical[c] && len(v.Nulls) == 0 {
			for i, word := range v.Words {
				hashes[i] = Hash(mix(uint64(hashes[i])<<32, uint64(word)))
			}
			continue
		}
		for i, word := range v.Words {
			part := uint64(word)
			switch {
			case v.IsNull(i):
				part = 1 << 62
			case !k.canonical[c]:
				k.bytes = changelog.AppendSortKey(k.bytes[:0], v, i, false, false)
				part = xxh3.Hash(k.bytes)
			case !fixed:
				part = xxh3.Hash(v.Bytes(i))
			}
			hashes[i] = Hash(mix(uint64(hashes[i])<<32, part))
		}
	}
}

// Encode fills Hashes, and the keys that [Keys.Key] returns.
func (k *Keys) Encode(b *changelog.Batch) {
	k.Hash(b)
	for c, column := range k.columns {
		k.vectors[c] = b.Cols[column]
	}
	k.ends = slices.Grow(k.ends[:0], b.Len()+1)[:b.Len()+1]
	buf, ends := k.bytes[:0], k.ends[1:]
	words := true
	for c, v := range k.vectors {
		words = words && k.canonical[c] && v.Type.Kind.Layout() == changelog.Fixed && len(v.Nulls) == 0
	}
	for i := range ends {
		for c, v := range k.vectors {
			switch {
			case words:
				buf = changelog.AppendWord(buf, v.Words[i])
			case k.canonical[c]:
				buf = changelog.AppendValue(buf, v, i)
			default:
				buf = changelog.AppendSortKey(buf, v, i, false, false)
			}
		}
		ends[i] = int32(len(buf))
	}
	k.bytes = buf
}

// Key returns the key of row i, lent until the next batch. No key is a prefix of another.
func (k *Keys) Key(i int) []byte { return k.bytes[k.ends[i]:k.ends[i+1]:k.ends[i+1]] }

// Vectors returns the key columns of the last encoded batch.
func (k *Keys) Vectors() []*changelog.Vector { return k.vectors }

// HashOf returns the hash of a key that is not made of columns.
func HashOf(key []byte) Hash { return Hash(xxh3.Hash(key)) }
