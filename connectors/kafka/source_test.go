package kafka

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
)

func start(t *testing.T, partitions int32, options ...kfake.Opt) *kafkatest.Cluster {
	t.Parallel()
	c := kafkatest.Start(t, options...)
	c.Topic("t", partitions)
	return c
}

func numbers(from, to int) (values []string) {
	for n := from; n < to; n++ {
		values = append(values, strconv.Itoa(n))
	}
	return values
}

func TestSourceSuite(t *testing.T) {
	c := start(t, 2)
	for i, codec := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		producer := c.Client(kgo.ProducerBatchCompression(codec))
		check(t, producer.ProduceSync(t.Context(), kafkatest.Records("t", 0, numbers(i*1600, (i+1)*1600)...)...).FirstErr())
	}
	table := tableOf(c.Servers(), "n int", "@offset bigint", "properties.max.partition.fetch.bytes=20000")
	connectortest.TestSource(t, table)
	var want []string
	for n := range 8000 {
		want = append(want, fmt.Sprintf("+ %d %d", n, n))
	}
	equal(t, table.Read(t.Context()), want...)
}

func TestOldBrokerWithoutTopicIDs(t *testing.T) {
	c := start(t, 1, kfake.MaxVersions(kversion.V2_5_0()))
	table := tableOf(c.Servers(), "n int", "properties.group.id=g")
	check(t, table.Write(t.Context(), "1", connectortest.Batch(t, table.Columns, []string{"7"}), nil))
	equal(t, table.Read(t.Context()), "+ 7")
}

func TestStartsAndEnds(t *testing.T) {
	c := start(t, 2)
	for n := range 6 {
		c.Send(&kgo.Record{Topic: "t", Partition: int32(n % 2), Value: []byte{'0' + byte(n)}, Timestamp: time.UnixMilli(int64(1000 * n))})
	}
	client, err := Connector{Formats: formats}.connect(tableOf(c.Servers(), "n int").Table)
	check(t, err)
	defer client.Close()
	check(t, client.commit(t.Context(), "both", offsets{{"t", 0}: 1, {"t", 1}: 2}))
	check(t, client.commit(t.Context(), "one", offsets{{"t", 0}: 2}))
	const group, from, until = "properties.group.id=", "scan.startup.", "scan.bounded."
	for _, test := range [][]string{
		{"0 2 4 1 3 5"},
		{"", from + "mode=latest-offset"},
		{"2 4 5", group + "both"},
		{"0 2 4 1 3 5", group + "both", from + "mode=earliest-offset"},
		{"4 1 3 5", group + "one"},
		{"4", group + "one", "properties.auto.offset.reset=latest"},
		{`error 55000: group "one" has no offset for topic "t", partition 1`, group + "one", "properties.auto.offset.reset=none"},
		{"4 3 5", from + "mode=timestamp", from + "timestamp-millis=2500"},
		{"5", from + "mode=timestamp", from + "timestamp-millis=5000"},
		{"0 2 4 5", from + "mode=specific-offsets", from + "specific-offsets=partition:1,offset:2"},
		{`error 22023: invalid value for option "scan.startup.specific-offsets": topic "t" has no partition 2`,
			from + "mode=specific-offsets", from + "specific-offsets=partition:2,offset:0"},
		{"0 2 4 1 3 5", until + "mode=latest-offset"},
		{"0 2 1", until + "mode=timestamp", until + "timestamp-millis=3000"},
		{"0 1 3", group + "both", from + "mode=earliest-offset", until + "mode=group-offsets"},
		{"0 1 3 5", until + "mode=specific-offsets", until + "specific-offsets=partition:0,offset:1"},
		{`error 22023: invalid value for option "scan.bounded.specific-offsets": topic "t", partition 0 ends at offset 3, before 9`,
			until + "mode=specific-offsets", until + "specific-offsets=partition:0,offset:9"},
		{`error 42704: topic "u" does not exist in Kafka at ` + c.Servers(), "topic=t;u"},
	} {
		got := strings.Join(tableOf(c.Servers(), "n int", test[1:]...).Read(t.Context()), " ")
		if got, _, _ = strings.Cut(strings.ReplaceAll(got, "+ ", ""), " ["); got != test[0] {
			t.Errorf("%v: got %q, want %q", test[1:], got, test[0])
		}
	}
}

func TestOffsetsWithinABatch(t *testing.T) {
	c := start(t, 1)
	producer := c.Client(kgo.ManualFlushing())
	for _, r := range kafkatest.Records("t", 0, numbers(0, 9)...) {
		producer.Produce(t.Context(), r, nil)
	}
	check(t, producer.Flush(t.Context()))
	equal(t, tableOf(c.Servers(), "n int", "scan.startup.mode=specific-offsets", "scan.startup.specific-offsets=partition:0,offset:3",
		"scan.bounded.mode=specific-offsets", "scan.bounded.specific-offsets=partition:0,offset:5").Read(t.Context()), "+ 3", "+ 4")
}

