package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// produceBytes is the size at which a request takes no more batches.
const produceBytes = 8 << 20

// producer sends receipts. After any failure it begins again under a new epoch, which
// aborts what was open, and learns from the mark what got through.
type producer struct {
	*client
	// name is the transactional id, and the group that holds the mark. It is empty without transactions.
	name string
	// begun says that the fields below are good.
	begun     bool
	id        int64
	epoch     int16
	sequences map[partition]int32
	// mark is that of the last receipt that was sent.
	mark int64
}

// markPlaces are the partitions of some topics in which a mark may be. It is written to the first.
func markPlaces(found topics) []partition {
	return slices.DeleteFunc(found.partitions(), func(p partition) bool { return p.number > 0 })
}

// begin fences all earlier producers of the name, and reads the mark.
func (p *producer) begin(ctx context.Context, found topics) error {
	if p.begun, p.id, p.epoch = false, -1, -1; p.name == "" {
		return nil
	}
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = &p.name, int32(transactionTimeout.Get(p.table.Options))
	err := p.step(ctx, func() error {
		response, err := request.RequestWith(ctx, p)
		if err != nil {
			return err
		}
		p.id, p.epoch, p.sequences = response.ProducerID, response.ProducerEpoch, map[partition]int32{}
		return kerr.ErrorForCode(response.ErrorCode)
	})
	if err != nil {
		return err
	}
	// The mark may be in a topic that the table had before it was altered, so all of the group's offsets are read.
	// But a broker waits for a partition's first offset to be committed only if it is asked for by name.
	for _, places := range [][]partition{markPlaces(found), nil} {
		marks, err := p.committed(ctx, p.name, places)
		if err != nil {
			return err
		}
		for _, mark := range marks {
			p.mark = max(p.mark, mark)
		}
	}
	p.begun = true
	return nil
}

// step makes a request of the transaction, and waits if the broker is still completing the last one.
func (p *producer) step(ctx context.Context, request func() error) error {
	err := request()
	for wait := time.Millisecond; errors.Is(err, kerr.ConcurrentTransactions) && wait < grace; wait *= 2 {
		if err = pause(ctx, wait); err == nil {
			err = request()
		}
	}
	return p.failure(fmt.Sprintf("run transaction %q in", p.name), err)
}

// deliver sends the receipts that are beyond the mark.
func (p *producer) deliver(ctx context.Context, found topics, receipts []receipt) error {
	if !p.begun {
		if err := p.begin(ctx, found); err != nil {
			return err
		}
	}
	queues, mark, final := map[partition][]batch{}, p.mark, false
	found = maps.Clone(found)
	for _, r := range receipts {
		if final = final || r.final; r.mark <= p.mark {
			continue
		}
		mark = max(mark, r.mark)
		for _, b := range r.batches {
			if found[b.topic] == nil { // It was the table's before that was altered.
				former, err := p.lookUp(ctx, []string{b.topic}, false)
				if found[b.topic] = former[b.topic]; found[b.topic] == nil {
					return p.failure(fmt.Sprintf("write %s to", b.partition), cmp.Or[error](err, kerr.UnknownTopicOrPartition))
				}
			}
			b.number %= int32(len(found[b.topic].leaders)) // It has fewer only if it was recreated.
			queues[b.partition] = append(queues[b.partition], b.batch)
		}
	}
	if len(queues) == 0 {
		return nil
	}
	send := func() error { return p.send(ctx, found, queues) }
	var err error
	if p.name == "" {
		err = send()
	} else {
		err = p.transact(ctx, slices.Collect(maps.Keys(queues)), send, markPlaces(found)[0], mark)
	}
	if p.begun = err == nil; err != nil {
		return err
	}
	if p.mark = mark; final {
		// A new epoch is granted only once the commit has reached every partition, so a read that follows sees it.
		return p.begin(ctx, found)
	}
	return nil
}

