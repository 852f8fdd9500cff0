package datagen

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// maxValueBytes bounds the size of one generated value.
const maxValueBytes = 16 << 20

var (
	fieldKind     = option.Enum("fields.#.kind", "How the values are made.", "random", "sequence").Default("random")
	fieldMin      = option.String("fields.#.min", "The least random number. The default is the type's.")
	fieldMax      = option.String("fields.#.max", "The greatest random number. The default is the type's.")
	fieldMaxPast  = option.Duration("fields.#.max-past", "A timestamp is the present, less a random time up to this.").Default("0")
	fieldLength   = option.Int("fields.#.length", "The length of text or bytes (100, or as declared), or of an array or map (3).", 0, maxValueBytes)
	fieldVarLen   = option.Bool("fields.#.var-len", "Text and bytes have a random length, from 1 up to `length`.").Default("false")
	fieldStart    = option.Int("fields.#.start", "The first value of a sequence.", math.MinInt64, math.MaxInt64)
	fieldEnd      = option.Int("fields.#.end", "The last value of a sequence. The rows end with the shortest one.", math.MinInt64, math.MaxInt64)
	fieldNullRate = option.New("fields.#.null-rate", "number", "The share of values that are NULL.", func(text string) (float64, error) {
		if rate, err := strconv.ParseFloat(text, 64); err == nil && rate >= 0 && rate <= 1 {
			return rate, nil
		}
		return 0, errors.New("expected a number from 0 to 1")
	}).Default("0")
)

// builder makes fields from a table's options.
type builder struct {
	options option.Values
	// unused has, by key, the field's name in each option that no field has taken.
	unused map[string]string
	// names are those of all fields so far.
	names []string
	seed  uint64
	zone  *time.Location
}

// take returns the option for the named field, whose name may be in any case in the key.
func take[T any](b *builder, o *option.Option[T], name string) (value T, set bool) {
	for key, part := range b.unused {
		if strings.EqualFold(part, name) && o.For(part).Key() == key {
			delete(b.unused, key)
			return o.For(part).Get(b.options), true
		}
	}
	return o.Get(nil), false
}

// misplaced returns the error for an option that no field took.
func (b *builder) misplaced(key string) error {
	name := b.unused[key]
	nearest, _ := option.Nearest(name, b.names)
	if strings.EqualFold(nearest, name) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "option %q does not apply to the type and kind of column %q", key, nearest)
	}
	return sqlerr.New(sqlerr.UndefinedColumn, "option %q names no column", key).WithHint("The nearest column is %q.", nearest)
}

func (b *builder) field(name string, t changelog.Type) (f *field, err error) {
	b.names = append(b.names, name)
	f = &field{typ: t, seed: xxh3.HashStringSeed(strings.ToLower(name), b.seed), zone: b.zone, size: 8, values: endless}
	f.nullRate, _ = take(b, fieldNullRate, name)
	kind, _ := take(b, fieldKind, name)
	switch k := t.Kind; {
	case kind == "sequence":
		err = b.sequence(f, name)
	case k.IsInteger() || k == changelog.Numeric:
		err = b.exactRange(f, name)
	case k.IsFloat():
		err = b.floatRange(f, name)
	case k.IsText() || k == changelog.Bytea:
		err = b.text(f, name)
	case k.IsTimestamp():
		past, _ := take(b, fieldMaxPast, name)
		f.greatest = past.Microseconds()
	case len(t.Fields) > 0:
		err = b.nested(f, name)
	case k == changelog.JSON || k == changelog.JSONB || k.IsRange():
		err = sqlerr.Unsupported("generating column %q of type %s", name, t).WithHint("Compute it from other columns.")
	}
	return f, err
}

func (b *builder) sequence(f *field, name string) error {
	first, hasFirst := take(b, fieldStart, name)
	last, hasLast := take(b, fieldEnd, name)
	switch k := f.typ.Kind; {
	case !k.IsNumber() && !k.IsText():
		return fieldKind.For(name).Invalid("a sequence cannot be of type %s", f.typ)
	case !hasFirst || !hasLast:
		return fieldKind.For(name).Invalid("a sequence needs %q and %q", fieldStart.For(name).Key(), fieldEnd.For(name).Key())
	case last < first:
		return fieldEnd.For(name).Invalid("it is less than the start")
	}
	for _, n := range []int64{first, last} {
		if _, err := b.parse(f.typ, strconv.FormatInt(n, 10)); err != nil {
			return fieldKind.For(name).Invalid("%v", err)
		}
	}
	f.sequence, f.least, f.values = true, first, int64(min(uint64(last-first), endless-1))+1
	return nil
}

