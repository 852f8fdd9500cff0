package function

import (
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func declareFormatting(f *family) {
	text, anything := tText.Type, expr.AnyType
	noArray := func(args types) bool {
		return !slices.ContainsFunc(args, func(t changelog.Type) bool { return t.Kind == changelog.Array })
	}
	f.add("||", "Joins two strings. An operand of another type is cast to text.", append2(tText, tText, tText, appendBoth).total(),
		castingArgs("||", types{text, anything}, types{text, text}, text).accepting(noArray),
		castingArgs("||", types{anything, text}, types{text, text}, text).accepting(noArray))
	f.add("concat", "Joins the text forms of the arguments that are not NULL.",
		rowwise(types{anything}, text, joining(false)).variadic().takesNulls().stable().total())
	f.add("concat_ws", "Like concat, with the first argument as a separator.",
		rowwise(types{text, anything}, text, joining(true)).variadic().takesNulls().stable().total())
	fillTemplate := templateFiller((*formatCall).appendSpecifier)
	f.add("format", "Fills in `%s`, `%I` (an identifier) and `%L` (a literal), each with an optional position and width.",
		rowwise(types{text}, text, fillTemplate).takesNulls(), rowwise(types{text, anything}, text, fillTemplate).variadic().takesNulls().stable())
	f.add("quote_ident", "As an identifier, quoted if it must be.", func1(tText, tText, keyword.QuoteIdent))
	f.add("quote_literal", "As a string literal.", castingArgs("quote_literal", types{anything}, types{text}, text),
		append1(tText, tText, func(dst []byte, s string) ([]byte, *sqlerr.Error) { return appendSQLString(dst, s), nil }).total())
	f.add("quote_nullable", "As a string literal, or NULL spelled out.", inlined(types{anything}, text, func(args []*expr.Expr) (*expr.Expr, error) {
		quoted, err := expr.Call("quote_literal", args[0])
		if err != nil {
			return nil, err
		}
		return expr.Coalesce(quoted, expr.Text("NULL"))
	}))
	f.add("parse_ident", "The parts of a qualified name. With false, what follows the name is ignored.",
		append2(tText, tBool, tTextArray, appendNameParts).defaults("true"))
	f.add("unistr", "With escapes such as `\\0061` and `\\U0001F600` made characters.", append1(tText, tText, appendUnescaped))
	f.add("to_hex", "An integer's bits in base 16.", inBase(16)...)
	f.add("to_oct", "An integer's bits in base 8.", inBase(8)...)
	f.add("to_bin, bin", "An integer's bits in base 2.", inBase(2)...)
}

func appendBoth(dst []byte, a, b string) ([]byte, *sqlerr.Error) {
	return append(append(dst, a...), b...), nil
}

func formattersOf(s *expr.Site) []pgtext.FormatFunc {
	formatters := make([]pgtext.FormatFunc, len(s.Args))
	for i, t := range s.Args {
		formatters[i] = pgtext.Formatter(t, s.Env.Location())
	}
	return formatters
}

func joining(separated bool) func(*expr.Site) rowFunc {
	return func(s *expr.Site) rowFunc {
		formatters := formattersOf(s)
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			if separated && args[0].IsNull(i) {
				return expr.ErrNull
			}
			start, separator := len(out.Data), ""
			for a := int(bit(separated)); a < len(args) && len(out.Data)-start <= changelog.MaxValueBytes; a++ {
				if args[a].IsNull(i) {
					continue
				}
				if out.Data = formatters[a](append(out.Data, separator...), args[a], i); separated {
					separator = args[0].Text(i)
				}
			}
			out.EndSpan(start)
			return nil
		}
	}
}