// transact has send write some partitions, and moves the mark, as one change.
func (p *producer) transact(ctx context.Context, partitions []partition, send func() error, place partition, mark int64) error {
	if err := p.step(ctx, func() error { return p.enlist(ctx, partitions) }); err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(send)
	both.Go(func() error { return p.step(ctx, func() error { return p.moveMark(ctx, place, mark) }) })
	if err := both.Wait(); err != nil {
		return err
	}
	return p.step(ctx, func() error {
		response, err := (&kmsg.EndTxnRequest{TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: true}).RequestWith(ctx, p)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
}

func (p *producer) enlist(ctx context.Context, partitions []partition) error {
	request := &kmsg.AddPartitionsToTxnRequest{TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch}
	for name, numbers := range byTopic(partitions) {
		request.Topics = append(request.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: name, Partitions: numbers})
	}
	response, err := request.RequestWith(ctx, p)
	if err != nil {
		return err
	}
	err = kerr.ErrorForCode(response.ErrorCode)
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			if err == nil || errors.Is(err, kerr.OperationNotAttempted) {
				err = cmp.Or(kerr.ErrorForCode(answer.ErrorCode), err)
			}
		}
	}
	return err
}

func (p *producer) moveMark(ctx context.Context, place partition, mark int64) error {
	added, err := (&kmsg.AddOffsetsToTxnRequest{TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Group: p.name}).RequestWith(ctx, p)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(added.ErrorCode); err != nil {
		return err
	}
	response, err := (&kmsg.TxnOffsetCommitRequest{
		TransactionalID: p.name, Group: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{
			Topic: place.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: place.number, Offset: mark, LeaderEpoch: -1}},
		}},
	}).RequestWith(ctx, p)
	if err != nil {
		return err
	}
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(answer.ErrorCode))
		}
	}
	return err
}

// outgoing is what is left to send to a partition.
type outgoing struct {
	partition
	batches  []batch
	sequence int32
}

// send writes each partition's batches in order, to all brokers at once.
func (p *producer) send(ctx context.Context, found topics, queues map[partition][]batch) error {
	byLeader := map[int32][]*outgoing{}
	for to, batches := range queues {
		leader := found[to.topic].leaders[to.number]
		if leader < 0 {
			return p.failure(fmt.Sprintf("write %s to", to), kerr.LeaderNotAvailable)
		}
		o := &outgoing{to, batches, -1}
		if byLeader[leader] = append(byLeader[leader], o); p.name == "" {
			continue
		}
		o.sequence = p.sequences[to]
		for _, b := range batches {
			p.sequences[to] = sequenceAfter(p.sequences[to], b)
		}
	}
	var brokers errgroup.Group
	for leader, left := range byLeader {
		brokers.Go(func() (err error) {
			for err == nil && len(left) > 0 {
				err = p.produce(ctx, leader, left)
				left = slices.DeleteFunc(left, func(o *outgoing) bool { return len(o.batches) == 0 })
			}
			return err
		})
	}
	return brokers.Wait()
}

func sequenceAfter(sequence int32, b batch) int32 {
	return (sequence + int32(b.count())) & math.MaxInt32
}

// produce sends a broker the next batch of as many partitions as fit in a request.
func (p *producer) produce(ctx context.Context, leader int32, left []*outgoing) error {
	request := kmsg.NewPtrProduceRequest()
	if request.Acks = -1; p.name != "" {
		request.TransactionID = &p.name
	}
	places, size := map[string]int{}, 0
	for _, o := range left {
		b := slices.Clone(o.batches[0])
		b.sign(p.id, p.epoch, o.sequence)
		if o.batches = o.batches[1:]; p.name != "" {
			o.sequence = sequenceAfter(o.sequence, b)
		}
		place, listed := places[o.topic]
		if !listed {
			place, places[o.topic] = len(request.Topics), len(request.Topics)
			request.Topics = append(request.Topics, kmsg.ProduceRequestTopic{Topic: o.topic})
		}
		request.Topics[place].Partitions = append(request.Topics[place].Partitions, kmsg.ProduceRequestTopicPartition{Partition: o.number, Records: b})
		if size += len(b); size >= produceBytes {
			break
		}
	}
	response, err := request.RequestWith(ctx, p.Broker(int(leader)))
	if err != nil {
		return p.failure("write to", err)
	}
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				if answer.ErrorMessage != nil {
					err = fmt.Errorf("%w (%s)", err, *answer.ErrorMessage)
				}
				return p.failure(fmt.Sprintf("write %s to", partition{t.Topic, answer.Partition}), err)
			}
		}
	}
	return nil
}
