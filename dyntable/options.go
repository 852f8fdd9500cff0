package dyntable

import (
	"slices"
	"time"

	"streamsql/connectors"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/source"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
)

const rebuild = "rebuild"

var (
	stateTTL    = option.Duration("state_ttl", "How long the state of a key that no row touches is kept. Unset, it is kept for ever.")
	maxLatency  = option.Duration("max_latency", "How long a busy job works before it publishes.").Default("100 ms")
	delivery    = option.Enum("delivery", "With `at-least-once`, sinks commit after every step.", "exactly-once", "at-least-once").Default("exactly-once")
	maxBacklog  = option.Size("max_backlog", "How much of its inputs' changes may wait for the job before it fails. 0 is no limit.").Default("16 GB")
	onReplace   = option.Enum("on_replace", "With `rebuild`, a new plan always starts afresh, even where that loses rows.", "keep", rebuild).Default("keep")
	engineName  = option.Enum("engine", "Where the job runs.", "local", FlinkEngine).Default("local")
	parallelism = option.Int("parallelism", "How many copies of each operator the Flink cluster runs.", 1, MaxParallelism).Default("1")
)

var (
	// JobOptions are those of any job. That of a materialized view may have a retention too.
	JobOptions         = option.Set{outside.OnError, stateTTL, maxLatency, maxBacklog, onReplace, delivery, engineName, parallelism}
	storedTableOptions = slices.Concat(option.Set{table.Retention, option.NoEffect("fillfactor"), option.NoEffect("autovacuum_enabled")}, source.WatermarkOptions)
)

// Describe checks the options of a stored or outside table, without any I/O. For a stored
// table only Notices is set.
func (e *Engine) Describe(r *catalog.Relation) (connectors.Traits, error) {
	if r.Kind == catalog.OutsideTable || r.Replicated {
		return e.outside.Describe(r)
	}
	notices, err := storedTableOptions.Check(r.Options)
	if err == nil && table.Retention.IsSet(r.Options) && !r.AppendOnly {
		err = table.Retention.Invalid("table %q is not append-only", r.Name).WithHint("A table with a watermark and no primary key is append-only.")
	}
	return connectors.Traits{Notices: notices}, err
}

// CheckJobOptions checks the options of a job or materialized view.
func CheckJobOptions(options map[string]string) error {
	if _, err := slices.Concat(JobOptions, option.Set{table.Retention}).Check(options); err != nil {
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
		skip: outside.Skips(values), eager: delivery.Get(values) == "at-least-once",
		maxLatency: maxLatency.Get(values), ttl: stateTTL.Get(values).Microseconds(), maxBacklog: maxBacklog.Get(values),
	}
}
