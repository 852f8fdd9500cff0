package filesystem

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
)

func TestExactlyOnce(t *testing.T) {
	for name, options := range map[string][]string{
		"at checkpoints": nil, "by size": {fileSize.Key(), "8"}, "kept open": {rollover.Key(), "1 h"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connectortest.TestSink(t, func(t *testing.T) connectortest.Table {
				table := newTable(t, "n int, p text", options...)
				table.PartitionedBy = []int{1}
				t.Cleanup(func() { equal(t, filesIn(t, table, true)) })
				return table
			})
		})
	}
}

// filesIn returns the folder of each hidden, or each visible, file.
func filesIn(t *testing.T, table connectortest.Table, hidden bool) (folders []string) {
	check(t, fs.WalkDir(os.DirFS(table.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isHidden(entry.Name()) == hidden {
			folders = append(folders, filepath.Dir(path))
		}
		return err
	}))
	return folders
}

func TestPartitionValuesStayOneElement(t *testing.T) {
	table := newTable(t, "n int, _p text")
	table.PartitionedBy = []int{1}
	var rows [][]string
	for _, value := range []string{"", "../../x", "100%", "__DEFAULT_PARTITION__", connectortest.Null, "a=b\n", "é ."} {
		rows = append(rows, []string{"1", value})
	}
	b := connectortest.Batch(t, table.Columns, rows...)
	check(t, table.Write(t.Context(), "1", b, nil))
	equal(t, filesIn(t, table, false), "t/%5Fp=", "t/%5Fp=%5F_DEFAULT_PARTITION__", "t/%5Fp=..%2F..%2Fx", "t/%5Fp=100%25",
		"t/%5Fp=__DEFAULT_PARTITION__", "t/%5Fp=a%3Db%0A", "t/%5Fp=é .")
	equal(t, slices.Sorted(slices.Values(table.Read(t.Context()))), slices.Sorted(slices.Values(connectortest.Lines(b)))...)

	err := table.Write(t.Context(), "2", connectortest.Batch(t, table.Columns, []string{"1", strings.Repeat("/", 90)}), nil)
	failsWith(t, []string{connectortest.ErrorLine(err)}, "too long to name a folder")
}

func TestChangelogReadsBackInOrder(t *testing.T) {
	table := newTable(t, "n int", "format", "debezium-json", fileSize.Key(), "1 kB")
	// A file from a time that is yet to come stands for a clock that was set back.
	appendTo(t, table, "t/part-9000000000000000-old.json", `{"op":"c","after":{"n":0}}`)
	want := []string{"+ 0"}
	for job, incarnation := range []string{"z", "a"} {
		var rows [][]string
		var ops []changelog.Op
		for n := job * 500; n < (job+1)*500; n++ {
			old, updated := strconv.Itoa(n), strconv.Itoa(n+1)
			rows, ops = append(rows, []string{old}, []string{updated}), append(ops, changelog.UpdateBefore, changelog.UpdateAfter)
			want = append(want, "- "+old, "+ "+updated)
		}
		check(t, table.Write(t.Context(), incarnation, connectortest.Batch(t, table.Columns, rows...), ops))
	}
	if files := filesIn(t, table, false); len(files) < 10 {
		t.Errorf("only %d files", len(files))
	}
	equal(t, table.Read(t.Context()), want...)
}

func TestRollingByTime(t *testing.T) {
	table := newTable(t, "n int", rollover.Key(), "10 s", inactivity.Key(), "3 s")
	opened, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
	check(t, err)
	equal(t, table.Read(t.Context()))
	var second int64
	opened.(*sink).now = func() time.Time { return time.Unix(second, 0) }
	w, err := opened.Writer(0, 1)
	check(t, err)
	var visible []string
	for ; second < 18; second += 2 {
		if second <= 12 {
			check(t, w.Write(connectortest.Batch(t, table.Columns, []string{"1"}), nil))
		}
		prepared, err := w.Prepare(uint64(second), false)
		check(t, err)
		check(t, opened.Commit(t.Context(), [][]byte{prepared.Receipt}))
		visible = append(visible, strconv.Itoa(len(table.Read(t.Context())))+map[bool]string{true: "+"}[prepared.Waiting])
	}
	equal(t, visible, "0+", "0+", "0+", "0+", "0+", "6", "6+", "6+", "7")
}

func TestManyPartitionsHoldNoDescriptors(t *testing.T) {
	before, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Skip("descriptors cannot be counted here")
	}
	table := newTable(t, "n int, p int")
	table.PartitionedBy = []int{1}
	var rows [][]string
	for i := range 100 {
		rows = append(rows, []string{"1", strconv.Itoa(i)})
	}
	check(t, table.Write(t.Context(), "1", connectortest.Batch(t, table.Columns, rows...), nil))
	source, err := table.Source(t.Context(), false)
	check(t, err)
	names, err := source.Partitions(t.Context())
	check(t, err)
	for _, name := range names {
		r, err := source.Open(t.Context(), name, nil)
		check(t, err)
		_, err = r.Read(t.Context())
		check(t, err)
		defer r.Close()
	}
	if after, _ := os.ReadDir("/dev/fd"); len(names) != len(rows) || len(after) > len(before)+5 {
		t.Errorf("%d files hold %d descriptors", len(names), len(after)-len(before))
	}
}

func TestSinkNeedsAFolder(t *testing.T) {
	table := newTable(t, "n int")
	appendTo(t, table, "t", "1\n")
	_, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
	failsWith(t, []string{connectortest.ErrorLine(err)}, `cannot write to "t", which is not a folder`)
}

// A job that restarts takes the table's options as they are then.
func TestFilesAreFinishedWhereTheyWereWritten(t *testing.T) {
	for _, storage := range []string{"gzip kept open", "s3"} {
		table := newStored(t, storage, "n int, s text")
		recovered := func(receipts ...[]byte) connectors.Sink {
			sink, err := table.Connector.Sink(t.Context(), table.Table, connectors.Output{Incarnation: "1"})
			check(t, err)
			check(t, sink.Recover(t.Context(), receipts))
			return sink
		}
		b, path := numbered(t, table, 2), table.Options["path"]
		w, err := recovered().Writer(0, 1)
		check(t, err)
		check(t, w.Write(b, nil))
		prepared, err := w.Prepare(1, false)
		check(t, err)
		check(t, prepared.Sync())
		table.Options["path"] = path + "2"
		recovered(prepared.Receipt)
		equal(t, table.Read(t.Context()))
		table.Options["path"] = path
		equal(t, table.Read(t.Context()), connectortest.Lines(b)...)
	}
}
