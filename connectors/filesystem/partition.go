package filesystem

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// A partition's folder is column=value, as in Hive, with one level for each column.

// hiveNull is what Hive and Spark write for NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// maxNameBytes is the longest name that common file systems give a folder.
const maxNameBytes = 255

func (t *table) isNullName(spelled string) bool {
	return spelled == defaultName.Get(t.Options) || spelled == hiveNull
}

// escapeName makes any text fit within one element of a path.
func escapeName(text string) string {
	var name strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{}[]^<>|", c) >= 0 {
			fmt.Fprintf(&name, "%%%02X", c)
		} else {
			name.WriteByte(c)
		}
	}
	return name.String()
}

// escapeFirst disguises a name that would otherwise have a meaning of its own.
func escapeFirst(name string) string { return fmt.Sprintf("%%%02X%s", name[0], name[1:]) }

// unescapeName undoes escapeName. A name with a stray percent sign was never escaped.
func unescapeName(name string) string {
	if text, err := url.PathUnescape(name); err == nil {
		return text
	}
	return name
}

// partitionValue returns a column's value, still escaped, in the innermost folder of path that gives one.
func partitionValue(path, column string) (spelled string, found bool) {
	for _, folder := range slices.Backward(strings.Split(filepath.Dir(path), string(filepath.Separator))) {
		if name, value, ok := strings.Cut(folder, "="); ok && strings.EqualFold(unescapeName(name), column) {
			return value, true
		}
	}
	return "", false
}

// partitionFolder returns the folder for row i of cols, which are the PARTITIONED BY columns.
func (t *table) partitionFolder(cols []*changelog.Vector, i int) (folder string, err error) {
	for n, v := range cols {
		column := t.Columns[t.PartitionedBy[n]]
		name, value := escapeName(column.Label()), defaultName.Get(t.Options)
		if isHidden(name) {
			name = escapeFirst(name)
		}
		if !v.IsNull(i) {
			if value = escapeName(string(pgtext.Formatter(column.Type, t.Zone)(nil, v, i))); t.isNullName(value) {
				value = escapeFirst(value)
			}
		}
		if name += "=" + value; len(name) > maxNameBytes {
			return "", sqlerr.New(sqlerr.NameTooLong, "a value of column %q is too long to name a folder", column.Name).
				WithDetail("The name would have %d bytes, and the limit is %d.", len(name), maxNameBytes)
		}
		folder = filepath.Join(folder, name)
	}
	return folder, nil
}
