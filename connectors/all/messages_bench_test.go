package all

import (
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/kafka/kafkatest"
	"streamsql/connectors/print"
)

// batches is the size of a checkpoint.
const batches = 50

func measureCheckpoints(b *testing.B, name string, do func(b *testing.B)) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			do(b)
		}
		connectortest.ReportRows(b, b.N*batches*changelog.BatchRows)
	})
}

// bids returns a batch of the rows that BenchmarkFormats uses.
func bids(b *testing.B) *changelog.Batch {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]string, changelog.BatchRows)
	for n := range rows {
		rows[n] = strings.Split(strings.ReplaceAll(bidCells(bidMembers(random, n)), `"`, ""), ",")
	}
	return connectortest.Batch(b, connectortest.Columns(bidColumns), rows...)
}

// BenchmarkBinaryFormats measures decoding and encoding messages.
func BenchmarkBinaryFormats(b *testing.B) {
	rows := bids(b)
	for _, test := range [][]string{
		{"avro"},
		{"avro-confluent", "avro-confluent.url=" + kafkatest.StartRegistry(b).URL, "avro-confluent.basic-auth.user-info=app:hunter2", "avro-confluent.subject=bids"},
		{"protobuf", `protobuf.schema=syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Bid {
			int64 auction = 1; int64 bidder = 2; int64 price = 3; string channel = 4; string url = 5; google.protobuf.Timestamp ts = 6; string extra = 7; }`},
	} {
		c, err := connectortest.NewCodec(Formats()[test[0]], true, bidColumns, test[1:]...)
		connectortest.Check(b, err)
		if remote, ok := c.Codec.(format.Remote); ok {
			connectortest.Check(b, remote.Register(b.Context()))
		}
		block, err := encode(c.Codec, rows, true)
		connectortest.Check(b, err)
		decoder, batch := c.NewDecoder(), changelog.NewBatch(rows.Types())
		out := format.Rows{Cols: batch.Cols}
		measure(b, "decode/"+test[0], func(int) {
			batch.Reset()
			out.Truncate(0)
			if decoder.Decode(block, &out); out.Len() != rows.Len() {
				b.Fatal(out.Faults[0].Err)
			}
		})
		encoder, data := c.NewEncoder(), []byte(nil)
		measure(b, "encode/"+test[0], func(int) { data, err = encoder.Encode(data[:0], format.Run{Cols: rows.Cols, To: rows.Len()}) })
		connectortest.Check(b, err)
	}
}

// BenchmarkKafka measures writing a topic in JSON, with a transaction for each checkpoint, and reading it.
// The broker runs in the same process, and its time counts.
func BenchmarkKafka(b *testing.B) {
	rows := bids(b)
	for _, name := range []string{"kafka", "upsert-kafka"} {
		c := kafkatest.Start(b, kfake.SeedTopics(4, "t"))
		table := connectortest.NewTable(Connectors()[name], bidColumns, "topic", "t", "properties.bootstrap.servers", c.Servers(), "value.format", "json")
		if name == "upsert-kafka" {
			table.PrimaryKey, table.Options["key.format"] = []int{0}, "json"
		}
		var sequence uint64
		write := func(b *testing.B) {
			sequence++
			writeCheckpoint(b, table, sequence, rows)
		}
		write(b)
		measureCheckpoints(b, "read/"+name, func(b *testing.B) {
			if n := countRows(b, table); n != batches*rows.Len() {
				b.Fatalf("read %d rows", n)
			}
		})
		measureCheckpoints(b, "write/"+name, func(b *testing.B) {
			write(b)
			for partition := range int32(4) {
				connectortest.Check(b, c.DeleteRecords("t", partition, c.PartitionInfo("t", partition).HighWatermark))
			}
		})
	}
}

// BenchmarkLocalConnectors measures those that need no other system.
func BenchmarkLocalConnectors(b *testing.B) {
	rows := bids(b)
	generated := connectortest.NewTable(Connectors()["datagen"], bidColumns, "number-of-rows", strconv.Itoa(batches*rows.Len()), "rows-per-second", "2000000000")
	measureCheckpoints(b, "datagen", func(b *testing.B) {
		if n := countRows(b, generated); n != batches*rows.Len() {
			b.Fatalf("read %d rows", n)
		}
	})
	measureCheckpoints(b, "print", func(b *testing.B) {
		writeCheckpoint(b, connectortest.NewTable(&print.Connector{Stdout: io.Discard}, bidColumns), 1, rows)
	})
	measureCheckpoints(b, "blackhole", func(b *testing.B) {
		writeCheckpoint(b, connectortest.NewTable(Connectors()["blackhole"], bidColumns), 1, rows)
	})
}

func writeCheckpoint(b *testing.B, table connectortest.Table, sequence uint64, rows *changelog.Batch) {
	sink, err := table.Connector.Sink(b.Context(), table.Table, table.Output("1", changelog.Append, len(rows.Cols)))
	connectortest.Check(b, err)
	defer sink.Close()
	connectortest.Check(b, sink.Recover(b.Context(), nil))
	w, err := sink.Writer(0, sequence)
	connectortest.Check(b, err)
	for range batches {
		connectortest.Check(b, w.Write(rows, nil))
	}
	prepared, err := w.Prepare(sequence, false)
	connectortest.Check(b, err)
	connectortest.Check(b, sink.Commit(b.Context(), [][]byte{prepared.Receipt}))
}

func countRows(b *testing.B, table connectortest.Table) (n int) {
	ctx := b.Context()
	source, err := table.Source(ctx, true)
	connectortest.Check(b, err)
	defer source.Close()
	names, err := source.Partitions(ctx)
	connectortest.Check(b, err)
	batch := changelog.NewBatch(table.Types())
	for _, name := range names {
		r, err := source.Open(ctx, name, nil)
		connectortest.Check(b, err)
		for {
			chunk, err := r.Read(ctx)
			if connectors.Ended(err) {
				break
			}
			if connectortest.Check(b, err); chunk == nil {
				continue
			}
			chunk.Decode(batch)
			n += batch.Len()
			batch.Reset()
			chunk.Release()
		}
	}
	return n
}