func TestReadEndsWhateverTheLastOffsetIs(t *testing.T) {
	c := start(t, 1)
	table := tableOf(c.Servers(), "n int")
	first, second := c.Client(kgo.TransactionalID("first")), c.Client(kgo.TransactionalID("second"))
	write := func(producer *kgo.Client, value string) {
		check(t, producer.BeginTransaction())
		check(t, producer.ProduceSync(t.Context(), kafkatest.Records("t", 0, value)...).FirstErr())
	}
	write(first, "1")
	check(t, first.EndTransaction(t.Context(), kgo.TryCommit))
	equal(t, table.Read(t.Context()), "+ 1")
	write(first, "2")
	write(second, "3")
	check(t, second.EndTransaction(t.Context(), kgo.TryCommit))
	equal(t, table.Read(t.Context()), "+ 1")
	check(t, first.EndTransaction(t.Context(), kgo.TryAbort))
	equal(t, table.Read(t.Context()), "+ 1", "+ 3")
	write(first, "4")
	check(t, first.EndTransaction(t.Context(), kgo.TryCommit))
	equal(t, table.Read(t.Context()), "+ 1", "+ 3", "+ 4")
	equal(t, tableOf(c.Servers(), "n int", "properties.isolation.level=read_uncommitted").Read(t.Context()), "+ 1", "+ 2", "+ 3", "+ 4")

	check(t, c.CreateTopic("compact", 1, map[string]string{"cleanup.policy": "compact", "delete.retention.ms": "0"}))
	for _, r := range [][2]string{{"a", "1"}, {"b", "2"}, {"a", "3"}} {
		c.Send(&kgo.Record{Topic: "compact", Key: []byte(r[0]), Value: []byte(r[1])})
	}
	c.Compact()
	compact := tableOf(c.Servers(), "n int", "topic=compact")
	if got := compact.Read(t.Context()); len(got) < 2 || !slices.Equal(got[len(got)-2:], []string{"+ 2", "+ 3"}) {
		t.Fatalf("read %q", got)
	}
	// The log now claims offsets at its end that hold nothing.
	claimEnd(c, 5, func(*kmsg.FetchRequest) bool { return true }, logEnd)
	equal(t, tableOf(c.Servers(), "n int", "topic=compact", "scan.startup.mode=specific-offsets", "scan.startup.specific-offsets=partition:0,offset:3").Read(t.Context()))
}

// claimEnd makes the brokers give an offset for some times, and answer some fetches with that end and no records.
func claimEnd(c *kafkatest.Cluster, end int64, empty func(*kmsg.FetchRequest) bool, times ...int64) {
	c.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		switch response := request.ResponseKind().(type) {
		case *kmsg.ListOffsetsResponse:
			asked := request.(*kmsg.ListOffsetsRequest).Topics[0]
			response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: asked.Topic, Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: end}}}}
			return response, nil, slices.Contains(times, asked.Partitions[0].Timestamp)
		case *kmsg.FetchResponse:
			fetch := request.(*kmsg.FetchRequest)
			response.Topics = []kmsg.FetchResponseTopic{{
				TopicID: fetch.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: end, LastStableOffset: end}},
			}}
			return response, nil, empty(fetch)
		}
		return nil, nil, false
	})
}

// A broker with tiered storage answers with no records, and no error, unless they arrive while it holds the fetch.
func TestRecordsInSlowRemoteStorageAreAwaited(t *testing.T) {
	c := start(t, 1)
	c.Produce("t", 0, "1", "2")
	held := 0
	claimEnd(c, 2, func(fetch *kmsg.FetchRequest) bool {
		if fetch.MaxWaitMillis > 0 {
			held++
		}
		return held < 2*vainFetches
	}, localStart)
	equal(t, tableOf(c.Servers(), "n int").Read(t.Context()), "+ 1", "+ 2")
}