// parse returns the word of a value.
func (b *builder) parse(t changelog.Type, text string) (int64, error) {
	v := changelog.NewVector(t)
	if err := pgtext.Parser(t, b.zone)(v, []byte(text)); err != nil {
		return 0, err
	}
	return v.Words[0], nil
}

// bounds replaces the field's least and greatest with the words, as type t, of those that options give.
func (b *builder) bounds(f *field, name string, t changelog.Type) error {
	for _, bound := range []struct {
		option *option.Option[string]
		word   *int64
	}{{fieldMin, &f.least}, {fieldMax, &f.greatest}} {
		if text, set := take(b, bound.option, name); set {
			word, err := b.parse(t, text)
			if err != nil {
				return bound.option.For(name).Invalid("%v", err)
			}
			if *bound.word = word; t.Kind == changelog.Numeric && word&1 != 0 {
				return bound.option.For(name).Invalid("random numerics have at most 16 digits")
			}
		}
	}
	return nil
}

func (b *builder) exactRange(f *field, name string) error {
	t := f.typ
	if t.Kind == changelog.Numeric {
		if !t.Modified {
			t = changelog.Type{Kind: t.Kind, Modified: true, Precision: 16, Scale: 2}
		}
		if t.Scale < 0 || t.Scale > changelog.MaxSmallScale {
			return sqlerr.Unsupported("generating column %q of type %s", name, t)
		}
		most := int64(math.Pow10(min(int(t.Precision), 15))) - 1
		f.least, f.greatest = changelog.SmallNumeric(-most, int(t.Scale)), changelog.SmallNumeric(most, int(t.Scale))
	} else {
		f.greatest = map[changelog.Kind]int64{changelog.Int2: math.MaxInt16, changelog.Int4: math.MaxInt32, changelog.Int8: math.MaxInt64}[t.Kind]
		f.least = -f.greatest - 1
	}
	if err := b.bounds(f, name, t); err != nil {
		return err
	}
	if f.least > f.greatest {
		return fieldMin.For(name).Invalid("it is greater than the maximum")
	}
	return nil
}

func (b *builder) floatRange(f *field, name string) error {
	most := math.MaxFloat64
	if f.typ.Kind == changelog.Float4 {
		most = math.MaxFloat32
	}
	f.greatest = int64(math.Float64bits(most))
	if err := b.bounds(f, name, f.typ); err != nil {
		return err
	}
	if least, greatest := f.floatBounds(); cmp.Less(least, -most) || cmp.Less(greatest, least) || greatest > most {
		return fieldMin.For(name).Invalid("the bounds must be finite and in order")
	}
	return nil
}

func (b *builder) text(f *field, name string) error {
	length, set := take(b, fieldLength, name)
	switch declared := int64(f.typ.Precision); {
	case f.typ.Modified && set && length > declared:
		return fieldLength.For(name).Invalid("it is more than type %s holds", f.typ)
	case f.typ.Modified && !set:
		length = declared
	case !set:
		length = 100
	}
	f.least, f.greatest, f.size = length, length, f.size+int(length)
	if varies, _ := take(b, fieldVarLen, name); varies {
		f.least = min(1, length)
	}
	return nil
}

func (b *builder) nested(f *field, name string) error {
	f.count = 1
	if f.typ.Kind != changelog.Row {
		length, set := take(b, fieldLength, name)
		if f.count = 3; set {
			f.count = int(length)
		}
	}
	for i, c := range f.typ.Fields {
		label := c.Label()
		switch f.typ.Kind {
		case changelog.Array:
			label = "element"
		case changelog.Map:
			label = [...]string{"key", "value"}[i]
		}
		part, err := b.field(name+"."+label, c.Type)
		if err != nil {
			return err
		}
		f.parts, f.size = append(f.parts, part), f.size+f.count*part.size
		if part.values != endless && f.count > 0 {
			f.values = min(f.values, part.values/int64(f.count))
		}
	}
	if f.size > maxValueBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "values of column %q would be larger than %d MB", name, maxValueBytes>>20)
	}
	return nil
}
