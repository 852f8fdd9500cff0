package filesystem

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
)

var check, equal = connectortest.Check, connectortest.Equal

// newTable returns a CSV table at "t" in a new folder. Options are keys and values in turn.
func newTable(t testing.TB, columns string, options ...string) connectortest.Table {
	c := Connector{format.Registry{"csv": csv.Format, "json": json.Plain, "debezium-json": json.Debezium}}
	table := connectortest.NewTable(c, columns, append([]string{"path", "t", "format", "csv"}, options...)...)
	table.Dir = t.TempDir()
	return table
}

func appendTo(t testing.TB, table connectortest.Table, name, text string) {
	path := filepath.Join(table.Dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	check(t, err)
	_, err = file.WriteString(text)
	check(t, err)
	check(t, file.Close())
}

func failsWith(t *testing.T, lines []string, want string) {
	t.Helper()
	if len(lines) == 0 || !strings.Contains(lines[len(lines)-1], want) {
		t.Errorf("got %.300q, want an error with %q", lines, want)
	}
}

func TestResume(t *testing.T) {
	table := newTable(t, "n int, s text")
	text := []byte("\ufeffs;n\r\n")
	for i := range 9000 {
		text = fmt.Appendf(text, "\"two\nlines\";%d\r\n", i)
	}
	appendTo(t, table, "t", string(text)+"x;last")
	connectortest.TestSource(t, table)
	lines := table.Read(t.Context())
	equal(t, lines[8999:], `+ 8999 "two\nlines"`, `error 22P02: file "t", line 18002, column "n": invalid input syntax for type integer: "last"`)
}

func TestListing(t *testing.T) {
	table := newTable(t, "s text")
	for _, name := range []string{"t/p-10.csv", "t/p-2.csv", "t/sub/deep/a.csv", "t/z.txt", "t/.hidden", "t/_SUCCESS", "t/_tmp/a.csv", "odd[1]"} {
		appendTo(t, table, name, name)
	}
	appendTo(t, table, "t/empty.csv", "")
	check(t, os.Symlink("..", filepath.Join(table.Dir, "t/sub/loop")))
	check(t, os.Mkdir(filepath.Join(table.Dir, "none"), 0o777))
	for path, want := range map[string]string{
		"t":          "t/p-2.csv t/p-10.csv t/sub/deep/a.csv t/z.txt",
		"t/*.csv":    "t/p-2.csv t/p-10.csv",
		"t/**/a.csv": "t/sub/deep/a.csv",
		"t/s*":       "t/sub/deep/a.csv",
		"odd[1]":     "odd[1]",
		"none":       "",
		"missing":    "error 58P01: could not open missing: no such file or directory",
		"t/*.json":   "error 58P01: no file matches t/*.json",
		"gs://b/k":   "error 22023: invalid value gs://b/k for option path: only local files and s3:// URLs are supported",

		"file://" + table.Dir + "/t/z.txt": "t/z.txt",
	} {
		table.Options["path"] = path
		if got := strings.NewReplacer("+ ", "", `"`, "").Replace(strings.Join(table.Read(t.Context()), " ")); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	table.Options["path"], table.Options["source.path.regex-pattern"] = "t", `.*\.txt`
	equal(t, table.Read(t.Context()), `+ "t/z.txt"`)
}

func TestConstantColumnsAndProjection(t *testing.T) {
	table := newTable(t, "day date, n int, s text")
	table.PartitionedBy = []int{0}
	table.Metadata = []connectors.Metadata{{Key: "file.name", Type: changelog.Text.Type()}, {Key: "file.size", Type: changelog.Int4.Type()}}
	appendTo(t, table, "t/DAY=2024-01-02/a", "1,x\n\n2,y\n")
	appendTo(t, table, "t/day=__HIVE_DEFAULT_PARTITION__/b", "unread,z\n")
	source, err := table.Connector.Source(t.Context(), table.Table, connectors.Scan{Columns: []int{4, 2, 0, 3}})
	check(t, err)
	names, err := source.Partitions(t.Context())
	check(t, err)
	var lines []string
	for _, name := range names {
		r, err := source.Open(t.Context(), name, nil)
		check(t, err)
		chunk, err := r.Read(t.Context())
		check(t, err)
		types := table.Types()
		b := changelog.NewBatch([]changelog.Type{types[4], types[2], types[0], types[3]})
		chunk.Decode(b)
		last := chunk.Locate(b.Len() - 1)
		lines = append(append(lines, connectortest.Lines(b)...), last.Place+": "+string(last.Raw))
	}
	equal(t, lines, `+ 9 "x" 2024-01-02 "a"`, `+ 9 "y" 2024-01-02 "a"`, `file "t/DAY=2024-01-02/a", line 3: 2,y`,
		`+ 9 "z" NULL "b"`, `file "t/day=__HIVE_DEFAULT_PARTITION__/b", line 1: unread,z`)

	appendTo(t, table, "t/stray", "1,x\n")
	failsWith(t, table.Read(t.Context()), `file "t/stray" is not in a folder named day=`)
	table.Metadata[0].Key = "offset"
	failsWith(t, table.Read(t.Context()), `files have no metadata "offset"`)
}

// watch returns a function that reads what is new in a file.
func watch(t *testing.T, table connectortest.Table, name string, restarts bool) func() []string {
	var r connectors.Reader
	var position []byte
	return func() []string {
		if r == nil || restarts {
			source, err := table.Source(t.Context(), false)
			check(t, err)
			r, err = source.Open(t.Context(), name, position)
			check(t, err)
		}
		pieces, err := table.Drain(t.Context(), r)
		if err != nil {
			return []string{err.Error()}
		}
		for _, p := range pieces {
			position = p.Position
		}
		return connectortest.Join(pieces)
	}
}

func TestWatchTakesOnlyWholeRecords(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		table := newTable(t, "n int, s text", "source.monitor-interval", "1 s")
		poll := watch(t, table, "t", restarts)
		var lines []string
		for _, c := range []byte("\ufeffTitle\ns;n\n\"a\nb\";12\r\nc;34\nd;5") {
			appendTo(t, table, "t", string([]byte{c}))
			lines = append(lines, poll()...)
		}
		equal(t, lines, `+ 12 "a\nb"`, `+ 34 "c"`)
		equal(t, table.Read(t.Context()), lines...)
		check(t, os.Remove(filepath.Join(table.Dir, "t")))
		equal(t, poll())
	}
}

func TestWatchTakesWholeJSONWithoutItsNewline(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		table := newTable(t, "n int", "format", "json", "source.monitor-interval", "1 s")
		poll := watch(t, table, "t", restarts)
		var lines []string
		for _, c := range []byte("\ufeff{\"s\":\"}\",\"r\":{},\"n\":1}\r\n{\"n\":true}\n[{\"n\":2},{\"n\":3}]") {
			appendTo(t, table, "t", string([]byte{c}))
			lines = append(lines, poll()...)
		}
		equal(t, lines, "+ 1", `error 22P02: file "t", line 2, column "n": invalid input syntax for type integer: "true"`, "+ 2", "+ 3")
	}
}

