package kafka

import (
	"errors"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// mode says where reading starts or ends.
type mode string

const (
	earliestOffset  mode = "earliest-offset"
	latestOffset    mode = "latest-offset"
	groupOffsets    mode = "group-offsets"
	atTimestamp     mode = "timestamp"
	specificOffsets mode = "specific-offsets"
	unbounded       mode = "unbounded"
)

// bound is the options of the start or the end of reading.
type bound struct {
	mode    *option.Option[mode]
	millis  *option.Option[int64]
	offsets *option.Option[map[int32]int64]
}

var (
	topicList    = option.New("topic", "names", "The topic, or several with `;` between them.", parseTopics)
	topicPattern = option.Pattern("topic-pattern", "In place of `topic`: all topics whose whole name matches.")
	servers      = option.New("properties.bootstrap.servers", "addresses", "Brokers, as `host:port,host:port`.", parseServers).Required()
	groupID      = option.String("properties.group.id", "The consumer group to which offsets are committed.")
	clientID     = option.String("properties.client.id", "How brokers know this client.").Default("streamsql")

	plainFormat  = option.String("format", "How values are spelled. Its options have no prefix.")
	valueFormat  = option.String("value.format", "In place of `format`. Its options begin with `value.`.")
	keyFormat    = option.String("key.format", "How keys are spelled. Its options begin with `key.`.")
	keyFields    = option.String("key.fields", "The columns of the key, with `;` between them.")
	keyPrefix    = option.String("key.fields-prefix", "What the names of the key's columns begin with in the table, but not in the key.")
	valueInclude = option.Enum("value.fields-include", "Whether values hold the key's columns too.", "ALL", "EXCEPT_KEY").Default("ALL")

	startupMode = option.Enum("scan.startup.mode", "Where a new job or query starts. Unset, it is `group-offsets` if there is a group, and else `earliest-offset`.",
		earliestOffset, latestOffset, groupOffsets, atTimestamp, specificOffsets)
	boundedMode = option.Enum("scan.bounded.mode", "Where reading ends.", unbounded, latestOffset, groupOffsets, atTimestamp, specificOffsets).Default("unbounded")
	startup     = bound{
		startupMode,
		option.Int("scan.startup.timestamp-millis", "Start at the first record of this time or later, in milliseconds since 1970.", 0, math.MaxInt64),
		option.New("scan.startup.specific-offsets", "offsets", "As `partition:0,offset:42;partition:1,offset:300`. Other partitions are read from their start.", parseOffsets),
	}
	ending = bound{
		boundedMode,
		option.Int("scan.bounded.timestamp-millis", "End before the first record of this time or later.", 0, math.MaxInt64),
		option.New("scan.bounded.specific-offsets", "offsets", "End before these offsets, and other partitions at their present end.", parseOffsets),
	}
	offsetReset = option.Enum("properties.auto.offset.reset", "Where `group-offsets` starts if the group has no offset.", "earliest", "latest", "none").Default("earliest")
	onDataLoss  = option.Enum("scan.on-data-loss", "What to do when a topic was recreated, or trimmed past our position. `continue` goes on from its start.",
		"fail", "continue").Default("fail")
	discovery      = option.Duration("scan.topic-partition-discovery.interval", "How often to look for new topics and partitions. 0 is never.").Default("10 s")
	isolation      = option.Enum("properties.isolation.level", "Whether to read what open and aborted transactions wrote.", "read_committed", "read_uncommitted").Default("read_committed")
	commitsOffsets = option.Bool("properties.commit.offsets.on.checkpoint", "Commit offsets to the group after each checkpoint.").Default("true")
	fetchWait      = option.Int("properties.fetch.max.wait.ms", "How long a broker may hold a fetch that finds nothing.", 1, 60_000).Default("500")
	fetchBytes     = option.Int("properties.max.partition.fetch.bytes", "The most to fetch of a partition at once, unless one batch is larger.", 1, 1<<30).Default("1048576")

	guarantee = option.Enum("sink.delivery-guarantee", "All but `exactly-once` write without transactions, and may repeat records after a failure.",
		exactlyOnce, "at-least-once", "none").Default(exactlyOnce)
	transactionPrefix  = option.String("sink.transactional-id-prefix", "Begins the job's transactional id, and the name of the group that holds its progress mark.").Default("streamsql")
	transactionTimeout = option.Int("properties.transaction.timeout.ms", "How long the transaction of one checkpoint may take.", 1, math.MaxInt32).Default("60000")
	partitioner        = option.Enum("sink.partitioner", "`default` goes by the key, or else batch by batch; `round-robin` does that record by record; `fixed` keeps each writer to one partition.",
		"default", "round-robin", "fixed").Default("default")
	parallelism = option.Int("sink.parallelism", "Above 1, all workers encode the rows of an append-only query, which then lose their order.", 1, math.MaxInt32).Default("1")
	compression = option.Enum("properties.compression.type", "How batches are compressed.", "none", "gzip", "snappy", "lz4", "zstd").Default("none")
	requestSize = option.Int("properties.max.request.size", "The size of the largest batch, and so of the largest record, in bytes.", 1024, format.MaxRecordBytes).Default("1048576")

	commonOptions = slices.Concat(option.Set{
		ending.mode, ending.millis, ending.offsets, onDataLoss, discovery, isolation, commitsOffsets, fetchWait, fetchBytes,
		guarantee, transactionPrefix, transactionTimeout, parallelism, compression, requestSize, clientID,
	}, securityOptions, option.Set{
		option.NoEffect("scan.parallelism"), option.NoEffect("sink.transaction-naming-strategy"), option.NoEffect("sink.buffer-flush.#"),
		option.NoEffect("properties.#"),
	})
	plainOptions = slices.Concat(option.Set{
		topicList, topicPattern, servers, groupID, plainFormat, valueFormat, keyFormat, keyFields, keyPrefix, valueInclude,
		startup.mode, startup.millis, startup.offsets, offsetReset, partitioner,
	}, commonOptions, option.Set{option.Refused("sink.semantic", "Use 'sink.delivery-guarantee'.")})
	upsertOptions = slices.Concat(option.Set{
		topicList, topicPattern, servers, groupID, valueFormat, keyFormat, keyPrefix, valueInclude,
		option.Refused(keyFields.Key(), "The key is the table's PRIMARY KEY."),
		option.Refused("scan.startup.#", "A table of upserts is always read from its start."),
	}, commonOptions)
)

const exactlyOnce = "exactly-once"

var (
	topicName      = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	specificOffset = regexp.MustCompile(`^\s*partition:\s*(\d{1,9})\s*,\s*offset:\s*(\d{1,18})\s*$`)
)

func parseTopics(text string) (names []string, err error) {
	for name := range strings.SplitSeq(text, ";") {
		if name = strings.TrimSpace(name); !topicName.MatchString(name) {
			return nil, errors.New("expected names of letters, digits, '.', '_' and '-', with ';' between them")
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func parseServers(text string) (addresses []string, err error) {
	for address := range strings.SplitSeq(text, ",") {
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		address = strings.TrimSpace(address)
		host, port, err := net.SplitHostPort(address)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || host == "" {
			return nil, errors.New("expected host:port, or several with commas between them")
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func parseOffsets(text string) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	for pair := range strings.SplitSeq(text, ";") {
		match := specificOffset.FindStringSubmatch(pair)
		if match == nil {
			return nil, errors.New("expected a list such as 'partition:0,offset:42;partition:1,offset:300'")
		}
		partition, _ := strconv.ParseInt(match[1], 10, 32) // The pattern allows no more digits than fit.
		offsets[int32(partition)], _ = strconv.ParseInt(match[2], 10, 64)
	}
	return offsets, nil
}

func invalid(message string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, message, args...)
}

// checkOptions checks what the options say together.
func (t *table) checkOptions() error {
	if topicList.IsSet(t.Options) == topicPattern.IsSet(t.Options) {
		return invalid("exactly one of the options %q and %q is required", topicList.Key(), topicPattern.Key())
	}
	t.names, t.pattern = topicList.Get(t.Options), topicPattern.Get(t.Options)
	for _, b := range []bound{startup, ending} {
		m := b.mode.Get(t.Options)
		switch {
		case (m == atTimestamp) != b.millis.IsSet(t.Options):
			return invalid("option %q and '%s' = '%s' go together", b.millis.Key(), b.mode.Key(), atTimestamp)
		case (m == specificOffsets) != b.offsets.IsSet(t.Options):
			return invalid("option %q and '%s' = '%s' go together", b.offsets.Key(), b.mode.Key(), specificOffsets)
		case m == specificOffsets && t.onlyTopic() == "":
			return b.mode.Invalid("specific offsets are for a table of one topic")
		case m == groupOffsets && groupID.Get(t.Options) == "":
			return b.mode.Invalid("'%s' needs the option %q", m, groupID.Key())
		}
	}
	return nil
}

func (t *table) startupMode() mode {
	switch {
	case startupMode.IsSet(t.Options):
		return startupMode.Get(t.Options)
	case groupID.Get(t.Options) != "" && !t.upsert:
		return groupOffsets
	}
	return earliestOffset
}
