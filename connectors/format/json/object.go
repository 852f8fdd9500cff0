package json

import (
	"math"

	"streamsql/changelog"
	"streamsql/connectors/format/internal/scalar"
	"streamsql/connectors/format/internal/swar"
	"streamsql/internal/sqlerr"
)

// object is a type of JSON object whose keys are known: a table's row, a ROW, or an envelope.
type object struct {
	keys
	fields []*field
	// wanted counts the fields that have a vector.
	wanted int
}

func newObject(columns []changelog.Column, dialect *scalar.Dialect) *object {
	o := &object{}
	for _, c := range columns {
		o.fields = append(o.fields, newField(c, dialect))
	}
	o.init(o.fields)
	return o
}

// bind directs the fields' values to vectors. A field without one is skipped.
func (o *object) bind(vectors []*changelog.Vector) {
	o.wanted = 0
	for i, f := range o.fields {
		if f.vector = vectors[i]; f.vector != nil {
			o.wanted++
		}
		f.takesString, f.maxInt = f.vector == nil || f.class == classText, -1
		if f.vector == nil {
			f.maxInt = math.MaxInt64
		} else if f.class == classInteger {
			f.maxInt = f.parser.MaxInt
		}
	}
}

// share points the vectors of text at the bytes that their spans locate.
func (o *object) share(text []byte) {
	for _, f := range o.fields {
		if f.vector != nil && f.class == classText {
			f.vector.Share(text)
		}
	}
}

// readObject makes the object at p value number row of o's vectors.
func (d *decoder) readObject(o *object, p, row int) int {
	p, added := d.readMembers(o, p, row)
	if added == o.wanted || p == failed {
		return p
	}
	for _, f := range o.fields {
		if f.vector != nil && f.vector.Len() == row {
			if d.failOnMissing {
				d.fail(sqlerr.New(sqlerr.DataException, "the key is missing, and '%s' is set", failOnMissing.Key()))
				return d.failIn(f.name)
			}
			f.vector.AppendNull()
		}
	}
	return p
}

// readMembers sets value number row of the fields that the object at p has, and
// counts those that had none yet.
func (d *decoder) readMembers(o *object, p, row int) (end, added int) {
	src := d.src
	if src[p] != '{' {
		return d.mismatch(p, "an object"), 0
	}
	if src[p+1] != '"' {
		if end, more := d.enter(p, '}'); !more {
			return end, 0
		}
	}
	// At the top of the loop, p is at the brace or after the value of last.
	for last := &o.start; ; {
		var n int
		last, p, n = d.readExpected(last, p, row)
		if added += n; last != &o.start && src[p] != ',' {
			if p = d.skipSpace(p); src[p] == '}' {
				return p + 1, added
			}
			if src[p] != ',' {
				return d.malformed(p, "',' or '}'"), 0
			}
		}
		k, value := last.next, p+len(last.next.spelling)
		if !k.isAt(src, p) {
			if k, value = d.findKey(&o.keys, p); value == failed {
				return failed, 0
			}
			if last.next = k; k != &o.passing {
				continue
			}
		}
		if v := k.field.vector; v != nil && v.Len() != row {
			p = d.readAgain(k, value, row)
		} else if p = d.readMember(o, k, value); v != nil {
			added++
		}
		if last = k; p == failed {
			return failed, 0
		}
		if d.changes == nil { // An envelope's reader goes back.
			d.findBackslash(p)
		}
	}
}

// readExpected reads members for as long as each key is the one that followed last
// time, and its value is plain text, a small whole number or an ISO timestamp. It
// returns the last key that it read, and the end of its value. This is where a JSON
// source spends its time, so the loop is kept small enough to stay in registers.
func (d *decoder) readExpected(last *key, p, row int) (_ *key, end, added int) {
	for src := d.src; ; {
		k := last.next
		if first, second := swar.LoadTwo(src, p); !k.matches(first, second) {
			return last, p, added
		}
		if len(k.spelling) > 16 && !k.isAt(src, p) {
			return last, p, added
		}
		f, start := k.field, p+len(k.spelling)
		var word int64
		switch w := swar.Load(src, start); {
		case byte(w) != '"':
			n := swar.CountDigits(w)
			end, word = start+n, int64(swar.Digits(w, n))
			if n == 0 || word > f.maxInt || !endsValue(src[end]) || byte(w) == '0' && n > 1 {
				return last, p, added
			}
		case f.takesString:
			for end = start + 1; ; end += 16 {
				low, high := swar.LoadTwo(src, end)
				if low, high = swar.NotPlain(low), swar.NotPlain(high); low|high != 0 {
					end += swar.FirstOfTwo(low, high)
					break
				}
			}
			if src[end] != '"' || end > d.backslash {
				return last, p, added
			}
			word, end = changelog.SpanWord(start+1, end-start-1), end+1
		case f.class == classTimestamp:
			if word, end = f.parser.Timestamp(src, start+1); end == start+1 || src[end] != '"' {
				return last, p, added
			}
			end++
		default:
			return last, p, added
		}
		if v := f.vector; v != nil {
			if len(v.Words) != row || cap(v.Words) == row {
				return last, p, added
			}
			v.Words = v.Words[:row+1]
			v.Words[row], f.exact = word, k.exact
			added++
		}
		last, p = k, end
	}
}

func endsValue(c byte) bool { return c == ',' || c == '}' || c == ' ' }

// readMember reads the value at p, however it is spelled, for the first key that names its field.
func (d *decoder) readMember(o *object, k *key, p int) int {
	f := k.field
	switch p = d.skipSpace(p); {
	case f.hook != nil:
		return f.hook(p)
	case f.vector == nil:
		return d.skipValue(p, 0)
	}
	f.exact = k.exact
	if end := d.readValue(f, p); end != failed {
		return end
	}
	// Where keys differ only in case, as "e" and "E", this one may be another's.
	fault := d.fault
	if end := d.skipValue(p, 0); !k.exact && d.namedLater(o, f, end) {
		f.vector.AppendNull()
		f.exact = true
		return end
	}
	d.fault = fault
	return d.failIn(f.name)
}

// namedLater reports whether a key after the value that ends at p has exactly f's name.
func (d *decoder) namedLater(o *object, f *field, p int) bool {
	for p, more := d.advance(p, '}'); more; {
		end, value := d.skipKey(p)
		if value == failed {
			break
		}
		if found, exact := o.lookUp(d.src[p+1 : end-1]); found == f && exact {
			return true
		}
		p, more = d.advance(d.skipValue(value, 0), '}')
	}
	return false
}

// readAgain reads the value at p for a field that has one. The last value wins,
// but never one whose key is in another case over one whose key is exact.
func (d *decoder) readAgain(k *key, p, row int) int {
	f := k.field
	if p = d.skipSpace(p); f.exact && !k.exact {
		return d.skipValue(p, 0)
	}
	f.vector.Truncate(row)
	f.exact = k.exact
	if p = d.readValue(f, p); p == failed {
		return d.failIn(f.name)
	}
	return p
}
