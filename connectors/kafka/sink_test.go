package kafka

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
)

func TestSinkSuite(t *testing.T) {
	t.Parallel()
	connectortest.TestSink(t, func(t *testing.T) connectortest.Table {
		return tableOf(kafkatest.Start(t, kfake.SeedTopics(3, "t")).Servers(), "id int, n int")
	})
}

func rowsOf(t *testing.T, table connectortest.Table, rows ...string) *changelog.Batch {
	columns := slices.Clone(table.Columns)
	for _, m := range table.Metadata {
		columns = append(columns, changelog.Column{Type: m.Type})
	}
	var cells [][]string
	for _, row := range rows {
		cells = append(cells, strings.Split(row, "|"))
	}
	return connectortest.Batch(t, columns, cells...)
}

func recovered(t *testing.T, table connectortest.Table, receipts ...[]byte) connectors.Sink {
	sink, err := table.Connector.Sink(t.Context(), table.Table, table.Output("1", changelog.Append, len(table.Columns)))
	check(t, err)
	t.Cleanup(func() { check(t, sink.Close()) })
	check(t, sink.Recover(t.Context(), receipts))
	return sink
}

func prepare(t *testing.T, sink connectors.Sink, sequence uint64, b *changelog.Batch) []byte {
	w, err := sink.Writer(0, sequence)
	check(t, err)
	check(t, w.Write(b, nil))
	prepared, err := w.Prepare(sequence, false)
	check(t, err)
	return prepared.Receipt
}

// The broker goes away at each request of a transaction, for longer than the transaction may last.
func TestCommitThatIsCutShortIsCompletedOnce(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		t.Run(key.Name(), func(t *testing.T) {
			c := start(t, 1)
			table := tableOf(c.Servers(), "n int", "properties.transaction.timeout.ms=1000")
			sink := recovered(t, table)
			receipt := prepare(t, sink, 1, rowsOf(t, table, "1", "2"))
			c.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				c.Blow()
				return nil, errors.New("gone"), true
			})
			expectError(t, sink.Commit(t.Context(), [][]byte{receipt}), "08006")
			c.Break()
			equal(t, c.Lines("t"))
			for range 2 {
				recovered(t, table, receipt)
				equal(t, c.Lines("t"), "NULL 1", "NULL 2")
			}
		})
	}
}

func TestCommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	c := start(t, 2)
	table := tableOf(c.Servers(), "n int", "sink.partitioner=fixed")
	sink := recovered(t, table)
	c.ControlKey(kmsg.EndTxn.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.DropControl()
		c.Break()
		return nil, nil, false
	})
	for sequence, row := range []string{"1", "2"} {
		check(t, sink.Commit(t.Context(), [][]byte{prepare(t, sink, uint64(sequence+1), rowsOf(t, table, row))}))
		c.ShufflePartitionLeaders()
	}
	equal(t, c.Lines("t"), "NULL 1", "NULL 2")
}

func TestKeysGoWhereJavaPutsThem(t *testing.T) {
	c := start(t, 7)
	random, java := rand.New(rand.NewPCG(1, 2)), kgo.StickyKeyPartitioner(nil).ForTopic("t")
	var rows []string
	for n := range 200 {
		rows = append(rows, fmt.Sprintf("%s|%d", strings.Repeat("é", n%5)+fmt.Sprint(random.Uint64())[:n%11], n))
	}
	table := tableOf(c.Servers(), "k text, n int", "key.format=raw", "key.fields=k")
	check(t, table.Write(t.Context(), "1", rowsOf(t, table, rows...), nil))
	records := c.Consume("t")
	for _, r := range records {
		if want := java.Partition(r, 7); int(r.Partition) != want || r.Key == nil {
			t.Errorf("key %q went to partition %d, want %d", r.Key, r.Partition, want)
		}
	}
	if len(records) != len(rows) {
		t.Fatalf("got %d records", len(records))
	}
}

func TestDeleteIsANullValue(t *testing.T) {
	c := start(t, 1)
	table := tableOf(c.Servers(), "k int, v text", "upsert", "value.format=raw", "value.fields-include=EXCEPT_KEY")
	check(t, table.Write(t.Context(), "1", rowsOf(t, table, "1|a", "1|", "1|"), []changelog.Op{changelog.Insert, changelog.UpdateAfter, changelog.Delete}))
	equal(t, c.Lines("t"), `{"k":1} a`, `{"k":1} `, `{"k":1} NULL`)
	equal(t, table.Read(t.Context()), `+ 1 "a"`, `+ 1 ""`, `- 1 NULL`)
}

