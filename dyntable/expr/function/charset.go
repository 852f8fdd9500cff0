package function

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// charset is a character set. The zero value is UTF-8.
type charset struct {
	// name is as the caller spelled it.
	name string
	// table is set where a character is one byte, and order where it is UTF-16.
	table *charmap.Charmap
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	// ascii keeps the table to its lower half. Marked puts a byte order mark first.
	ascii, marked bool
}

// charsets has PostgreSQL's names and Flink's, without their punctuation.
var charsets = map[string]charset{
	"UTF8": {}, "UNICODE": {}, "SQLASCII": {},
	"LATIN1": {table: charmap.ISO8859_1}, "ISO88591": {table: charmap.ISO8859_1},
	"LATIN2": {table: charmap.ISO8859_2}, "ISO88592": {table: charmap.ISO8859_2},
	"LATIN9": {table: charmap.ISO8859_15}, "ISO885915": {table: charmap.ISO8859_15},
	"WIN1250": {table: charmap.Windows1250}, "WIN1251": {table: charmap.Windows1251}, "WIN1252": {table: charmap.Windows1252},
	"USASCII": {table: charmap.ISO8859_1, ascii: true},
	"UTF16BE": {order: binary.BigEndian}, "UTF16LE": {order: binary.LittleEndian}, "UTF16": {order: binary.BigEndian, marked: true},
}

const charsetNames = "UTF8, LATIN1, LATIN2, LATIN9, WIN1250, WIN1251, WIN1252, US-ASCII, UTF-16, UTF-16BE or UTF-16LE"

var (
	tCharset       = preparedText(charsetNamed)
	plainerCharset = strings.NewReplacer("-", "", "_", "", "WINDOWS", "WIN")
)

func charsetNamed(name string) (charset, *sqlerr.Error) {
	c, ok := charsets[plainerCharset.Replace(strings.ToUpper(name))]
	if c.name = name; !ok {
		return c, sqlerr.Unsupported(`the character set "%s"`, name).WithHint("Use %s.", charsetNames)
	}
	return c, nil
}

func appendInCharset(dst []byte, s string, arg prepared[charset]) ([]byte, *sqlerr.Error) {
	c := arg.value
	if c.table == nil && c.order == nil {
		return append(dst, s...), arg.err
	}
	if c.marked && s != "" {
		dst = append(dst, 0xfe, 0xff)
	}
	for _, r := range s {
		if c.order != nil {
			var units [2]uint16
			for _, unit := range utf16.AppendRune(units[:0], r) {
				dst = c.order.AppendUint16(dst, unit)
			}
		} else if b, ok := c.table.EncodeRune(r); ok && (!c.ascii || r < utf8.RuneSelf) {
			dst = append(dst, b)
		} else {
			return nil, sqlerr.New(sqlerr.UntranslatableCharacter, `character "%c" has no equivalent in encoding "%s"`, r, c.name)
		}
	}
	return dst, nil
}

func appendFromCharset(dst []byte, s string, arg prepared[charset]) ([]byte, *sqlerr.Error) {
	start, c := len(dst), arg.value
	switch {
	case arg.err != nil:
		return nil, arg.err
	case c.order != nil:
		var valid bool
		if dst, valid = c.appendUTF16(dst, s); !valid {
			return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s"`, c.name)
		}
	case c.table != nil:
		for _, b := range []byte(s) {
			r := c.table.DecodeByte(b)
			if r == utf8.RuneError || c.ascii && r >= utf8.RuneSelf {
				return nil, sqlerr.New(sqlerr.UntranslatableCharacter, `byte 0x%02x in encoding "%s" has no equivalent in encoding "UTF8"`, b, c.name)
			}
			dst = utf8.AppendRune(dst, r)
		}
	default:
		dst = append(dst, s...)
	}
	return dst, pgtext.CheckText(dst[start:])
}

// appendUTF16 appends the text that data encodes, and reports whether that is valid.
func (c charset) appendUTF16(dst []byte, data string) ([]byte, bool) {
	if rest, little := strings.CutPrefix(data, "\xff\xfe"); little && c.marked {
		data, c.order = rest, binary.LittleEndian
	} else if c.marked {
		data = strings.TrimPrefix(data, "\xfe\xff")
	}
	for rest := unsafecast.Bytes(data); len(rest) >= 2; rest = rest[2:] {
		r := rune(c.order.Uint16(rest))
		if utf16.IsSurrogate(r) {
			if rest = rest[2:]; len(rest) < 2 {
				return dst, false
			}
			if r = utf16.DecodeRune(r, rune(c.order.Uint16(rest))); r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, len(data)%2 == 0
}
