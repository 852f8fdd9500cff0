package kafka

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

const (
	// grace is how long a failure that may pass is put up with, before the job is told of it.
	grace = 3 * time.Second
	// retryPause is the time between tries.
	retryPause = 50 * time.Millisecond
)

// client is the connections of one source or sink.
type client struct {
	*kgo.Client
	table *table
}

// connect checks a table, and returns a client that has yet to reach a broker.
func (c Connector) connect(definition connectors.Table) (*client, error) {
	t, err := c.check(definition)
	if err != nil {
		return nil, err
	}
	settings, err := t.securitySettings()
	if err != nil {
		return nil, err
	}
	seeds := servers.Get(t.Options)
	connections, err := kgo.NewClient(append(settings,
		kgo.SeedBrokers(seeds...), kgo.ClientID(clientID.Get(t.Options)), kgo.DisableClientMetrics(), kgo.DialTimeout(grace),
		kgo.RequestRetries(len(seeds)+1), kgo.RetryBackoffFn(func(int) time.Duration { return retryPause }),
		// Later versions make a broker expect another protocol of transactions, and topics by id where we name them.
		kgo.MaxVersions(kversion.V3_7_0()),
	)...)
	if err != nil {
		return nil, invalid("invalid options for Kafka: %w", err)
	}
	return &client{connections, t}, nil
}

// Refusals that Kafka does not call retriable, but that a new producer epoch or a short wait gets past.
var passingRefusals = []*kerr.Error{
	kerr.ConcurrentTransactions, kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping,
	kerr.UnknownProducerID, kerr.OutOfOrderSequenceNumber, kerr.OperationNotAttempted, kerr.TransactionAbortable, kerr.BrokerNotAvailable,
}

// failure says that an action could not be done, in the class that tells the engine whether to try again.
func (c *client) failure(action string, err error) error {
	if _, classed := errors.AsType[*sqlerr.Error](err); err == nil || classed || errors.Is(err, context.Canceled) {
		return err
	}
	code := sqlerr.IOError
	switch refusal, refused := errors.AsType[*kerr.Error](err); {
	case !refused || refusal.Retriable || slices.Contains(passingRefusals, refusal):
		code = sqlerr.ConnectionFailure
	case refusal == kerr.SaslAuthenticationFailed:
		code = sqlerr.InvalidPassword
	case refusal == kerr.UnsupportedSaslMechanism || refusal == kerr.IllegalSaslState:
		code = sqlerr.InvalidAuthorization
	case refusal == kerr.TopicAuthorizationFailed || refusal == kerr.GroupAuthorizationFailed ||
		refusal == kerr.TransactionalIDAuthorizationFailed || refusal == kerr.ClusterAuthorizationFailed:
		code = sqlerr.InsufficientPrivilege
	}
	failed := sqlerr.New(code, "could not %s Kafka at %s: %w", action, c.table.Options[servers.Key()], err)
	if _, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err); hungUp || errors.Is(err, io.EOF) {
		return failed.WithHint("The broker closed the connection. Check '%s', and the user and password if it needs them.", protocol.Key())
	}
	return failed
}

func mayPass(err error) bool { return sqlerr.Is(err, sqlerr.ConnectionFailure) }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// persist calls try until it succeeds, fails for good, or has failed for the time of grace.
func persist(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(grace); ; {
		if err := try(); !mayPass(err) || time.Now().After(deadline) {
			return err
		}
		if err := pause(ctx, retryPause); err != nil {
			return err
		}
	}
}

// topicID is zero on a broker before Kafka 2.8.
type topicID = [16]byte

// topic is what a broker says of one. It never changes.
type topic struct {
	id topicID
	// leaders has the broker of each partition, or -1.
	leaders []int32
}

type topics map[string]*topic

// topics returns those of the table that exist. With create, the broker makes the others if it allows that.
func (c *client) topics(ctx context.Context, create bool) (topics, error) {
	return c.lookUp(ctx, c.table.names, create)
}

// lookUp returns the topics of some names or, without any, those that the table's pattern matches.
func (c *client) lookUp(ctx context.Context, names []string, create bool) (topics, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = create
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return nil, c.failure("reach", err)
	}
	found := topics{}
	for _, t := range response.Topics {
		if t.Topic == nil || names == nil && (t.IsInternal || !c.table.selects(*t.Topic)) || t.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue
		}
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return nil, c.failure(`find topic "`+*t.Topic+`" in`, err)
		}
		leaders := slices.Repeat([]int32{-1}, len(t.Partitions))
		for _, p := range t.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(leaders) {
				leaders[p.Partition] = p.Leader
			}
		}
		if len(leaders) > 0 {
			found[*t.Topic] = &topic{t.TopicID, leaders}
		}
	}
	return found, nil
}

// missing returns an error for the first topic that the table names and that was not found.
func (t *table) missing(found topics) *sqlerr.Error {
	for _, name := range t.names {
		if found[name] == nil {
			return sqlerr.New(sqlerr.UndefinedObject, "topic %q does not exist in Kafka at %s", name, t.Options[servers.Key()])
		}
	}
	return nil
}