func TestUpdateIsSplitOnlyIfItsKeyChanges(t *testing.T) {
	c := start(t, 1)
	table := tableOf(c.Servers(), "k int, v int", "format=debezium-json", "key.format=csv", "key.fields=k")
	update := []changelog.Op{changelog.UpdateBefore, changelog.UpdateAfter}
	check(t, table.Write(t.Context(), "1", rowsOf(t, table, "1|1", "1|2", "1|2", "3|2"), slices.Repeat(update, 2)))
	var keys []string
	for _, r := range c.Consume("t") {
		keys = append(keys, string(r.Key))
	}
	equal(t, keys, "1", "1", "3")
	equal(t, table.Read(t.Context()), "- 1 1", "+ 1 2", "- 1 2", "+ 3 2")
}

func TestMetadataIsWritten(t *testing.T) {
	c := start(t, 1, kfake.AllowAutoTopicCreation())
	table := tableOf(c.Servers(), "n int", "topic=t;made", "@topic text", "@timestamp timestamptz", "@headers map<text, text>")
	check(t, table.Write(t.Context(), "1", rowsOf(t, table, "1|made|2024-01-01 00:00:00.25Z|{a=b, c=NULL}", "2|t|NULL|NULL"), nil))
	r := c.Consume("made")[0]
	equal(t, []string{fmt.Sprintf("%s %s %q", r.Value, r.Timestamp.UTC().Format(time.RFC3339Nano), r.Headers)}, `1 2024-01-01T00:00:00.25Z [{"a" "b"} {"c" ""}]`)
	equal(t, c.Lines("t"), "NULL 2")
	expectError(t, table.Write(t.Context(), "2", rowsOf(t, table, "1|other|NULL|NULL"), nil), `topic "other" is not one of table "t"`)
}

func TestManyBatchesKeepTheirOrder(t *testing.T) {
	for _, option := range []string{
		"properties.compression.type=gzip", "properties.compression.type=snappy", "properties.compression.type=lz4",
		"properties.compression.type=zstd", "sink.delivery-guarantee=at-least-once",
	} {
		t.Run(option, func(t *testing.T) {
			c := start(t, 1)
			table := tableOf(c.Servers(), "n text", option, "properties.max.request.size=2000")
			var rows, want []string
			for n := range 500 {
				rows, want = append(rows, fmt.Sprintf("%020d", n)), append(want, fmt.Sprintf("NULL %020d", n))
			}
			check(t, table.Write(t.Context(), "1", rowsOf(t, table, rows...), nil))
			equal(t, c.Lines("t"), want...)
		})
	}
}

func TestRecordThatTheTopicWouldRefuseNeverReachesACheckpoint(t *testing.T) {
	c := start(t, 1)
	check(t, c.CreateTopic("small", 1, map[string]string{"max.message.bytes": "500"}))
	table := tableOf(c.Servers(), "n text", "topic=small")
	expectError(t, table.Write(t.Context(), "1", rowsOf(t, table, strings.Repeat("x", 500)), nil), "54000", `topic "small", whose batches hold 500`)
}

func TestMissingTopicIsNotWritten(t *testing.T) {
	table := tableOf(start(t, 1).Servers(), "n int", "topic=u")
	expectError(t, table.Write(t.Context(), "1", rowsOf(t, table, "1"), nil), `42704: topic "u" does not exist`)
}

// A job that restarts takes the table's options as they are then.
func TestRecordsGoOnceToTheTopicThatTheyWereWrittenFor(t *testing.T) {
	c := start(t, 1)
	c.Topic("u", 1)
	table := tableOf(c.Servers(), "n int")
	sink := recovered(t, table)
	first := prepare(t, sink, 1, rowsOf(t, table, "1"))
	check(t, sink.Commit(t.Context(), [][]byte{first}))
	second := prepare(t, sink, 2, rowsOf(t, table, "2"))
	for _, receipt := range [][]byte{first, second, second} {
		sink = recovered(t, tableOf(c.Servers(), "n int", "topic=u"), receipt)
	}
	check(t, sink.Commit(t.Context(), [][]byte{prepare(t, sink, 3, rowsOf(t, table, "3"))}))
	equal(t, append(c.Lines("t"), c.Lines("u")...), "NULL 1", "NULL 2", "NULL 3")
}