func TestWatchLogsALineThatNeverEnds(t *testing.T) {
	var log strings.Builder
	table := newTable(t, "n int", "source.monitor-interval", "1 s")
	table.Log = slog.New(slog.NewTextHandler(&log, nil))
	appendTo(t, table, "t", "1\n2")
	check(t, os.Chtimes(filepath.Join(table.Dir, "t"), time.Time{}, time.Now().Add(-2*quietTime)))
	poll := watch(t, table, "t", false)
	equal(t, append(poll(), poll()...), "+ 1")
	if strings.Count(log.String(), "line 2") != 1 {
		t.Errorf("logged %q", log.String())
	}
}

func TestWatchNoticesRewrites(t *testing.T) {
	long := strings.Repeat("1\n", probeBytes)
	for _, restarts := range []bool{false, true} {
		for _, c := range [][3]string{
			{"1\n2\n", "1\n", "was truncated after 4 bytes"}, {"1\n2\n", "3\n4\n5\n", "was replaced"},
			{long + "2\n", long + "3\n4\n", "was replaced"}, {"2\n" + long, "3\n" + long + "4\n", "was replaced"},
			{"1\n", "1\n2\n", "+ 2"},
		} {
			table := newTable(t, "n int", "source.monitor-interval", "1 s")
			poll := watch(t, table, "t", restarts)
			appendTo(t, table, "t", c[0])
			poll()
			appendTo(t, table, "new", c[1])
			check(t, os.Rename(filepath.Join(table.Dir, "new"), filepath.Join(table.Dir, "t")))
			failsWith(t, poll(), c[2])
		}
	}
}

func TestLongRecords(t *testing.T) {
	table, long := newTable(t, "n int, s text"), strings.Repeat("x", 3*maxReadSize)
	appendTo(t, table, "t", "1,"+long+"\n2,\""+long+"\"\"\"\n3,")
	equal(t, table.Read(t.Context()), `+ 1 "`+long+`"`, `+ 2 "`+long+`\""`, "+ 3 NULL")
	appendTo(t, table, "t", `"`)
	check(t, os.Truncate(filepath.Join(table.Dir, "t"), 2*format.MaxRecordBytes))
	failsWith(t, table.Read(t.Context()), `file "t", line 3: record is longer than 64 MB`)
}