func TestKeysHeadersAndMetadata(t *testing.T) {
	c := start(t, 2)
	c.Send(
		&kgo.Record{Topic: "t", Partition: 1, Key: []byte(`{"id": 7}`), Value: []byte("[{\"id\": 1},\n{\"id\": 2}]"), Timestamp: time.UnixMilli(1500),
			Headers: []kgo.RecordHeader{{Key: "z", Value: []byte("first")}, {Key: "a"}, {Key: "z", Value: []byte{'x', 0xff}}}},
		&kgo.Record{Topic: "t", Partition: 1, Key: []byte(`{"id": 8}`)},
		&kgo.Record{Topic: "t", Partition: 1, Value: []byte(`{"id": 3}`), Timestamp: time.UnixMilli(2000)},
		&kgo.Record{Topic: "t", Partition: 1, Key: []byte(`{"id": "x"}`), Value: []byte(`{"id": 4}`)},
		&kgo.Record{Topic: "t", Partition: 1, Value: []byte(`{"id": 5`)},
	)
	equal(t, tableOf(c.Servers(), "k_id int, id int", "format", "value.format=json", "key.format=json", "key.fields=k_id", "key.fields-prefix=k_",
		"value.fields-include=EXCEPT_KEY", "@topic text", "@partition int", "@offset bigint", "@timestamp timestamptz", "@timestamp-type text",
		"@leader-epoch int", "@headers map<text, text>").Read(t.Context())[:4],
		`+ 7 1 "t" 1 0 1970-01-01 00:00:01.5+00 "CreateTime" 0 {a=NULL, z=x`+"\uFFFD}",
		`+ 7 2 "t" 1 0 1970-01-01 00:00:01.5+00 "CreateTime" 0 {a=NULL, z=x`+"\uFFFD}",
		`+ NULL 3 "t" 1 2 1970-01-01 00:00:02+00 "CreateTime" 0 {}`,
		`error 22P02: topic "t", partition 1, offset 3, key, column "id": invalid input syntax for type integer: "x"`)
}

func TestUpsertsAreRead(t *testing.T) {
	c := start(t, 1)
	c.Send(
		&kgo.Record{Topic: "t", Key: []byte(`{"k": 1}`), Value: []byte(`{"v": "a"}`)},
		&kgo.Record{Topic: "t", Key: []byte(`{"k": 1}`)},
		&kgo.Record{Topic: "t", Key: []byte(`{"k": 2}`), Value: []byte(`{"k": 2, "v": "b"}`)},
		&kgo.Record{Topic: "t", Value: []byte(`{}`)},
	)
	equal(t, tableOf(c.Servers(), "k int, v text", "upsert").Read(t.Context()),
		`+ 1 "a"`, `- 1 NULL`, `+ 2 "b"`, `error 22004: topic "t", partition 0, offset 3: the record has no key`)
}

func TestWorkspaceDoesNotGrowWithBadRecords(t *testing.T) {
	c := start(t, 1)
	c.Produce("t", 0, `[{"n": 1}, {"n": 2}]`, "x")
	table := tableOf(c.Servers(), "n int", "format=json")
	r, err := follow(t, table).source.Open(t.Context(), "t-0", nil)
	check(t, err)
	read, err := r.Read(t.Context())
	check(t, err)
	read.Decode(changelog.NewBatch(table.Types()))
	again := read.(*chunk)
	if again.unpack(); len(again.work.key.picked) > 0 {
		t.Fatalf("the next chunk would start with %d keys", len(again.work.key.picked))
	}
}

// follower reads an unbounded table as a job does.
type follower struct {
	t         *testing.T
	table     connectortest.Table
	source    connectors.Source
	anchor    []byte
	woken     signal
	readers   map[string]connectors.Reader
	positions map[string][]byte
}

func follow(t *testing.T, table connectortest.Table) *follower {
	f := &follower{t: t, table: table, woken: newSignal(), positions: map[string][]byte{}}
	f.restart(func() {})
	t.Cleanup(func() { check(t, f.source.Close()) })
	return f
}

func (f *follower) restart(meanwhile func()) {
	if f.source != nil {
		check(f.t, f.source.Close())
	}
	meanwhile()
	source, err := f.table.Connector.Source(f.t.Context(), f.table.Table, connectors.Scan{Columns: []int{0}, Wake: f.woken.send, Anchor: f.anchor})
	check(f.t, err)
	if f.source, f.readers = source, map[string]connectors.Reader{}; f.anchor == nil {
		f.anchor = source.(connectors.Anchored).Anchor()
	}
}

// await reads, whenever the source wakes it, until it has n lines or an error.
func (f *follower) await(n int) (lines []string, err error) {
	for {
		names, err := f.source.Partitions(f.t.Context())
		check(f.t, err)
		for _, name := range names {
			if f.readers[name] == nil {
				f.readers[name], err = f.source.Open(f.t.Context(), name, f.positions[name])
				check(f.t, err)
			}
			pieces, err := f.table.Drain(f.t.Context(), f.readers[name])
			for _, piece := range pieces {
				lines, f.positions[name] = append(lines, piece.Lines...), piece.Position
			}
			if err != nil {
				return lines, err
			}
		}
		if slices.Sort(lines); len(lines) >= n {
			return lines, nil
		}
		select {
		case <-f.woken:
		case <-time.After(time.Minute):
			f.t.Fatalf("not woken after %q", lines)
		}
	}
}

