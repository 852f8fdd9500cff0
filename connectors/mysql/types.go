package mysql

import (
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors/sqldb"
)

// nativeType is a type as information_schema spells it, such as "int(11) unsigned" or "enum('a','b')".
type nativeType struct {
	name      string
	arguments []string
	unsigned  bool
}

var escapes = map[byte]byte{'0': 0, 'n': '\n', 'r': '\r'}

func parseType(text string) nativeType {
	end := strings.IndexAny(text+" ", "( ")
	t, rest := nativeType{name: strings.ToLower(text[:end])}, text[end:]
	if strings.HasPrefix(rest, "(") {
		var argument []byte
		i := 1
		for quoted := false; i < len(rest) && (quoted || rest[i] != ')'); i++ {
			switch c, last := rest[i], i+1 == len(rest); {
			case quoted && !last && (c == '\\' || c == '\'' && rest[i+1] == '\''):
				i++
				if meant, ok := escapes[rest[i]]; ok {
					argument = append(argument, meant)
				} else {
					argument = append(argument, rest[i])
				}
			case c == '\'':
				quoted = !quoted
			case c == ',' && !quoted:
				t.arguments, argument = append(t.arguments, string(argument)), argument[:0]
			default:
				argument = append(argument, c)
			}
		}
		t.arguments, rest = append(t.arguments, string(argument)), rest[i:]
	}
	t.unsigned = strings.Contains(strings.ToLower(rest), "unsigned")
	return t
}

// number returns an argument, or 0 if there is none.
func (t nativeType) number(i int) int32 {
	if i >= len(t.arguments) {
		return 0
	}
	n, _ := strconv.ParseInt(t.arguments[i], 10, 32) // It is 0 for what is no number.
	return int32(n)
}

var (
	integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	texts       = []string{"char", "varchar", "tinytext", "text", "mediumtext", "longtext"}
	binaries    = []string{
		"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "geometry", "point", "linestring", "polygon",
		"multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection",
	}
)

// integerType returns the narrowest type that holds a number of some bits, counting its sign.
func integerType(bits int) changelog.Type {
	switch {
	case bits <= 16:
		return changelog.Int2.Type()
	case bits <= 32:
		return changelog.Int4.Type()
	case bits <= 64:
		return changelog.Int8.Type()
	}
	return changelog.Type{Kind: changelog.Numeric, Modified: true, Precision: 20}
}

// columnOf describes a column. Known is false for a type that is only read as the server's text.
func columnOf(name, native, charset string) (c sqldb.Column, known bool) {
	t, quoted := parseType(native), Dialect{}.Quote(name)
	c = sqldb.Column{Name: name, Native: native, Charset: charset, Type: changelog.Text.Type()}
	timeOf := func(kind changelog.Kind) changelog.Type {
		return changelog.Type{Kind: kind, Modified: true, Precision: t.number(0)}
	}
	switch bits := integerBits[t.name]; {
	case bits > 0 && t.unsigned:
		c.Type = integerType(bits + 1)
	case bits > 0:
		c.Type = integerType(bits)
	case t.name == "bit":
		c.Type, c.Select = integerType(int(t.number(0))+1), quoted+" + 0"
	case t.name == "year":
		c.Type, c.Foreign = changelog.Int2.Type(), true // It takes 26 for 2026.
	case t.name == "decimal":
		c.Type = changelog.Type{Kind: changelog.Numeric, Modified: true, Precision: t.number(0), Scale: t.number(1)}
	case t.name == "float":
		c.Type, c.Select, c.Foreign = changelog.Float4.Type(), quoted+" + 0e0", true // Its own text has only six digits.
	case t.name == "double":
		c.Type, c.Select = changelog.Float8.Type(), quoted+" + 0e0"
	case t.name == "date":
		c.Type, c.Lossy = changelog.Date.Type(), true
	case t.name == "datetime":
		c.Type, c.Lossy = timeOf(changelog.Timestamp), true
	case t.name == "timestamp":
		c.Type, c.Lossy = timeOf(changelog.TimestampTZ), true
	case t.name == "time":
		c.Type = timeOf(changelog.Time)
	case t.name == "json":
		c.Type, c.Foreign = changelog.JSONB.Type(), true
	case t.name == "enum", t.name == "set":
		c.Foreign = true
	case slices.Contains(binaries, t.name):
		c.Type = changelog.Bytea.Type()
	case !slices.Contains(texts, t.name):
		c.Foreign = true
		return c, false
	}
	return c, true
}
