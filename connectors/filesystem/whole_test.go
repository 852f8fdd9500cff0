package filesystem

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/internal/s3/s3test"
)

// storages are the ways to keep a table other than plain local files.
var storages = map[string][]string{
	"gzip": {"compression", "gzip"}, "gzip kept open": {"compression", "gzip", rollover.Key(), "1 h"}, "parquet": {"format", "parquet"},
	"s3": nil, "s3 gzip": {"compression", "gzip"}, "s3 parquet": {"format", "parquet", "parquet.block.size", "50 kB"},
}

func newStored(t testing.TB, storage, columns string) connectortest.Table {
	if !strings.HasPrefix(storage, "s3") {
		return newTable(t, columns, storages[storage]...)
	}
	table, _ := newInS3(t, columns, storages[storage]...)
	return table
}

func newInS3(t testing.TB, columns string, options ...string) (connectortest.Table, *s3test.Server) {
	server := s3test.Start(t)
	return newTable(t, columns, slices.Concat(server.Options(), []string{"path", "s3://lake/t"}, options)...), server
}

func numbered(t testing.TB, table connectortest.Table, n int) *changelog.Batch {
	var rows [][]string
	for i := range n {
		rows = append(rows, []string{strconv.Itoa(i), fmt.Sprintf("text\n%x", i*i*i)})
	}
	return connectortest.Batch(t, table.Columns, rows...)
}

func TestStorages(t *testing.T) {
	for storage := range storages {
		t.Run(storage, func(t *testing.T) {
			t.Parallel()
			table := newStored(t, storage, "n int, s text")
			b := numbered(t, table, 12000)
			check(t, table.Write(t.Context(), "1", b, nil))
			equal(t, table.Read(t.Context()), connectortest.Lines(b)...)
			connectortest.TestSource(t, table)
			if storage == "gzip" || strings.HasPrefix(storage, "s3 ") {
				return // They commit as another does.
			}
			connectortest.TestSink(t, func(t *testing.T) connectortest.Table { return newStored(t, storage, "n int, p text") })
		})
	}
}

func BenchmarkStorages(b *testing.B) {
	const rows = 100_000
	for _, storage := range []string{"plain", "gzip", "parquet", "s3", "s3 parquet"} {
		measure := func(name string, f func(b *testing.B)) {
			b.Run(storage+"/"+name, func(b *testing.B) {
				for b.ReportAllocs(); b.Loop(); {
					f(b)
				}
				connectortest.ReportRows(b, b.N*rows)
			})
		}
		table := newStored(b, storage, "n int, s text")
		batch := numbered(b, table, rows)
		check(b, table.Write(b.Context(), "1", batch, nil))
		measure("read", func(b *testing.B) { scan(b, table, connectors.Scan{Columns: []int{0, 1}}, func(*changelog.Batch) {}) })
		measure("write", func(b *testing.B) { check(b, table.Write(b.Context(), "2", batch, nil)) })
	}
}

// scan decodes what a query would get.
func scan(t testing.TB, table connectortest.Table, want connectors.Scan, each func(*changelog.Batch)) {
	source, err := table.Connector.Source(t.Context(), table.Table, want)
	check(t, err)
	names, err := source.Partitions(t.Context())
	check(t, err)
	var types []changelog.Type
	for _, i := range want.Columns {
		types = append(types, table.Columns[i].Type)
	}
	for _, name := range names {
		r, err := source.Open(t.Context(), name, nil)
		check(t, err)
		for b := changelog.NewBatch(types); ; b.Reset() {
			c, err := r.Read(t.Context())
			if connectors.Ended(err) {
				break
			}
			if check(t, err); len(c.Decode(b)) > 0 {
				t.Fatal("a record is bad")
			}
			each(b)
			c.Release()
		}
	}
}

