package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
)

const (
	// requestTimeout is for all but a submission, which Flink answers once it has planned the job.
	requestTimeout = 30 * time.Second
	submitTimeout  = 5 * time.Minute
	maxReply       = 16 << 20
	// listAge is longer than Flink caches a job's list of checkpoints, by default.
	listAge  = 5 * time.Second
	slotWait = 5 * time.Second
)

// rejection is a reply that says why a request failed.
type rejection struct {
	status int
	trace  string
}

func (r *rejection) Error() string { return "Flink says: " + rootCause(r.trace) }

func notFound(err error) bool {
	var r *rejection
	return errors.As(err, &r) && r.status == http.StatusNotFound
}

// rootCause returns the innermost message of a Java stack trace.
func rootCause(trace string) string {
	const mark = "Caused by: "
	if i := strings.LastIndex(trace, mark); i >= 0 {
		trace = trace[i+len(mark):]
	}
	message, _, _ := strings.Cut(trace, "\n\t")
	return strings.TrimPrefix(strings.TrimSpace(message), "Runner$Fault: ")
}

// request is one call of the REST API.
type request struct {
	method, path string
	contentType  string
	body         []byte
	timeout      time.Duration
}

func get(path string) request {
	return request{method: http.MethodGet, path: path, timeout: requestTimeout}
}

func cancellation(jobPath string) request {
	return request{method: http.MethodPatch, path: jobPath + "?mode=cancel", timeout: requestTimeout}
}

func post[T any](path string, body T) request {
	text, _ := json.Marshal(body) // Every body is of strings, numbers and maps of those.
	return request{method: http.MethodPost, path: path, contentType: "application/json", body: text, timeout: requestTimeout}
}

// call makes a request. An error that is no [rejection] leaves it open whether Flink has acted on it.
func call[T any](ctx context.Context, base string, r request) (reply T, _ error) {
	unreachable := func(err error) error {
		return sqlerr.New(sqlerr.ConnectionFailure, "cannot reach the Flink cluster: %s", redact.Text(err.Error()))
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	sent, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(base, "/")+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply, unreachable(err)
	}
	if r.contentType != "" {
		sent.Header.Set("Content-Type", r.contentType)
	}
	response, err := http.DefaultClient.Do(sent)
	if err != nil {
		return reply, unreachable(err)
	}
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode < http.StatusMultipleChoices {
		if err := body.Decode(&reply); err != nil {
			return reply, unreachable(err)
		}
		return reply, nil
	}
	var failure struct{ Errors []string }
	if body.Decode(&failure) != nil || len(failure.Errors) == 0 {
		return reply, unreachable(errors.New(response.Status)) // It is a proxy's.
	}
	return reply, &rejection{response.StatusCode, strings.Join(failure.Errors, "\n")}
}

// jobDetails is the reply to GET /jobs/ID. Times are in milliseconds, by the cluster's clock.
type jobDetails struct {
	State string
	Now   int64
	End   int64 `json:"end-time"`
	// Since has the time at which the job last entered each state.
	Since    map[string]int64 `json:"timestamps"`
	Vertices []struct {
		Name string
		// Tasks counts the copies in each state.
		Tasks   map[string]int
		Metrics struct {
			Read    int64 `json:"read-records"`
			Written int64 `json:"write-records"`
		}
	}
}

func (d jobDetails) ended() bool {
	return d.State == "FINISHED" || d.State == "FAILED" || d.State == "CANCELED"
}

// settled reports whether the job ended so long ago that Flink's cached list of its checkpoints is whole.
func (d jobDetails) settled() bool { return d.Now-d.End > listAge.Milliseconds() }

// unplaced reports whether a task has no slot to run in.
func (d jobDetails) unplaced() bool {
	for _, v := range d.Vertices {
		if v.Tasks["SCHEDULED"] > 0 {
			return true
		}
	}
	return false
}

// starved reports whether the job has been without slots for longer than it takes to be given free ones.
func (d jobDetails) starved() bool {
	return d.State == "RUNNING" && d.unplaced() && d.Now-d.Since["RUNNING"] > slotWait.Milliseconds()
}

// counts returns the rows that the sources have sent and that the sinks have been given.
func (d jobDetails) counts() (in, out int64) {
	for _, v := range d.Vertices {
		switch {
		case strings.HasPrefix(v.Name, "Source: t"): // Any other is a constant.
			in += v.Metrics.Written
		case strings.HasPrefix(v.Name, "end: "): // It follows a writer of files, and is given no rows.
		case v.Name == "StreamingFileWriter", strings.HasPrefix(v.Name, "Sink: t"), strings.HasSuffix(v.Name, ": Writer"):
			out += v.Metrics.Read
		}
	}
	return in, out
}

// checkpoints is the reply to GET /jobs/ID/checkpoints.
type checkpoints struct {
	Latest struct{ Completed, Savepoint checkpoint }
}

type checkpoint struct {
	ID        uint64
	Path      string `json:"external_path"`
	At        int64  `json:"latest_ack_timestamp"`
	Duration  int64  `json:"end_to_end_duration"`
	Bytes     int64  `json:"state_size"`
	Savepoint bool   `json:"is_savepoint"`
}

func (c checkpoints) newest() checkpoint {
	if c.Latest.Savepoint.ID >= c.Latest.Completed.ID {
		return c.Latest.Savepoint
	}
	return c.Latest.Completed
}

// exceptions is the reply to GET /jobs/ID/exceptions, newest first.
type exceptions struct {
	History struct {
		Entries []struct{ Stacktrace string }
	} `json:"exceptionHistory"`
}

// savepointOutcome is the reply to GET /jobs/ID/savepoints/TRIGGER.
type savepointOutcome struct {
	Operation struct {
		Location string
		Failure  struct {
			Trace string `json:"stack-trace"`
		} `json:"failure-cause"`
	}
}

// runRequest is the body of POST /jars/JAR/run.
type runRequest struct {
	EntryClass    string            `json:"entryClass"`
	JobID         string            `json:"jobId"`
	Arguments     []string          `json:"programArgsList"`
	Parallelism   int64             `json:"parallelism"`
	Savepoint     string            `json:"savepointPath,omitempty"`
	Configuration map[string]string `json:"flinkConfiguration"`
}

// stopRequest is the body of POST /jobs/ID/stop.
type stopRequest struct {
	Trigger string `json:"triggerId"`
	Drain   bool   `json:"drain"`
}
