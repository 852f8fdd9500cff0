package filesystem

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// fileInfo describes a local file, or an object.
type fileInfo interface {
	Size() int64
	ModTime() time.Time
}

// metadataKey is something that is known of a file.
type metadataKey struct {
	// kind is the natural type, and fits says which others can hold the value.
	kind changelog.Kind
	fits func(changelog.Kind) bool
	text func(path string, info fileInfo, zone *time.Location) string
}

var metadataKeys = map[string]metadataKey{
	"file.path": {changelog.Text, changelog.Kind.IsText, func(path string, _ fileInfo, _ *time.Location) string { return path }},
	"file.name": {changelog.Text, changelog.Kind.IsText, func(path string, _ fileInfo, _ *time.Location) string {
		return filepath.Base(path)
	}},
	"file.size": {changelog.Int8, changelog.Kind.IsNumber, func(_ string, info fileInfo, _ *time.Location) string {
		return strconv.FormatInt(info.Size(), 10)
	}},
	"file.modification-time": {changelog.TimestampTZ, changelog.Kind.IsTimestamp, func(_ string, info fileInfo, zone *time.Location) string {
		return info.ModTime().In(zone).Format("2006-01-02 15:04:05.000000Z07:00")
	}},
}

func checkMetadata(columns []connectors.Metadata) error {
	for _, m := range columns {
		key, known := metadataKeys[m.Key]
		if !known {
			return sqlerr.New(sqlerr.UndefinedObject, "files have no metadata %q", m.Key).
				WithHint("They have '%s'.", strings.Join(slices.Sorted(maps.Keys(metadataKeys)), "', '"))
		}
		if !key.fits(m.Type.Kind) && !m.Type.Kind.IsText() {
			return sqlerr.New(sqlerr.DatatypeMismatch, "metadata %q is of type %s, not %s", m.Key, key.kind, m.Type)
		}
	}
	return nil
}

// constants returns, for each scanned column that records do not carry, a vector
// with the one value that it has throughout a file.
func (s *source) constants(name string, info fileInfo) ([]*changelog.Vector, error) {
	path := s.resolve(name)
	vectors := make([]*changelog.Vector, len(s.scanned))
	for i, c := range s.scanned {
		var column changelog.Column
		var text string
		switch {
		case c >= len(s.Columns):
			m := s.Metadata[c-len(s.Columns)]
			column, text = changelog.Column{Name: m.Key, Type: m.Type}, metadataKeys[m.Key].text(path, info, s.Zone)
			vectors[i] = changelog.NewVector(m.Type)
		case slices.Contains(s.PartitionedBy, c):
			column = s.Columns[c]
			spelled, found := partitionValue(path, column.Label())
			if !found {
				return nil, sqlerr.New(sqlerr.DataException, "file %q is not in a folder named %s=…", name, column.Label()).
					WithHint("The values of PARTITIONED BY columns come from the names of folders.")
			}
			if vectors[i] = changelog.NewVector(column.Type); s.isNullName(spelled) {
				vectors[i].AppendNull()
				continue
			}
			text = unescapeName(spelled)
		default:
			continue
		}
		err := format.CheckText([]byte(text))
		if err == nil {
			err = pgtext.Parser(column.Type, s.Zone)(vectors[i], []byte(text))
		}
		if err != nil {
			return nil, sqlerr.New(err.Code, "file %q, column %q: %s", name, column.Label(), err.Message)
		}
	}
	return vectors, nil
}

// fillConstants gives each row of out the values that constants returned.
func fillConstants(out *changelog.Batch, values []*changelog.Vector) {
	for i, constant := range values {
		if constant != nil {
			repeat(out.Cols[i], constant, out.Len())
		}
	}
}

// repeat makes v hold the one value of constant n times.
func repeat(v, constant *changelog.Vector, n int) {
	words := v.Resize(n)
	for i := range words {
		words[i] = constant.Words[0]
	}
	v.Share(constant.Data)
	if constant.IsNull(0) {
		for i := range n {
			v.Nulls.Set(i)
		}
	}
}