func TestGzipByName(t *testing.T) {
	table := newTable(t, "n int, s text")
	appendTo(t, table, "t/a.csv.gz", connectortest.Gzipped(t, "s,n\na,1\n")+connectortest.Gzipped(t, "b,x"))
	appendTo(t, table, "t/b.csv", "2,c\n")
	appendTo(t, table, "t/c.gz", "")
	equal(t, table.Read(t.Context()), `+ 1 "a"`, `error 22P02: file "t/a.csv.gz", line 3, column "n": invalid input syntax for type integer: "x"`, `+ 2 "c"`)

	whole := connectortest.Gzipped(t, "3,d\n")
	for content, want := range map[string]string{
		"3,plain text\n": "invalid header", whole[:len(whole)-3]: "unexpected EOF", whole[:len(whole)-8] + "12345678": "invalid checksum",
	} {
		check(t, os.WriteFile(filepath.Join(table.Dir, "t/c.gz"), []byte(content), 0o666))
		failsWith(t, table.Read(t.Context()), `file "t/c.gz" is not valid gzip data: `+want)
	}
}

// A watched file that arrives a few bytes at a time gives each row once, whether or not its reader is restarted.
func TestWatchedFileArrivesSlowly(t *testing.T) {
	for _, storage := range []string{"gzip", "parquet"} {
		written := newStored(t, storage, "n int, s text")
		b := numbered(t, written, 300)
		check(t, written.Write(t.Context(), "1", b, nil))
		paths, err := filepath.Glob(filepath.Join(written.Dir, "t/*"))
		check(t, err)
		content, err := os.ReadFile(paths[0])
		check(t, err)

		table := newStored(t, storage, "n int, s text")
		table.Options[monitorInterval.Key()] = "1 s"
		source, err := table.Source(t.Context(), false)
		check(t, err)
		var all []connectortest.Piece
		resume := func() error {
			var position []byte
			if len(all) > 0 {
				position = all[len(all)-1].Position
			}
			r, err := source.Open(t.Context(), "t/a", position)
			check(t, err)
			pieces, err := table.Drain(t.Context(), r)
			all = append(all, pieces...)
			return err
		}
		for piece := range slices.Chunk(content, 211) {
			appendTo(t, table, "t/a", string(piece))
			check(t, resume())
		}
		check(t, os.Remove(filepath.Join(table.Dir, "t/a")))
		check(t, resume())
		equal(t, connectortest.Join(all), connectortest.Lines(b)...)

		check(t, written.Write(t.Context(), "2", numbered(t, written, 1), nil))
		paths, _ = filepath.Glob(filepath.Join(written.Dir, "t/*"))
		check(t, os.Rename(paths[1], filepath.Join(table.Dir, "t/a")))
		failsWith(t, []string{connectortest.ErrorLine(resume())}, "was replaced after")
	}
}

func TestParquetPassesOverFoldersAndRowGroups(t *testing.T) {
	table := newTable(t, "n int, p int", "format", "parquet", "parquet.block.size", "1")
	table.PartitionedBy = []int{1}
	var rows [][]string
	for i := range 10 * maxRunRows {
		rows = append(rows, []string{strconv.Itoa(i), strconv.Itoa(i / (5 * maxRunRows))})
	}
	check(t, table.Write(t.Context(), "1", connectortest.Batch(t, table.Columns, rows...), nil))
	value := connectortest.Batch(t, table.Columns, []string{"1", "1"}).Cols[0]
	for column, want := range []int{maxRunRows, 5 * maxRunRows} {
		read, filters := 0, []connectors.Filter{{Column: column, Test: connectors.In, Values: value}}
		if scan(t, table, connectors.Scan{Columns: []int{1, 0}, Filters: filters}, func(b *changelog.Batch) { read += b.Len() }); read != want {
			t.Errorf("a filter on column %d read %d rows, want %d", column, read, want)
		}
	}
}

