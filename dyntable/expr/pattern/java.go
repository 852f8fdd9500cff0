package pattern

import (
	"strings"

	"streamsql/internal/sqlerr"
)

// Compile reads a regular expression of Java's. Of the matches that start first, it
// finds the one that the pattern lists first.
func Compile(source string) (*Regexp, *sqlerr.Error) {
	if len(source) > maxLength {
		return nil, errTooComplex
	}
	var out strings.Builder
	for rest := source; rest != ""; {
		size, _ := nextToken(rest)
		switch {
		case rest[0] == '[' && strings.Contains(rest[:size], "&&"):
			return nil, sqlerr.Unsupported("an intersection of classes in a regular expression").WithHint("List the characters, or use lookahead.")
		case rest[0] == '[':
			out.WriteByte('[')
			for inner := rest[1:size]; inner != ""; {
				if inner[0] == '[' && !strings.HasPrefix(inner, "[:") && strings.HasPrefix(rest[size:], "]") {
					return nil, sqlerr.Unsupported("a class within a class in a regular expression").WithHint(`List the characters, or write \[ for a bracket.`)
				}
				inner = translateJava(&out, inner, "", "")
			}
			rest = rest[size:]
		case strings.HasPrefix(rest, `\Z`):
			out.WriteString(`(?=\n?\z)`)
			rest = rest[size:]
		case strings.HasPrefix(rest, `\Q`):
			out.WriteString(rest[:size])
			rest = rest[size:]
		default:
			rest = translateJava(&out, rest, "[", "]")
		}
	}
	return compile(out.String(), false)
}

// javaClasses has the members of the classes that the standard library lacks.
var javaClasses = [...][2]string{
	{`\h`, `\t\p{Zs}`}, {`\p{Alpha}`, "[:alpha:]"}, {`\p{Alnum}`, "[:alnum:]"}, {`\p{Digit}`, "[:digit:]"}, {`\p{XDigit}`, "[:xdigit:]"},
	{`\p{Lower}`, "[:lower:]"}, {`\p{Upper}`, "[:upper:]"}, {`\p{Punct}`, "[:punct:]"}, {`\p{Space}`, "[:space:]"},
	{`\p{Blank}`, "[:blank:]"}, {`\p{Cntrl}`, "[:cntrl:]"}, {`\p{Graph}`, "[:graph:]"}, {`\p{Print}`, "[:print:]"},
}

// translateJava writes the byte or the escape that starts s, with a class between opening and closing, and returns what follows.
func translateJava(out *strings.Builder, s, opening, closing string) string {
	if s[0] != '\\' || len(s) == 1 {
		out.WriteByte(s[0])
		return s[1:]
	}
	for _, class := range javaClasses {
		if rest, found := strings.CutPrefix(s, class[0]); found {
			out.WriteString(opening + class[1] + closing)
			return rest
		}
	}
	if size := len(`\u0000`); s[1] == 'u' && len(s) >= size {
		out.WriteString(`\x{` + s[2:size] + "}")
		return s[size:]
	}
	out.WriteString(s[:2])
	return s[2:]
}
