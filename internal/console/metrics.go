package console

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"streamsql/dyntable"
)

// totalsAge is how stale the totals may be. It bounds the work that a client without a login can cause.
const totalsAge = time.Second

// metric is a family of series, whose value is the SQL expression, or the runtime's metric, in source.
type metric struct{ name, help, source string }

// metricQuery gives a series of each of its metrics for each row.
type metricQuery struct {
	// labels are their names, and the columns have their values.
	labels        []string
	columns, from string
	metrics       []metric
}

const jobLabels = "j.schema, j.name"

var metricQueries = []metricQuery{
	{[]string{"schema", "name"}, jobLabels, "streamsql.jobs j", []metric{
		{"streamsql_job_rows_in_total", "Rows that the job has read.", "rows_in"},
		{"streamsql_job_rows_out_total", "Rows that the job has written.", "rows_out"},
		{"streamsql_job_late_rows_total", "Rows that came after their window had closed.", "late_rows"},
		{"streamsql_job_bad_rows_total", "Rows that the job has passed over.", "bad_rows"},
		{"streamsql_job_state_bytes", "Size of the operators' state.", "state_bytes"},
		{"streamsql_job_source_lag_seconds", "Age of the oldest stored change that the job has not taken in.", seconds("source_lag")},
		{"streamsql_job_backlog_bytes", "Size of the stored changes that wait for the job.", "backlog_bytes"},
		{"streamsql_job_busy_seconds_total", "Time in which the job was not waiting for input.", seconds("busy_time")},
		{"streamsql_job_output_seconds_total", "Time that workers spent in writing views and sinks.", seconds("output_time")},
		{"streamsql_job_error", "1 if the job has an error.", "(error IS NOT NULL)::int"},
	}},
	{[]string{"schema", "name", "state"}, jobLabels + ", state", "streamsql.jobs j", []metric{
		{"streamsql_job_state", "1, with the job's state as a label.", "1"},
	}},
	{[]string{"schema", "name", "node", "operator"}, jobLabels + ", node, split_part(replace(operator, ':', ' '), ' ', 1)",
		"streamsql.operators o JOIN streamsql.jobs j ON j.id = job_id", []metric{
			{"streamsql_operator_rows_out_total", "Rows that the operator has emitted.", "o.rows_out"},
			{"streamsql_operator_busy_seconds_total", "Time that workers spent in the operator.", seconds("o.busy_time")},
			{"streamsql_operator_state_bytes", "Size of the operator's state.", "o.state_bytes"},
			{"streamsql_operator_state_entries", "Entries in the operator's state.", "state_entries"},
		}},
	{[]string{"schema", "name"}, jobLabels,
		"streamsql.watermarks JOIN streamsql.jobs j ON j.id = job_id WHERE holding AND isfinite(watermark) GROUP BY 1, 2", []metric{
			{"streamsql_job_watermark_lag_seconds", "How far the watermark is behind the clock.", seconds("now() - min(watermark)")},
		}},
	{[]string{"schema", "name"}, "DISTINCT ON (j.id) " + jobLabels,
		"streamsql.checkpoints JOIN streamsql.jobs j ON j.id = job_id ORDER BY j.id, sequence DESC", []metric{
			{"streamsql_job_checkpoints_total", "Checkpoints that the job has completed.", "sequence"},
			{"streamsql_job_checkpoint_timestamp_seconds", "When the last checkpoint was completed.", seconds("completed_at")},
			{"streamsql_job_checkpoint_duration_seconds", "How long the last checkpoint took.", seconds("duration")},
			{"streamsql_job_checkpoint_bytes", "What the last checkpoint wrote.", "bytes"},
		}},
}

var runtimeMetrics = []metric{
	{"go_goroutines", "Goroutines that exist.", "/sched/goroutines:goroutines"},
	{"go_memstats_heap_alloc_bytes", "Heap that objects occupy.", "/memory/classes/heap/objects:bytes"},
	{"go_memstats_sys_bytes", "Memory that the runtime has mapped.", "/memory/classes/total:bytes"},
	{"go_gc_cycles_total", "Garbage collections that have been completed.", "/gc/cycles/total:gc-cycles"},
}

