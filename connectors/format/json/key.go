package json

import (
	"bytes"
	"math"
	"strings"

	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/unsafecast"
)

// An object remembers this many spellings of keys, each of at most this size.
// Others are looked up by name every time.
const (
	maxKeys     = 1024
	maxKeyBytes = 128
)

// key is one spelling of an object's key: the bytes from the brace or comma before
// it up to the value, spaces and colon included.
type key struct {
	// words are the first 16 bytes, of which masks cover those that there are.
	words, masks [2]uint64
	spelling     string
	field        *field
	// exact says that the name is in the case in which the field was declared.
	exact bool
	// next is the key that followed this one last time.
	next *key
}

// noKey matches nothing.
var noKey = key{words: [2]uint64{1}}

// matches reports whether the first 16 bytes of the spelling are in two words.
func (k *key) matches(first, second uint64) bool {
	return first&k.masks[0] == k.words[0] && second&k.masks[1] == k.words[1]
}

// isAt reports whether the whole spelling is at src[p:].
func (k *key) isAt(src []byte, p int) bool {
	return k.matches(swar.LoadTwo(src, p)) && (len(k.spelling) <= 16 || bytes.HasPrefix(src[p:], unsafecast.Bytes(k.spelling)))
}

// keys finds the fields of one type of object.
type keys struct {
	// start.next is the key that came first last time.
	start key
	// recent is a cache in front of spellings, by a hash of the bytes before the colon.
	recent    [256]*key
	spellings map[string]*key
	// exact and folded hold the fields by name.
	exact, folded map[string]*field
	// unknown takes the values that no field does.
	unknown field
	// passing is a key that is not remembered.
	passing key
}

func (ks *keys) init(fields []*field) {
	ks.start.next, ks.unknown = &noKey, field{takesString: true, maxInt: math.MaxInt64}
	ks.spellings, ks.exact, ks.folded = map[string]*key{}, map[string]*field{}, map[string]*field{}
	for _, f := range fields {
		ks.exact[f.name] = f
		if folded := strings.ToLower(f.name); ks.folded[folded] == nil {
			ks.folded[folded] = f
		}
	}
}

// findKey reads a key that was not the expected one, and returns the position after its spelling.
func (d *decoder) findKey(ks *keys, p int) (*key, int) {
	first, second := swar.LoadTwo(d.src, p)
	n := swar.First(swar.Equal(first, swar.Repeat(':')))
	hash := first & swar.Mask(n)
	hash += second & swar.Mask(swar.First(swar.Equal(second, swar.Repeat(':')))*(n>>3)) * 31
	slot := &ks.recent[hash*0x9e3779b97f4a7c15>>56]
	if k := *slot; k != nil && k.isAt(d.src, p) {
		return k, p + len(k.spelling)
	}

	quote := d.skipSpace(p + 1)
	end, value := d.skipKey(quote)
	if value == failed {
		return nil, failed
	}
	spelling := d.src[p:value]
	k := ks.spellings[string(spelling)]
	if k == nil {
		k = &ks.passing
		*k = noKey
		// A spelling with a line break could match across the end of a record.
		if len(ks.spellings) < maxKeys && len(spelling) <= maxKeyBytes && !bytes.ContainsRune(spelling, '\n') {
			k = &key{spelling: string(spelling), masks: [2]uint64{swar.Mask(len(spelling)), swar.Mask(max(0, len(spelling)-8))}}
			k.words = [2]uint64{first & k.masks[0], second & k.masks[1]}
			ks.spellings[k.spelling] = k
		}
		k.field, k.exact = ks.lookUp(d.src[quote+1 : end-1])
		k.next = &noKey
	}
	if k != &ks.passing {
		*slot = k
	}
	return k, value
}

// lookUp returns the field for a name that is still escaped.
func (ks *keys) lookUp(escaped []byte) (f *field, exact bool) {
	var buffer [maxKeyBytes]byte
	if name, err := unescape(buffer[:0], escaped); err == nil {
		if f = ks.exact[string(name)]; f != nil {
			return f, true
		}
		if f = ks.folded[strings.ToLower(string(name))]; f != nil {
			return f, false
		}
	}
	return &ks.unknown, false
}
