package pattern

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// options are what the flag letters of PostgreSQL's functions choose.
type options struct {
	ignoreCase, expanded, literal bool
	// stopAtNewline keeps . and [^x] within a line, and anchorLines lets ^ and $ match at its ends.
	stopAtNewline, anchorLines bool
}

func (o *options) set(flags string) *sqlerr.Error {
	for _, flag := range flags {
		switch flag {
		case 'g':
		case 'c', 'i':
			o.ignoreCase = flag == 'i'
		case 't', 'x':
			o.expanded = flag == 'x'
		case 'q':
			o.literal = true
		case 's', 'm', 'n', 'p', 'w':
			o.stopAtNewline, o.anchorLines = flag != 's' && flag != 'w', flag != 's' && flag != 'p'
		case 'b', 'e':
			return sqlerr.Unsupported(`the regular expression option "%c"`, flag).WithHint("Use the default syntax.")
		default:
			return sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	return nil
}

// CompilePostgres reads one of PostgreSQL's advanced regular expressions. Of the
// matches that start first it finds the longest, or the shortest if its first quantifier is reluctant.
// The flag g is left to the caller.
func CompilePostgres(source, flags string) (*Regexp, *sqlerr.Error) {
	var t translator
	if len(source) > maxLength {
		return nil, errTooComplex
	}
	if err := t.set(flags); err != nil {
		return nil, err
	}
	if t.rest = source; !t.literal {
		t.readDirectives()
	}
	t.out.WriteString("(?")
	for _, flag := range []struct {
		on     bool
		letter byte
	}{{t.ignoreCase, 'i'}, {t.anchorLines, 'm'}, {!t.stopAtNewline, 's'}} {
		if flag.on {
			t.out.WriteByte(flag.letter)
		}
	}
	t.out.WriteString("-U)")
	if t.literal {
		return compile(t.out.String()+regexp.QuoteMeta(t.rest), true)
	}
	if t.translate(); t.err != nil {
		return nil, t.err
	}
	return compile(t.out.String(), true)
}

// translator rewrites PostgreSQL's syntax as the standard library's.
type translator struct {
	options
	rest string
	out  strings.Builder
	err  *sqlerr.Error
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) readDirectives() {
	if t.literal = t.accept("***="); t.literal {
		return
	}
	t.accept("***:")
	if len(t.rest) > 2 && t.rest[:2] == "(?" && unicode.IsLetter(rune(t.rest[2])) {
		flags, rest, closed := strings.Cut(t.rest[2:], ")")
		if t.rest = rest; !closed || t.set(flags) != nil {
			t.literal, t.err = false, invalid("invalid embedded option")
		}
	}
}

func (t *translator) translate() {
	for t.rest != "" && t.err == nil {
		switch r := t.next(); {
		case r == '\\':
			t.escape(false)
		case r == '[' && t.accept("[:<:]]"):
			t.out.WriteString(escapes['m'][0])
		case r == '[' && t.accept("[:>:]]"):
			t.out.WriteString(escapes['M'][0])
		case r == '[':
			t.bracket()
		case r == '(' && t.accept("?#"):
			_, t.rest, _ = strings.Cut(t.rest, ")")
		case t.expanded && r == '#':
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case !t.expanded || !unicode.IsSpace(r):
			t.out.WriteRune(r)
		}
	}
}

// wideClasses are the named classes that hold more than ASCII.
var wideClasses = map[string]string{
	"alpha": `\pL`, "alnum": `\pL0-9`, "word": `\pL0-9_`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "space": `\t-\r `,
	"punct": `\pP\pS`, "graph": `\pL\pM\pN\pP\pS`, "print": `\pL\pM\pN\pP\pS\pZ`,
}

func (t *translator) bracket() {
	t.out.WriteByte('[')
	negated := t.accept("^")
	if negated {
		t.out.WriteByte('^')
	}
	if negated && t.stopAtNewline {
		t.out.WriteString(`\n-\n`)
	}
	if t.accept("]") {
		t.out.WriteString(`\]`)
	}
	for t.rest != "" && t.err == nil {
		switch r := t.next(); {
		case r == '\\':
			t.escape(true)
		case r == '[' && t.accept(":"):
			var name string
			name, t.rest, _ = strings.Cut(t.rest, ":]")
			if members, ok := wideClasses[name]; ok {
				t.out.WriteString(members)
			} else {
				t.out.WriteString("[:" + name + ":]")
			}
		case r == '[' && (t.accept(".") || t.accept("=")):
			t.err = sqlerr.Unsupported("a collating element in a regular expression").WithHint("Write the character itself.")
		default:
			if t.out.WriteRune(r); r == ']' {
				return
			}
		}
	}
}

// notWord lists the categories of what is no letter, digit or underscore, since a class within brackets cannot be negated.
const notWord = `\pM\pS\pZ\pC\p{Nl}\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`

// escapes has those that are spelled differently: outside brackets, and inside if they are allowed there.
var escapes = map[rune][2]string{
	'w': {`[\pL0-9_]`, `\pL0-9_`}, 'W': {`[^\pL0-9_]`, notWord}, 's': {`[\t-\r ]`, `\t-\r `}, 'S': {`[^\t-\r ]`, `\S`},
	'b': {`\x08`, `\x08`}, 'B': {`\\`, `\\`}, 'e': {`\x1b`, `\x1b`},
	'A': {`\A`}, 'Z': {`\z`}, 'y': {`(?P<_y>)`}, 'Y': {`(?P<_Y>)`}, 'm': {`(?P<_m>)`}, 'M': {`(?P<_M>)`},
}

func (t *translator) escape(inBrackets bool) {
	ended := t.rest == ""
	r := t.next()
	spellings, differs := escapes[r]
	spelling := spellings[0]
	if inBrackets {
		spelling = spellings[1]
	}
	switch {
	case ended || differs && spelling == "":
		t.err = errEscape
	case differs:
		t.out.WriteString(spelling)
	case r == 'u' || r == 'U' || r == 'x':
		t.codePoint(r)
	case r == 'c' && t.rest != "":
		fmt.Fprintf(&t.out, `\x%02x`, t.next()&0x1f)
	case strings.ContainsRune("adDfnrtv0123456789", r):
		t.out.WriteString(`\` + string(r))
	case r < utf8.RuneSelf && unicode.IsLetter(r):
		t.err = errEscape
	case r < utf8.RuneSelf:
		t.out.WriteString(`\` + string(r))
	default:
		t.out.WriteRune(r)
	}
}

var errEscape = invalid(`invalid escape \ sequence`)

func (t *translator) codePoint(form rune) {
	digits := len(t.rest) - len(strings.TrimLeft(t.rest, "0123456789abcdefABCDEF"))
	wanted := max(digits, 1)
	switch form {
	case 'u':
		wanted = 4
	case 'U':
		wanted = 8
	}
	if digits < wanted {
		t.err = errEscape
		return
	}
	t.out.WriteString(`\x{` + t.rest[:wanted] + "}")
	t.rest = t.rest[wanted:]
}

// AppendSimilar appends the regular expression for a SIMILAR TO pattern. Its one
// group is the part between two escaped double quotes, if there are any.
func AppendSimilar(dst []byte, similar, escape string) ([]byte, *sqlerr.Error) {
	escaper, err := escapeRune(escape)
	if err != nil {
		return nil, err
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	escaped, inBrackets, quoted := false, 0, strings.Contains(similar, escape+`"`)
	dst = append(dst, "^(?:"...)
	for _, r := range similar {
		switch {
		case escaped && r == '"' && inBrackets == 0:
			if len(separators) == 0 {
				return nil, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, separators = append(dst, separators[0]...), separators[1:]
		case !escaped && r == escaper:
			escaped = true
			continue
		case escaped || r == '\\' || inBrackets == 0 && strings.ContainsRune(".^$", r):
			dst = utf8.AppendRune(append(dst, '\\'), r)
		case inBrackets == 0 && r == '%' && quoted && len(separators) == 2:
			dst = append(dst, ".*?"...)
		case inBrackets == 0 && r == '%':
			dst = append(dst, ".*"...)
		case inBrackets == 0 && r == '_':
			dst = append(dst, '.')
		case inBrackets == 0 && r == '(':
			dst = append(dst, "(?:"...)
		default:
			if dst = utf8.AppendRune(dst, r); r == '[' {
				inBrackets++
			} else if r == ']' && inBrackets > 0 {
				inBrackets--
			}
		}
		escaped = false
	}
	return append(dst, ")$"...), nil
}
