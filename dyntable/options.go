package dyntable

import (
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/source"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
)

const rebuild = "rebuild"

var (
	onError     = option.Enum("on_error", "What to do with a record that cannot be read or a row that cannot be computed.", "fail", "skip").Default("fail")
	stateTTL    = option.Duration("state_ttl", "How long the state of a key that no row touches is kept. Unset, it is kept for ever.")
	maxLatency  = option.Duration("max_latency", "How long a busy job works before it publishes.").Default("100 ms")
	delivery    = option.Enum("delivery", "With `at-least-once`, sinks commit after every step.", "exactly-once", "at-least-once").Default("exactly-once")
	maxBacklog  = option.Size("max_backlog", "How much of its inputs' changes may wait for the job before it fails. 0 is no limit.").Default("16 GB")
	onReplace   = option.Enum("on_replace", "With `rebuild`, a new plan always starts afresh, even where that loses rows.", "keep", rebuild).Default("keep")
	engineName  = option.Enum("engine", "Where the job runs.", "local", FlinkEngine).Default("local")
	parallelism = option.Int("parallelism", "How many copies of each operator the Flink cluster runs.", 1, MaxParallelism).Default("1")
	retention   = option.Duration(table.RetentionOption, "How long an append-only table or view keeps a row, from its arrival.")

	connectorName = option.String("connector", "The kind of outside system.").Required()
	changelogMode = option.Enum("changelog", "How a sink is given changes. Unset, it is the richest that the sink can carry.",
		changelog.Append, changelog.Retract, changelog.Upsert)

	idleTimeout = option.Duration("scan.watermark.idle-timeout",
		"How long a partition with nothing to read holds the watermark back while others move. 0 is for ever.").Default("1 min")
	maxLead = option.Duration("scan.watermark.max-lead",
		"How far ahead of the clock a row may be and still move the watermark. Unset, it is 15 minutes, and 14 hours more for a `TIMESTAMP`.")
	advanceWhenIdle = option.Bool("scan.watermark.advance-when-idle",
		"Whether the watermark follows the clock once the table has been quiet for the idle timeout.").Default("false")

	watermarkOptions = option.Set{
		idleTimeout, maxLead, advanceWhenIdle,
		option.NoEffect("scan.watermark.emit.strategy"), option.NoEffect("scan.watermark.alignment.#"),
	}
)

// The options that the engine reads.
var (
	JobOptions          = option.Set{onError, stateTTL, maxLatency, maxBacklog, onReplace, delivery, engineName, parallelism, retention}
	StoredTableOptions  = slices.Concat(option.Set{retention, option.NoEffect("fillfactor"), option.NoEffect("autovacuum_enabled")}, watermarkOptions)
	OutsideTableOptions = slices.Concat(option.Set{connectorName, changelogMode, onError}, watermarkOptions, LookupOptions)
)

// CheckJobOptions checks the options of a job or materialized view.
func CheckJobOptions(options map[string]string) error {
	if _, err := JobOptions.Check(options); err != nil {
		return err
	}
	return checkEngineOptions(options)
}

// jobOptions are a job's options, read once.
type jobOptions struct {
	skip, eager bool
	maxLatency  time.Duration
	ttl         int64
	maxBacklog  int64
}

func readJobOptions(values option.Values) *jobOptions {
	return &jobOptions{
		skip: onError.Get(values) == "skip", eager: delivery.Get(values) == "at-least-once",
		maxLatency: maxLatency.Get(values), ttl: stateTTL.Get(values).Microseconds(), maxBacklog: maxBacklog.Get(values),
	}
}

// timingOf returns how the watermark of a scan behaves.
func timingOf(r *catalog.Relation, scan *plan.Scan, bounded bool, zone *time.Location) source.Timing {
	timing := source.Timing{IdleTimeout: idleTimeout.Get(r.Options).Microseconds(), MaxLead: state.Never, AdvanceAfter: state.Never}
	if bounded || scan.EventTime == nil {
		return timing
	}
	if timing.Ingested = r.Watermark == nil && (r.AppendOnly || r.Kind == catalog.OutsideTable); timing.Ingested {
		timing.AdvanceAfter = 0
	} else if advanceWhenIdle.Get(r.Options) {
		timing.AdvanceAfter = timing.IdleTimeout
	}
	lead, zoned := 15*time.Minute, scan.EventTime.Type.Kind == changelog.TimestampTZ
	switch set := maxLead.IsSet(r.Options); {
	case set && zoned:
		lead = maxLead.Get(r.Options)
	case set:
		lead = maxLead.Get(r.Options) + time.Duration(datetime.Offset(time.Now().UnixMicro(), zone))*time.Second
	case !zoned:
		lead += 14 * time.Hour
	}
	timing.MaxLead = lead.Microseconds()
	return timing
}
