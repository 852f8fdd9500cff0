package mysql

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	binlog "github.com/go-mysql-org/go-mysql/replication"
	"golang.org/x/text/encoding/charmap"

	"streamsql/changelog"
	"streamsql/connectors/sqldb"
	"streamsql/internal/sqlerr"
)

// target is a table, with the layout of its next rows in the log.
type target struct {
	*sqldb.Remote
	number  int
	formats []format
	decoder *sqldb.Decoder
	batch   *changelog.Batch
	text    []byte
}

// format spells the logged values of a column as a query would give them.
type format struct {
	nativeType
	// mask undoes the sign that the log gives an unsigned number.
	mask   uint64
	latin1 bool
}

func newTarget(r *sqldb.Remote, number int) (*target, error) {
	t := &target{Remote: r, number: number, decoder: r.NewDecoder(), batch: changelog.NewBatch(changelog.TypesOf(r.Declared.Columns))}
	for _, place := range r.Places {
		c := r.Columns[place]
		f := format{nativeType: parseType(c.Native), latin1: c.Charset == "latin1"}
		_, known := columnOf(c.Name, c.Native, c.Charset)
		if !known || slices.Contains(texts, f.name) && !slices.Contains([]string{"utf8mb4", "utf8mb3", "utf8", "ascii", "latin1"}, c.Charset) {
			return nil, sqlerr.Unsupported("replicating column %q of table %s, whose type is %s,", c.Name, r.Quoted(), c.Native+" "+c.Charset).
				WithHint("List the other columns. Text must be in UTF-8, ASCII or latin1.")
		}
		// The log has the number of a label, and the catalog spells each character beyond U+FFFF as "?".
		if c.Charset == "utf8mb4" && slices.ContainsFunc(f.arguments, func(label string) bool { return strings.Contains(label, "?") }) {
			return nil, sqlerr.Unsupported("replicating column %q of table %s, which has a label that its server shows with a question mark,", c.Name, r.Quoted()).
				WithHint("That may stand for an emoji. List the other columns, or there make the column a VARCHAR or give it the character set utf8mb3.")
		}
		if bits := integerBits[f.name]; bits > 0 && f.unsigned {
			f.mask = 1<<bits - 1
		} else if f.name == "bit" {
			f.mask = 1<<64 - 1
		}
		t.formats = append(t.formats, f)
	}
	return t, nil
}

func (t *target) takes(e *binlog.RowsEvent) bool {
	return string(e.Table.Table) == t.Name && string(e.Table.Schema) == t.Schema
}

func (t *target) change(r *replication, e *binlog.RowsEvent) error {
	kind := e.Type()
	switch {
	case int(e.ColumnCount) != len(t.Columns):
		return r.lost("rows of table %s have %d columns, not %d", t.Quoted(), e.ColumnCount, len(t.Columns))
	case kind == binlog.EnumRowsEventTypeUnknown || slices.ContainsFunc(e.SkippedColumns, func(skipped []int) bool { return len(skipped) > 0 }):
		return r.lost("only parts of rows of table %s were logged", t.Quoted())
	}
	t.batch.Reset()
	for i, row := range e.Rows {
		// An update is the old row and then the new.
		removed := kind == binlog.EnumRowsEventTypeDelete || kind == binlog.EnumRowsEventTypeUpdate && i%2 == 0
		for c, place := range t.Places {
			var text []byte
			if row[place] != nil && (!removed || slices.Contains(t.Declared.PrimaryKey, c)) {
				var ok bool
				if t.text, ok = t.formats[c].spell(t.text[:0], row[place]); !ok {
					return r.lost("column %q of table %s has a value that is no %s", t.Columns[place].Name, t.Quoted(), t.Columns[place].Native)
				}
				text = sqldb.NotNull(t.text)
			}
			if err := t.decoder.Value(t.batch, c, text); err != nil {
				return err
			}
		}
		if t.batch.EndRow(1); removed {
			t.batch.Weights[i] = -1
		}
	}
	return r.to.Apply(t.number, t.batch)
}

// spell appends a value as go-mysql has decoded it.
func (f *format) spell(dst []byte, value any) (_ []byte, ok bool) {
	switch v := value.(type) {
	case string:
		return spellText(f, dst, v), true
	case []byte:
		return spellText(f, dst, v), true
	case float32:
		return strconv.AppendFloat(dst, float64(v), 'g', -1, 64), true
	case float64:
		return strconv.AppendFloat(dst, v, 'g', -1, 64), true
	case int8:
		return f.spellInteger(dst, int64(v))
	case int16:
		return f.spellInteger(dst, int64(v))
	case int32:
		return f.spellInteger(dst, int64(v))
	case int64:
		return f.spellInteger(dst, v)
	case int:
		return f.spellInteger(dst, int64(v))
	case uint8:
		return f.spellInteger(dst, int64(v))
	case uint16:
		return f.spellInteger(dst, int64(v))
	case uint32:
		return f.spellInteger(dst, int64(v))
	case uint64:
		return f.spellInteger(dst, int64(v))
	}
	return dst, false
}

func (f *format) spellInteger(dst []byte, n int64) (_ []byte, ok bool) {
	switch {
	case f.name == "enum" && n > 0 && n <= int64(len(f.arguments)):
		return append(dst, f.arguments[n-1]...), true
	case f.name == "enum":
		return dst, n == 0 // That stands for an invalid value, which is read as ''.
	case f.name == "set":
		first := true
		for i, label := range f.arguments {
			if n>>i&1 == 0 {
				continue
			}
			if !first {
				dst = append(dst, ',')
			}
			dst, first = append(dst, label...), false
		}
		return dst, true
	case f.mask != 0:
		return strconv.AppendUint(dst, uint64(n)&f.mask, 10), true
	}
	return strconv.AppendInt(dst, n, 10), true
}

func spellText[T string | []byte](f *format, dst []byte, text T) []byte {
	switch {
	case f.latin1:
		for i := range len(text) {
			// MySQL's latin1 is Windows-1252, with the control characters where that has gaps.
			r := charmap.Windows1252.DecodeByte(text[i])
			if r == utf8.RuneError {
				r = rune(text[i])
			}
			dst = utf8.AppendRune(dst, r)
		}
		return dst
	case f.name == "binary":
		return append(append(dst, text...), make([]byte, max(int(f.number(0))-len(text), 0))...) // The log leaves out its padding.
	case f.name == "json" && len(text) == 0:
		return append(dst, "null"...)
	}
	return append(dst, text...)
}
