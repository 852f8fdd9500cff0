package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// sink is a table that is open for writing.
type sink struct {
	producer
	output connectors.Output
	// layout is the topics as the last commit found them. Writers pick partitions by it.
	layout atomic.Pointer[topics]
	// batchLimit is the size of the largest batch that the topics take.
	batchLimit int
}

// Sink opens the table's topics, which the broker may create.
func (c Connector) Sink(ctx context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	client, err := c.connect(t)
	if err != nil {
		return nil, err
	}
	s := &sink{producer: producer{client: client}, output: output}
	if guarantee.Get(t.Options) == exactlyOnce {
		s.name = transactionPrefix.Get(t.Options) + "-" + output.Incarnation
	}
	if s.table.onlyTopic() == "" && s.written("topic") < 0 {
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "table %q has several topics, and no column that says which a row goes to", t.Name).
			WithHint("Add a column such as: topic TEXT METADATA.")
	} else {
		err = s.table.eachRemote(func(r format.Remote) error { return r.Register(ctx) })
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return s, nil
}

// written returns the place in the rows of the metadata of a key, or -1.
func (s *sink) written(key string) int {
	t := s.table
	return slices.IndexFunc(s.output.Columns, func(c int) bool { return c >= len(t.Columns) && t.Metadata[c-len(t.Columns)].Key == key })
}

func (s *sink) Serial() bool { return parallelism.Get(s.table.Options) == 1 }

// refresh looks the table's topics up. One that is missing is a failure that may pass, since a broker takes a moment to create it.
func (s *sink) refresh(ctx context.Context, create bool) (topics, error) {
	found, err := s.topics(ctx, create)
	if err != nil {
		return nil, err
	}
	if absent := s.table.missing(found); absent != nil {
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "%w", absent)
	}
	s.layout.Store(&found)
	return found, nil
}

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error {
	err := persist(ctx, func() error {
		found, err := s.refresh(ctx, true)
		if err != nil {
			return err
		}
		return s.begin(ctx, found)
	})
	if cause := errors.Unwrap(err); sqlerr.Is(cause, sqlerr.UndefinedObject) {
		return sqlerr.From(cause).WithHint("Create it first: this broker does not create topics when they are written.")
	} else if err != nil {
		return err
	}
	s.batchLimit = s.learnBatchLimit(ctx)
	return s.Commit(ctx, receipts)
}

// learnBatchLimit asks how large a batch may be, since one that is in a checkpoint and is
// refused holds up its job. A broker that will not say is taken to allow what the options do.
func (s *sink) learnBatchLimit(ctx context.Context) int {
	limit, request := int(requestSize.Get(s.table.Options)), kmsg.NewPtrDescribeConfigsRequest()
	for name := range *s.layout.Load() {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, ConfigNames: []string{"max.message.bytes"},
		})
	}
	response, err := request.RequestWith(ctx, s)
	if err != nil {
		return limit
	}
	for _, resource := range response.Resources {
		for _, config := range resource.Configs {
			if config.Value == nil || config.Name != "max.message.bytes" {
				continue
			}
			if n, err := strconv.Atoi(*config.Value); err == nil {
				limit = min(limit, n)
			}
		}
	}
	return limit
}

func (s *sink) Commit(ctx context.Context, stored [][]byte) error {
	var receipts []receipt
	for _, data := range stored {
		if data == nil {
			continue
		}
		r, ok := decodeReceipt(data)
		if !ok {
			return sqlerr.New(sqlerr.DataCorrupted, "the stored output of table %q is damaged", s.table.Name)
		}
		receipts = append(receipts, r)
	}
	if len(receipts) == 0 {
		return nil
	}
	return persist(ctx, func() error {
		found, err := s.refresh(ctx, false)
		if err != nil {
			return err
		}
		return s.deliver(ctx, found, receipts)
	})
}

func (s *sink) Close() error {
	s.client.Close()
	return nil
}

// receipt is what one writer wrote between two checkpoints. It is stored as its mark in eight
// bytes, a byte for final, and for each batch its topic, its partition and itself.
type receipt struct {
	// mark grows with the checkpoint, and within one with the lane.
	mark    int64
	final   bool
	batches []routed
}

type routed struct {
	partition
	batch batch
}

const (
	receiptHeader = 9
	laneBits      = 16
)

func appendRoute(dst []byte, p partition) []byte {
	dst = append(binary.AppendVarint(dst, int64(len(p.topic))), p.topic...)
	return binary.AppendVarint(dst, int64(p.number))
}

func decodeReceipt(data []byte) (r receipt, ok bool) {
	if len(data) < receiptHeader {
		return r, false
	}
	r.mark, r.final = int64(bigEndian.Uint64(data)), data[receiptHeader-1] != 0
	for rest := (cursor{data: data[receiptHeader:]}); len(rest.data) > 0; {
		next := routed{partition: partition{string(rest.bytes()), int32(rest.varint())}}
		if next.batch, rest.data, _ = cutBatch(rest.data); next.batch == nil || next.number < 0 {
			return r, false
		}
		r.batches = append(r.batches, next)
	}
	return r, true
}
