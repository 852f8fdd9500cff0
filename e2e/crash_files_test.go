package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"streamsql/connectors/all"
	"streamsql/connectors/connectortest"
	"streamsql/internal/s3/s3test"
)

// filesTable returns a table of the crash suite, and the statement that creates it.
func filesTable(name string, options ...string) (connectortest.Table, string) {
	const columns = "id bigint, k bigint, n bigint"
	table := connectortest.NewTable(all.Connectors()["filesystem"], columns, options...)
	create := fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'filesystem'", name, columns)
	for key, value := range table.Options {
		create += fmt.Sprintf(", '%s' = '%s'", key, value)
	}
	return table, create + ")"
}

// crashesOfFiles reads a watched folder and writes another. In and out are their further options.
func crashesOfFiles(t *testing.T, root string, in, out []string, disturb func()) {
	input, source := filesTable("input", append(in, "path", root+"/in", "source.monitor-interval", "10 ms")...)
	output, sink := filesTable("output", append(out, "path", root+"/out")...)
	connectortest.Check(t, input.Write(t.Context(), "empty", connectortest.Batch(t, input.Columns), nil))
	crashCase{
		source: source, sink: sink, rows: 400, disturb: disturb,
		feed: func(rows []crashRow) {
			var values [][]string
			for _, r := range rows {
				values = append(values, strings.Fields(r.String()))
			}
			connectortest.Check(t, input.Write(t.Context(), "feed", connectortest.Batch(t, input.Columns, values...), nil))
		},
		read: func() []crashRow { return parseCrashRows(t, output.Read(t.Context())) },
	}.run(t)
}

func TestCrashesFromParquetToGzip(t *testing.T) {
	t.Parallel()
	crashesOfFiles(t, t.TempDir(), []string{"format", "parquet"},
		[]string{"format", "json", "compression", "gzip", "sink.rolling-policy.rollover-interval", "50 ms"}, nil)
}

func TestCrashesFromGzipToParquetInS3(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	crashesOfFiles(t, "s3://"+s3test.Bucket, append(server.Options(), "format", "csv", "compression", "gzip"), append(server.Options(), "format", "parquet"), func() {
		server.Down.Store(true)
		time.Sleep(50 * time.Millisecond)
		server.Down.Store(false)
	})
	for _, key := range server.Keys() {
		if strings.Contains(key, "/.") {
			t.Errorf("%s was left behind", key)
		}
	}
}
