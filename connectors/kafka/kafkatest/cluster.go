// Package kafkatest runs a Kafka cluster and a schema registry within a test, on loopback.
// Its helpers use franz-go's own producer and consumer, which share no code with the connector's.
package kafkatest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

// Cluster is a kfake cluster whose connections can be broken. Its methods fail the test that made it.
type Cluster struct {
	*kfake.Cluster
	testserver.Fuse
	tb       testing.TB
	producer *kgo.Client
}

// Start returns a cluster of two brokers, unless the options say otherwise.
func Start(tb testing.TB, options ...kfake.Opt) *Cluster {
	c := &Cluster{tb: tb}
	var err error
	c.Cluster, err = kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(2), kfake.ListenFn(c.Listen)}, options...)...)
	connectortest.Check(tb, err)
	tb.Cleanup(c.Close)
	return c
}

// Servers is the value for 'properties.bootstrap.servers'.
func (c *Cluster) Servers() string { return strings.Join(c.ListenAddrs(), ",") }

// Topic creates one.
func (c *Cluster) Topic(name string, partitions int32) {
	connectortest.Check(c.tb, c.CreateTopic(name, partitions, nil))
}

// Grow gives a topic more partitions.
func (c *Cluster) Grow(topic string, partitions int32) {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: partitions}}
	response, err := request.RequestWith(c.tb.Context(), c.Client())
	connectortest.Check(c.tb, err)
	connectortest.Check(c.tb, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	c.producer = nil
}

// Client returns a client that is closed when the test ends. It writes to the partitions that records name.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.DisableClientMetrics(),
	}, options...)...)
	connectortest.Check(c.tb, err)
	c.tb.Cleanup(client.Close)
	return client
}

// Send writes records, and returns once they are stored.
func (c *Cluster) Send(records ...*kgo.Record) {
	if c.producer == nil {
		c.producer = c.Client()
	}
	connectortest.Check(c.tb, c.producer.ProduceSync(c.tb.Context(), records...).FirstErr())
}

// Produce writes values to a partition.
func (c *Cluster) Produce(topic string, partition int32, values ...string) {
	c.Send(Records(topic, partition, values...)...)
}

// Records makes a record of each value.
func Records(topic string, partition int32, values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)})
	}
	return records
}

// Recreate replaces a topic with an empty one.
func (c *Cluster) Recreate(topic string, partitions int32) {
	connectortest.Check(c.tb, c.DeleteTopic(topic))
	c.Topic(topic, partitions)
	c.producer = nil
}

// Consume returns what a read_committed reader sees of a topic now, by partition and offset.
func (c *Cluster) Consume(topic string) (records []*kgo.Record) {
	ends := map[int32]int64{}
	for _, p := range c.PartitionInfos(topic) {
		if p.LastStableOffset > p.LogStartOffset {
			ends[p.Partition] = p.LastStableOffset
		}
	}
	client := c.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(10*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(c.tb.Context(), time.Minute)
	defer cancel()
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		connectortest.Check(c.tb, ctx.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset < ends[r.Partition] && !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= ends[r.Partition] {
				delete(ends, r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	return records
}

// Lines spells each record of a topic as its key and its value.
func (c *Cluster) Lines(topic string) (lines []string) {
	spell := func(b []byte) string {
		if b == nil {
			return connectortest.Null
		}
		return string(b)
	}
	for _, r := range c.Consume(topic) {
		lines = append(lines, spell(r.Key)+" "+spell(r.Value))
	}
	return lines
}

// Committed spells a group's offsets in a topic, as "0:5 1:7".
func (c *Cluster) Committed(group, topic string) string {
	client := c.Client()
	defer client.Close()
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = group
	response, err := request.RequestWith(c.tb.Context(), client)
	connectortest.Check(c.tb, err)
	var offsets []string
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if t.Topic == topic {
				offsets = append(offsets, fmt.Sprintf("%d:%d", p.Partition, p.Offset))
			}
		}
	}
	slices.Sort(offsets)
	return strings.Join(offsets, " ")
}