func appendSQLString(dst []byte, s string) []byte {
	if strings.Contains(s, `\`) {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, c := range []byte(s) {
		if dst = append(dst, c); c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '\'')
}

func inBase(base int) []body {
	return []body{
		append1(tInt4, tText, func(dst []byte, n int64) ([]byte, *sqlerr.Error) {
			return strconv.AppendUint(dst, uint64(uint32(n)), base), nil
		}).total(),
		append1(tInt8, tText, func(dst []byte, n int64) ([]byte, *sqlerr.Error) {
			return strconv.AppendUint(dst, uint64(n), base), nil
		}).total(),
	}
}

// formatCall is a call of format or printf, part way through a row.
type formatCall struct {
	formatters []pgtext.FormatFunc
	args       []*changelog.Vector
	row        int
	rest       string
	// last is the argument that was used last.
	last          int
	value, quoted []byte
}

// templateFiller makes a function that has specifier write what follows each % of its first argument.
func templateFiller(specifier func(*formatCall, []byte) ([]byte, *sqlerr.Error)) func(*expr.Site) rowFunc {
	return func(s *expr.Site) rowFunc {
		t := formatCall{formatters: formattersOf(s)}
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			if args[0].IsNull(i) {
				return expr.ErrNull
			}
			t.args, t.row, t.rest, t.last = args, i, args[0].Text(i), 0
			start := len(out.Data)
			for len(out.Data)-start <= changelog.MaxValueBytes {
				literal, rest, found := strings.Cut(t.rest, "%")
				if out.Data, t.rest = append(out.Data, literal...), rest; !found {
					break
				}
				data, err := specifier(&t, out.Data)
				if err != nil {
					return err
				}
				out.Data = data
			}
			out.EndSpan(start)
			return nil
		}
	}
}

func (t *formatCall) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// number reads digits, if there are any. It stops counting at a width that is too large for any value.
func (t *formatCall) number() (n int) {
	for ; t.rest != "" && t.rest[0]-'0' < 10; t.rest = t.rest[1:] {
		n = min(n*10+int(t.rest[0]-'0'), 2*changelog.MaxValueBytes)
	}
	return n
}

// position reads n$, and returns -1 if that is not next.
func (t *formatCall) position() int {
	before := t.rest
	if n := t.number(); t.rest != before && t.accept("$") {
		return n
	}
	t.rest = before
	return -1
}

// argument puts the text of the argument at a position, or of the next, in t.value.
func (t *formatCall) argument(position int) (null bool, err *sqlerr.Error) {
	if t.last++; position >= 0 {
		t.last = position
	}
	switch t.value = t.value[:0]; {
	case t.last == 0:
		return false, sqlerr.New(sqlerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	case t.last >= len(t.args):
		return false, sqlerr.New(sqlerr.InvalidParameterValue, "too few arguments for format()")
	case t.args[t.last].IsNull(t.row):
		return true, nil
	}
	t.value = t.formatters[t.last](t.value, t.args[t.last], t.row)
	return false, nil
}

// width reads the flags and the width, which is negative to align on the left.
func (t *formatCall) width() (width int64, err *sqlerr.Error) {
	left := false
	for t.accept("-") {
		left = true
	}
	if !t.accept("*") {
		width = int64(t.number())
	} else if null, err := t.argument(t.position()); err != nil || null {
		return 0, err
	} else if width, err = pgtext.ParseInt(t.value, changelog.Int4); err != nil {
		return 0, err
	}
	if left {
		return min(width, -width), nil
	}
	return width, nil
}

func (t *formatCall) appendSpecifier(dst []byte) ([]byte, *sqlerr.Error) {
	const hint = `For a single "%%" use "%%%%".`
	if t.accept("%") {
		return append(dst, '%'), nil
	}
	position := t.position()
	width, err := t.width()
	if err != nil {
		return nil, err
	}
	verb := t.rest[:skipCharacters(t.rest, 1)]
	switch t.rest = t.rest[len(verb):]; verb {
	case "s", "I", "L":
	case "":
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unterminated format() type specifier").WithHint(hint)
	default:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized format() type specifier "%s"`, verb).WithHint(hint)
	}
	null, err := t.argument(position)
	text := unsafecast.String(t.value)
	switch {
	case err != nil:
		return nil, err
	case verb == "I" && null:
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case verb == "I":
		text = keyword.QuoteIdent(text)
	case verb == "L" && null:
		text = "NULL"
	case verb == "L":
		t.quoted = appendSQLString(t.quoted[:0], text)
		text = unsafecast.String(t.quoted)
	}
	spaces := max(width, -width) - int64(characterCount(text))
	if width < 0 {
		return appendRepeated(append(dst, text...), " ", spaces)
	}
	dst, err = appendRepeated(dst, " ", spaces)
	return append(dst, text...), err
}
