package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
	"streamsql/internal/testserver"
)

// BenchmarkWindow runs one windowed job from Kafka to Kafka, and from a file to a file. Its
// cpu-ns/row is the whole server's, from start to exit, and leaves out the broker.
func BenchmarkWindow(b *testing.B) {
	const (
		rows, partitions = 2_000_000, 4
		bids             = "auction bigint, bidder bigint, price bigint, channel text, ts timestamp(3), extra text, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND"
		totals           = "auction bigint, starts timestamp(3), n bigint, best bigint"
		inFiles          = "CREATE TABLE %s (%s) WITH ('connector' = 'filesystem', 'path' = '%[1]s', 'format' = 'json')"
	)
	c, random := kafkatest.Start(b, kfake.SeedTopics(partitions, "bids", "totals")), rand.New(rand.NewPCG(1, 2))
	producer := c.Client(kgo.ProducerBatchMaxBytes(64 << 10))
	var file strings.Builder
	for n := range rows {
		line := fmt.Sprintf(`{"auction":%d,"bidder":%d,"price":%d,"channel":"c%d","ts":"2026-03-01 07:%02d:%02d.%03d","extra":"%0*d"}`,
			n/1000+random.IntN(100), random.IntN(10000), random.IntN(1<<20), random.IntN(100), n/600000, n/10000%60, n/10%1000, 100+random.IntN(40), 0)
		file.WriteString(line + "\n")
		producer.Produce(b.Context(), kafkatest.Records("bids", int32(n%partitions), line)[0], nil)
	}
	connectortest.Check(b, producer.Flush(b.Context()))
	for _, name := range []string{"kafka", "file"} {
		b.Run(name, func(b *testing.B) {
			testserver.Binary(b)
			var cpu int64
			for b.Loop() {
				b.StopTimer()
				server := testserver.Start(b)
				tables := topicTable(c, "bids", bids, inJSON+", 'scan.bounded.mode' = 'latest-offset'") + ";" + topicTable(c, "totals", totals, inJSON)
				if name == "file" {
					server.WriteFile("bids", file.String())
					tables = fmt.Sprintf(inFiles, "bids", bids) + ";" + fmt.Sprintf(inFiles, "totals", totals)
				}
				conn := server.Connect().PgConn()
				testserver.Run(b, conn, tables)
				b.StartTimer()
				results, err := conn.Exec(b.Context(), `INSERT INTO totals SELECT auction, window_start, count(*), max(price)
					FROM TUMBLE(bids, ts, INTERVAL '10' SECOND) GROUP BY auction, window_start, window_end`).ReadAll()
				connectortest.Check(b, err)
				server.Stop()
				cpu += server.CPU().Nanoseconds()
				b.ReportMetric(float64(results[0].CommandTag.RowsAffected()), "results")
			}
			b.ReportMetric(float64(cpu)/float64(b.N)/rows, "cpu-ns/row")
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