func TestParquetBadValues(t *testing.T) {
	table := newTable(t, "n bigint, s text", "format", "parquet")
	check(t, table.Write(t.Context(), "1", connectortest.Batch(t, table.Columns, []string{"1", "a"}, []string{"40000", "b"}, []string{"3", "c"}), nil))
	table.Columns = connectortest.Columns("S text, N smallint, absent date")
	lines := table.Read(t.Context())
	equal(t, lines[:2], `+ "a" 1 NULL`, `+ "c" 3 NULL`)
	failsWith(t, lines, `row 2, column "n": value is out of range for type smallint`)
	table.Columns = connectortest.Columns("n date")
	failsWith(t, table.Read(t.Context()), `column "n" is INT64 in the file, which cannot be read as date`)
	table.Columns = connectortest.Columns("other int")
	failsWith(t, table.Read(t.Context()), "the file has none of the table's columns")
}

func TestListingInS3(t *testing.T) {
	table, server := newInS3(t, "s text")
	for _, key := range []string{"t/p-10.csv", "t/p-2.csv", "t/sub/a b+c.csv", "t/z.txt", "t/.hidden", "t/_tmp/a.csv", "t2/a.csv"} {
		server.Put(key, []byte(key))
	}
	server.Put("t/empty", nil)
	for path, want := range map[string]string{
		"t/": "t/p-2.csv,t/p-10.csv,t/sub/a b+c.csv,t/z.txt", "t/*.csv": "t/p-2.csv,t/p-10.csv", "t/s*": "t/sub/a b+c.csv",
		"t/z.txt": "t/z.txt", "*/a.csv": "t2/a.csv", "t/z": "", "t/*.none": `error 58P01: no file matches s3://lake/t/*.none`,
	} {
		table.Options["path"] = "s3://lake/" + path
		equal(t, []string{strings.NewReplacer(`+ "`, "", `"`, "").Replace(strings.Join(table.Read(t.Context()), ","))}, want)
	}
}

func TestPartitionsInS3(t *testing.T) {
	table, server := newInS3(t, "n int, p text")
	table.PartitionedBy = []int{1}
	b := connectortest.Batch(t, table.Columns, []string{"1", "../x"}, []string{"2", "a b+é%"})
	check(t, table.Write(t.Context(), "1", b, nil))
	equal(t, table.Read(t.Context()), connectortest.Lines(b)...)
	if keys := server.Keys(); len(keys) != 2 || !strings.HasPrefix(keys[0], "t/p=..%2Fx/part-") {
		t.Errorf("the bucket holds %q", keys)
	}
}

func TestErrorsOfS3(t *testing.T) {
	for key, value := range map[string]string{"AWS_ACCESS_KEY_ID": s3test.AccessKey, "AWS_SECRET_ACCESS_KEY": s3test.SecretKey} {
		t.Setenv(key, value)
	}
	for want, options := range map[string][]string{
		"42501": {"s3.access-key", "wrong"}, "58P01": {"path", "s3://absent/t"}, "needs both": {"s3.secret-key", ""}, "08006": nil,
		"is local": {"path", "t"}, "empty part": {"path", "s3://lake/../x"}, "name of an S3 bucket": {"path", "s3://a/b"},
		"": {"s3.access-key", "", "s3.secret-key", ""},
	} {
		table, server := newInS3(t, "n int", options...)
		server.Down.Store(options == nil)
		if err := table.Connector.(connectors.Checker).Check(t.Context(), table.Table); want == "" {
			check(t, err)
		} else {
			failsWith(t, []string{connectortest.ErrorLine(err)}, want)
		}
	}
}

func TestGzipThatIsCutShortIsAnError(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Name, w.Comment, w.Extra = "a.csv", "comment", []byte("extra")
	_, err := io.WriteString(w, "2\n")
	check(t, err)
	check(t, w.Close())
	table := newTable(t, "n int", "compression", "gzip")
	for _, before := range []string{"", connectortest.Gzipped(t, "1\n")} {
		for n := 1; n < packed.Len(); n++ {
			check(t, os.WriteFile(filepath.Join(table.Dir, "t"), []byte(before+packed.String()[:n]), 0o666))
			failsWith(t, table.Read(t.Context()), "not valid gzip data")
		}
	}
}