func (f *follower) expect(want ...string) {
	f.t.Helper()
	lines, err := f.await(len(want))
	check(f.t, err)
	equal(f.t, lines, want...)
}

func (f *follower) expectError(parts ...string) {
	f.t.Helper()
	_, err := f.await(1)
	expectError(f.t, err, parts...)
}

func TestNewPartitionsAndTopicsAreReadFromTheirStart(t *testing.T) {
	c := start(t, 1)
	c.Produce("t", 0, "0")
	f := follow(t, tableOf(c.Servers(), "n int", "topic", "topic-pattern=t.?", "scan.startup.mode=latest-offset", "scan.topic-partition-discovery.interval=20 ms"))
	f.restart(func() {
		c.Grow("t", 2)
		c.Produce("t", 0, "1")
		c.Produce("t", 1, "2")
	})
	f.expect("+ 1", "+ 2")
	c.Topic("t2", 1)
	c.Topic("other", 1)
	c.Produce("other", 0, "9")
	c.Produce("t2", 0, "3")
	f.expect("+ 3")
	check(t, c.DeleteTopic("t2"))
	c.ShufflePartitionLeaders()
	c.Break()
	c.Produce("t", 1, "4")
	f.expect("+ 4")
}

func TestTrimmedTopicStopsReading(t *testing.T) {
	c := start(t, 1)
	c.Produce("t", 0, "0", "1")
	f := follow(t, tableOf(c.Servers(), "n int"))
	f.expect("+ 0", "+ 1")
	f.restart(func() {
		c.Produce("t", 0, "2", "3", "4")
		check(t, c.DeleteRecords("t", 0, 4))
	})
	f.expectError(`55000: topic "t", partition 0 cannot be read from offset 2: it was trimmed, and now starts at offset 4 and ends at offset 5`)
	f.restart(func() { f.table.Options["scan.on-data-loss"] = "continue" })
	f.expect("+ 4")
}

func TestRecreatedTopicStopsReading(t *testing.T) {
	c := start(t, 1)
	c.Produce("t", 0, "0", "1")
	f := follow(t, tableOf(c.Servers(), "n int"))
	f.expect("+ 0", "+ 1")
	c.Recreate("t", 1)
	c.Produce("t", 0, "5", "6", "7")
	f.expectError(`cannot be read from offset 2: the topic was recreated, and now starts at offset 0`)
	f.restart(func() {})
	f.expectError(`cannot be read from offset 2: the topic was recreated, and now starts at offset 0 and ends at offset 3`)
}

func TestAbsentBrokerIsAnErrorAndNotSilence(t *testing.T) {
	c := start(t, 1)
	f := follow(t, tableOf(c.Servers(), "n int"))
	f.expect()
	c.Blow()
	f.expectError("08006", `could not read topic "t", partition 0 from Kafka at `+c.Servers())
}

func TestOnlyDurableOffsetsAreCommitted(t *testing.T) {
	c := start(t, 2)
	c.Produce("t", 0, "0", "1")
	f := follow(t, tableOf(c.Servers(), "n int", "properties.group.id=g"))
	backlog := f.source.(connectors.Backlogged)
	if !backlog.Behind("t-0", nil) || backlog.Behind("t-1", nil) {
		t.Fatal("only partition 0 has a backlog")
	}
	f.expect("+ 0", "+ 1")
	f.source.(connectors.Acknowledged).Durable(f.positions)
	if c.Produce("t", 0, "2"); backlog.Behind("t-0", f.positions["t-0"]) {
		t.Fatal("a later record counts as backlog")
	}
	f.expect("+ 2")
	f.restart(func() { equal(t, []string{c.Committed("g", "t")}, "0:2 1:0") })
}

func FuzzBatch(f *testing.F) {
	var b builder
	b.add(&record{key: []byte("k"), value: []byte("v"), headers: []byte{0}})
	b.add(&record{timestamp: 300, headers: []byte{2, 2, 'h', 1}})
	f.Add(b.appendBatch(nil, b.body, 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, rest, _ := cutBatch(data)
		if len(whole)+len(rest) != len(data) {
			t.Fatal("bytes were lost")
		}
		if whole == nil {
			return
		}
		var e entry
		for body, at := whole[headerSize:], 0; at >= 0 && at < len(body); {
			next := e.read(body, at)
			if next >= 0 && len(e.key.in(body))+len(e.value.in(body))+len(e.headers.in(body)) >= next-at {
				t.Fatalf("read %+v", e)
			}
			at = next
		}
	})
}