func seconds(value string) string { return "extract(epoch FROM " + value + ")" }

// exposition is Prometheus's text format.
type exposition struct{ bytes.Buffer }

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (e *exposition) family(name, help string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func (e *exposition) series(name string, labels, values []string, value string) {
	pairs := make([]string, len(labels))
	for i, label := range labels {
		pairs[i] = label + `="` + labelEscapes.Replace(values[i]) + `"`
	}
	fmt.Fprintf(e, "%s{%s} %s\n", name, strings.Join(pairs, ","), value)
}

func (e *exposition) single(name, help string, value float64) {
	e.family(name, help)
	fmt.Fprintf(e, "%s %g\n", name, value)
}

// metrics gives anyone the server's totals, and a client that logs in the figures of each job that it can see.
func (c *Console) metrics(w http.ResponseWriter, r *http.Request) error {
	var e exposition
	if _, _, named := r.BasicAuth(); named || c.CheckPassword == nil && c.checkProtected(r) == nil {
		if err := c.withBasicLogin(w, r, func(conn *connection) error { return e.addJobs(r.Context(), conn) }); err != nil {
			return err
		}
	}
	if err := e.addTotals(r.Context(), c); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = e.WriteTo(w) // It fails only if the client has gone.
	return nil
}

func (e *exposition) addJobs(ctx context.Context, conn *connection) error {
	for _, q := range metricQueries {
		columns := q.columns
		for _, m := range q.metrics {
			columns += ", " + m.source
		}
		rows, err := conn.read(ctx, "SELECT "+columns+" FROM "+q.from)
		if err != nil {
			return err
		}
		for i, m := range q.metrics {
			e.family(m.name, m.help)
			for _, row := range rows {
				if value := row[len(q.labels)+i]; value != "" {
					e.series(m.name, q.labels, row, value)
				}
			}
		}
	}
	return nil
}

// totals are sums over all jobs, which name none.
type totals struct {
	started time.Time

	mu         sync.Mutex
	at         time.Time
	jobs       map[dyntable.JobState]int
	stateBytes int64
	lag        time.Duration
}

func (e *exposition) addTotals(ctx context.Context, c *Console) error {
	t := &c.totals
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.at) > totalsAge {
		statuses, err := c.Jobs(context.WithoutCancel(ctx)) // It does not wait long, and others share the answer.
		if err != nil {
			return err
		}
		t.at, t.jobs, t.stateBytes, t.lag = time.Now(), map[dyntable.JobState]int{}, 0, 0
		for _, status := range statuses {
			t.jobs[status.State]++
			t.lag = max(t.lag, status.SourceLag)
			t.stateBytes += status.StateBytes()
		}
	}
	e.family("streamsql_jobs", "Jobs and materialized views in each state.")
	for _, state := range []dyntable.JobState{dyntable.Backfilling, dyntable.Running, dyntable.Retrying, dyntable.Paused, dyntable.Finished, dyntable.Failed} {
		e.series("streamsql_jobs", []string{"state"}, []string{string(state)}, fmt.Sprint(t.jobs[state]))
	}
	e.single("streamsql_state_bytes", "Size of the state of all operators.", float64(t.stateBytes))
	e.single("streamsql_source_lag_seconds", "The greatest source lag of any job.", t.lag.Seconds())
	e.single("streamsql_start_time_seconds", "When the server became ready.", float64(t.started.Unix()))
	e.family("streamsql_build_info", "1, with the version as a label.")
	e.series("streamsql_build_info", []string{"version"}, []string{c.Version}, "1")
	for _, m := range runtimeMetrics {
		sample := []metrics.Sample{{Name: m.source}}
		metrics.Read(sample)
		e.single(m.name, m.help, float64(sample[0].Value.Uint64()))
	}
	return nil
}
