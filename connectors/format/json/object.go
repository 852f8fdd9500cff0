package json

import (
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
// counts those that had none yet. This loop is where a JSON source spends its
// time, so it handles the usual spellings of the usual types without a call.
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
	for last := &o.start; ; {
		p++
		k := last.next
		if head := src[p : p+16]; k.matches(swar.Load(head, 0), swar.Load(head, 8)) && k.matchesTail(src, p) {
			p += len(k.spelling)
		} else {
			if k, p = d.findKey(&o.keys, p); p == failed {
				return failed, 0
			}
			last.next = k
		}
		last = k

		f, w, end := k.field, swar.Load(src, p), p
		v := f.vector
		switch {
		case v != nil && len(v.Words) != row:
			end = d.readAgain(k, p, row)
		case byte(w) == '"' && (f.class == classText || v == nil && f.hook == nil):
			quote := p + 1
			for {
				text := src[quote : quote+16]
				if low, high := swar.NotPlain(swar.Load(text, 0)), swar.NotPlain(swar.Load(text, 8)); low|high != 0 {
					quote += swar.FirstOfTwo(low, high)
					break
				}
				quote += 16
			}
			if src[quote] == '"' && quote < d.backslash {
				if end = quote + 1; v != nil {
					v.Words, f.exact, added = append(v.Words, changelog.SpanWord(p+1, quote-p-1)), k.exact, added+1
				}
			}
		case f.class == classInteger:
			if n := swar.CountDigits(w); n > 0 && endsValue(src[p+n]) && (byte(w) != '0' || n == 1) {
				if v == nil {
					end = p + n
				} else if value := int64(swar.Digits(w, n)); value <= f.parser.MaxInt {
					v.Words, f.exact, added, end = append(v.Words, value), k.exact, added+1, p+n
				}
			}
		case f.class == classTimestamp && byte(w) == '"':
			if micros, quote := f.parser.Timestamp(src, p+1); quote > p+1 && src[quote] == '"' {
				v.Words, f.exact, added, end = append(v.Words, micros), k.exact, added+1, quote+1
			}
		}
		if end == p {
			if end = d.readMember(o, k, p); v != nil {
				added++
			}
		}
		if end == failed {
			return failed, 0
		}

		if p = end; src[p] != ',' {
			if p = d.skipSpace(p); src[p] == '}' {
				return p + 1, added
			}
			if src[p] != ',' {
				return d.malformed(p, "',' or '}'"), 0
			}
		}
	}
}

func endsValue(c byte) bool { return c == ',' || c == '}' }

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
