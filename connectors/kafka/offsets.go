package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// partition is one of a topic. The engine knows it by its name, such as "orders-0".
type partition struct {
	topic  string
	number int32
}

func (p partition) name() string   { return p.topic + "-" + strconv.Itoa(int(p.number)) }
func (p partition) String() string { return fmt.Sprintf("topic %q, partition %d", p.topic, p.number) }

func parsePartition(name string) (p partition, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	number, err := strconv.ParseUint(name[dash+1:], 10, 31)
	return partition{name[:max(dash, 0)], int32(number)}, dash > 0 && err == nil
}

// partitions returns those of all the topics, in order.
func (ts topics) partitions() (all []partition) {
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		for number := range ts[name].leaders {
			all = append(all, partition{name, int32(number)})
		}
	}
	return all
}

// byTopic groups partitions as requests do.
func byTopic(partitions []partition) map[string][]int32 {
	groups := map[string][]int32{}
	for _, p := range partitions {
		groups[p.topic] = append(groups[p.topic], p.number)
	}
	return groups
}

type offsets map[partition]int64

// The times that stand for a partition's two ends, and for the start of what its broker has not moved to remote storage.
const (
	logStart   = -2
	logEnd     = -1
	localStart = -4
)

// isolationLevel is 1 for read_committed, as in the protocol.
func (t *table) isolationLevel() int8 {
	if isolation.Get(t.Options) == "read_committed" {
		return 1
	}
	return 0
}

// offsetsAt returns each partition's first offset at or after a time, for those that have one.
func (c *client) offsetsAt(ctx context.Context, partitions []partition, millis int64) (offsets, error) {
	found := offsets{}
	if len(partitions) == 0 {
		return found, nil
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = c.table.isolationLevel()
	for name, numbers := range byTopic(partitions) {
		t := kmsg.ListOffsetsRequestTopic{Topic: name}
		for _, number := range numbers {
			t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: number, CurrentLeaderEpoch: -1, Timestamp: millis})
		}
		request.Topics = append(request.Topics, t)
	}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return nil, c.failure("list offsets in", err)
	}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode)); p.Offset >= 0 {
				found[partition{t.Topic, p.Partition}] = p.Offset
			}
		}
	}
	return found, c.failure("list offsets in", err)
}

// committed returns a group's offsets in some partitions, or in all if none is given, once no transaction is about to change them.
func (c *client) committed(ctx context.Context, group string, partitions []partition) (offsets, error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.RequireStable = group, true
	for name, numbers := range byTopic(partitions) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: name, Partitions: numbers})
	}
	action := fmt.Sprintf("read the offsets of group %q from", group)
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return nil, c.failure(action, err)
	}
	found := offsets{}
	if response.ErrorCode == kerr.GroupIDNotFound.Code {
		return found, nil
	}
	err = kerr.ErrorForCode(response.ErrorCode)
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode)); p.Offset >= 0 {
				found[partition{t.Topic, p.Partition}] = p.Offset
			}
		}
	}
	return found, c.failure(action, err)
}

// commit sets the offsets of a group that has no members.
func (c *client) commit(ctx context.Context, group string, reached offsets) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	for name, numbers := range byTopic(slices.Collect(maps.Keys(reached))) {
		t := kmsg.OffsetCommitRequestTopic{Topic: name}
		for _, number := range numbers {
			p := kmsg.NewOffsetCommitRequestTopicPartition()
			p.Partition, p.Offset = number, reached[partition{name, number}]
			t.Partitions = append(t.Partitions, p)
		}
		request.Topics = append(request.Topics, t)
	}
	response, err := request.RequestWith(ctx, c)
	if err == nil {
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				if p.ErrorCode != kerr.UnknownTopicOrPartition.Code {
					err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
				}
			}
		}
	}
	return c.failure(fmt.Sprintf("commit the offsets of group %q to", group), err)
}
