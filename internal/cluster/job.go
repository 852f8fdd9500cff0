package cluster

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
	"streamsql/planner/flinksql"
)

// patience is how long a submission that the cluster does not show is made again. It is far
// less than the hour for which Flink remembers a job that has ended.
const patience = 15 * time.Minute

var errNoSlots = sqlerr.New(sqlerr.InsufficientResources, "the Flink cluster has too few free task slots for the job").
	WithHint("Add TaskManagers, or lower the job's parallelism with ALTER JOB ... SET.")

// job follows one job of the catalog. Only its own goroutine uses the fields that are not atomic.
type job struct {
	*Cluster
	record
	stored record
	// details, newest and trouble are what the cluster last said of the present attempt.
	details jobDetails
	newest  checkpoint
	trouble error
	idle    bool

	held, resuming atomic.Bool
	status         atomic.Pointer[dyntable.JobStatus]
}

// step moves the job one step towards what the catalog says, and reports whether it is gone.
func (j *job) step() (gone bool) {
	definition := j.catalog().Jobs[j.ID]
	if definition == nil || definition.Remote == nil || definition.Remote.Token != j.Token {
		err := j.drop()
		if err != nil && j.trouble == nil && j.ctx.Err() == nil {
			j.config.Log.Warn("cannot cancel a dropped job on the Flink cluster, and will keep trying", "flink_job", j.jobID(), "error", err)
		}
		j.trouble = err
		return err == nil
	}
	if j.resuming.Load() {
		j.Failure = ""
		j.publish(nil)
		j.resuming.Store(false)
	}
	err := j.follow(definition)
	// Secrets are taken out before a failure is stored or shown.
	_, scrubber := flinksql.Reveal(definition.Remote.Script, j.Token, j.secret)
	if j.Failure != j.stored.Failure {
		j.Failure = redact.Text(scrubber.Text(j.Failure))
	}
	if err = cmp.Or(j.save(), err, j.trouble); err != nil {
		err = scrubber.Error(err)
	}
	j.publish(err)
	return false
}

func (j *job) secret(name string) string {
	if secret := j.catalog().Secret(name); secret != nil {
		return secret.Value
	}
	return ""
}

func (j *job) publish(err error) {
	in, out := j.details.counts()
	s := dyntable.JobStatus{ID: j.ID, State: dyntable.Backfilling, Err: err, RowsIn: j.RowsIn + in, RowsOut: j.RowsOut + out}
	switch {
	case j.Failure != "":
		s.State = dyntable.Failed
		s.Err = sqlerr.New(sqlerr.DataException, "%s", j.Failure).WithHint("ALTER JOB ... RESUME goes on from %s.", cmp.Or(j.Restore, "the start of its inputs"))
	case j.Finished:
		s.State = dyntable.Finished
	case err != nil:
		s.State = dyntable.Retrying
	case j.idle:
		s.State = dyntable.Paused
	case j.Seen && !j.details.unplaced() && !slices.Contains([]string{"INITIALIZING", "CREATED", "CANCELLING", "CANCELED"}, j.details.State):
		s.State = dyntable.Running
	}
	if c := j.newest; c.ID != 0 {
		s.Checkpoints = []dyntable.CheckpointStatus{{Sequence: c.ID, At: time.UnixMilli(c.At), Took: time.Duration(c.Duration) * time.Millisecond, Bytes: c.Bytes}}
	}
	j.status.Store(&s)
}

func (j *job) follow(definition *catalog.Job) error {
	if j.Finished || j.Failure != "" {
		return nil
	}
	paused, parallelism := definition.Paused || j.held.Load(), dyntable.Parallelism(definition.Options)
	if j.idle = paused && j.SentAt == 0; j.idle {
		return nil
	}
	details, err := call[jobDetails](j.ctx, j.config.URL, get(j.jobPath()))
	switch {
	case !notFound(err):
	case j.Seen || j.SentAt != 0 && time.Since(time.Unix(j.SentAt, 0)) > patience:
		j.Failure = "the Flink cluster no longer knows the job, which may have written rows after its last known checkpoint"
		j.endAttempt()
		return nil
	case paused:
		return nil // It may yet turn up.
	default:
		return j.submit(definition, parallelism)
	}
	if err != nil {
		return err
	}
	if j.details, j.Seen = details, true; j.SentAt == 0 {
		j.SentAt, j.Parallelism = time.Now().Unix(), parallelism // The data directory is a restored one.
	}
	if err := j.observe(); err != nil {
		return err
	}
	if j.Stopping {
		if answered, err := j.awaitSavepoint(); answered || err != nil {
			return err
		}
	}
	switch stop := paused || j.Stopping || parallelism != j.Parallelism; {
	case details.ended():
		j.conclude(definition.Bounded)
	case stop && (details.starved() || details.State == "RESTARTING"):
		// It can take no savepoint, and has done nothing that counts since its last checkpoint.
		return j.stop(cancellation(j.jobPath()))
	case details.starved():
		j.trouble = errNoSlots
	case details.State != "RUNNING" || details.unplaced():
	case stop:
		return j.stop(post(j.jobPath()+"/stop", stopRequest{Trigger: j.trigger()}))
	default:
		j.trouble = nil
	}
	return nil
}

// stop asks for the attempt to end, once it is on record that this was asked.
func (j *job) stop(how request) error {
	j.Stopping = true
	if err := j.save(); err != nil {
		return err
	}
	_, err := call[struct{}](j.ctx, j.config.URL, how)
	// A request that is turned down at once, as for want of a savepoint directory, stops nothing.
	if refused, ok := errors.AsType[*rejection](err); ok && refused.status == http.StatusBadRequest {
		j.Stopping = false
	}
	return err
}

// observe reads the job's checkpoints, and its error if it is not running.
func (j *job) observe() error {
	if j.details.State == "INITIALIZING" {
		return nil
	}
	list, err := call[checkpoints](j.ctx, j.config.URL, get(j.jobPath()+"/checkpoints"))
	if err != nil && !notFound(err) { // A job that could not start has no list.
		return err
	}
	// A path in angle brackets is of a checkpoint that only the JobManager's memory has.
	if newest := list.newest(); newest.ID != 0 && !strings.HasPrefix(newest.Path, "<") {
		j.newest, j.Restore = newest, newest.Path
	}
	if state := j.details.State; state != "RESTARTING" && state != "FAILING" && state != "FAILED" {
		if j.Stops == 0 {
			j.trouble = nil
		}
		return nil
	}
	thrown, err := call[exceptions](j.ctx, j.config.URL, get(j.jobPath()+"/exceptions?maxExceptions=1"))
	if entries := thrown.History.Entries; len(entries) > 0 {
		j.trouble = &rejection{trace: entries[0].Stacktrace}
		if strings.Contains(entries[0].Stacktrace, "NoResourceAvailableException") {
			j.trouble = errNoSlots // Flink waits for slots only in its first minutes.
		}
	}
	return err
}

// awaitSavepoint looks at the request to stop, and reports whether the cluster knows of it.
func (j *job) awaitSavepoint() (answered bool, _ error) {
	outcome, err := call[savepointOutcome](j.ctx, j.config.URL, get(j.jobPath()+"/savepoints/"+j.trigger()))
	switch operation := outcome.Operation; {
	case notFound(err):
		return false, nil
	case operation.Location != "":
		j.Restore = operation.Location
		j.endAttempt()
	case operation.Failure.Trace != "":
		j.Stops, j.Stopping = j.Stops+1, false
		j.trouble = fmt.Errorf("cannot take a savepoint: %w", &rejection{trace: operation.Failure.Trace})
	}
	return true, err
}

// conclude records how an attempt has ended. One that was stopped with a savepoint is FINISHED too.
func (j *job) conclude(bounded bool) {
	finished, stopped := j.details.State == "FINISHED", j.newest.Savepoint && j.Restore != j.From
	switch {
	case finished && bounded && !stopped && !j.Stopping:
		j.Finished = true
	case !j.details.settled():
		return
	case finished && stopped && !j.Stopping:
		j.Failure = "the job was stopped on the Flink cluster"
	case finished:
		j.Finished = !stopped
	case j.details.State == "CANCELED" && j.Stopping:
	case j.details.State == "CANCELED":
		j.Failure = "the job was cancelled on the Flink cluster"
	default:
		j.Failure = cmp.Or(j.trouble, errors.New("the job failed on the Flink cluster")).Error()
	}
	j.endAttempt()
}

func (j *job) endAttempt() {
	in, out := j.details.counts()
	j.RowsIn, j.RowsOut = j.RowsIn+in, j.RowsOut+out
	j.Attempt, j.SentAt, j.Seen, j.Stops, j.Stopping = j.Attempt+1, 0, false, 0, false
	j.details, j.trouble = jobDetails{}, nil
}

func (j *job) submit(definition *catalog.Job, parallelism int64) error {
	jar, err := j.runner(j.ctx)
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok && failure.Code == sqlerr.ObjectNotInPrerequisiteState && j.ctx.Err() == nil {
		j.Failure = failure.Message + ". " + failure.Hint
	}
	if err != nil {
		return err
	}
	if j.SentAt == 0 {
		j.SentAt, j.Parallelism, j.From = time.Now().Unix(), parallelism, j.Restore
	}
	if err := j.save(); err != nil {
		return err
	}
	body := runRequest{EntryClass: "Runner", JobID: j.jobID(), Parallelism: j.Parallelism, Savepoint: j.From, Configuration: map[string]string{
		"pipeline.name":                    definition.Schema + "." + definition.Name,
		"pipeline.max-parallelism":         fmt.Sprint(dyntable.MaxParallelism),
		"table.local-time-zone":            definition.Remote.Zone,
		"execution.runtime-mode":           "STREAMING",
		"execution.checkpointing.mode":     "EXACTLY_ONCE",
		"execution.checkpointing.interval": fmt.Sprint(max(j.config.CheckpointInterval.Milliseconds(), 10), " ms"),
		// So that a job which was cancelled, from here or on the cluster, can go on.
		"execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
		// So that the last one known is still there: Flink's list of them is some seconds old.
		"execution.checkpointing.num-retained": fmt.Sprint(min(2+int64(listAge/j.config.CheckpointInterval), 10)),
		// So that a row which came from a lookup is retracted as it was emitted.
		"table.optimizer.non-deterministic-update.strategy": "TRY_RESOLVE",
		// Flink counts rows only between tasks. It also names an operator's state after its
		// chain, which may differ at another parallelism.
		"pipeline.operator-chaining.enabled": "false",
	}}
	statements, _ := flinksql.Reveal(definition.Remote.Script, j.Token, j.secret)
	for _, statement := range statements {
		body.Arguments = append(body.Arguments, base64.StdEncoding.EncodeToString([]byte(statement)))
	}
	run := post("/jars/"+url.PathEscape(jar)+"/run", body)
	run.timeout = submitTimeout
	_, err = call[struct{}](j.ctx, j.config.URL, run)
	var refused *rejection
	switch {
	case err == nil || errors.As(err, &refused) && strings.Contains(refused.trace, "DuplicateJobSubmission"):
		j.Seen = err == nil
		return nil
	case refused != nil && refused.status == http.StatusBadRequest:
		// The attempt stays, so that RESUME finds the job if the cluster has it after all.
		j.Failure, j.SentAt = refused.Error(), 0
	}
	return err
}

// drop cancels the job on the cluster, and then forgets it.
func (j *job) drop() error {
	if j.SentAt == 0 && j.Failure == "" { // A submission that was refused may have arrived all the same.
		return j.forget()
	}
	details, err := call[jobDetails](j.ctx, j.config.URL, get(j.jobPath()))
	switch {
	case notFound(err) && !j.Seen && time.Since(time.Unix(j.SentAt, 0)) < patience:
		return errors.New("a submission is still unanswered")
	case notFound(err), err == nil && details.ended():
		return j.forget()
	case err == nil:
		_, err = call[struct{}](j.ctx, j.config.URL, cancellation(j.jobPath()))
	}
	if err != nil {
		return err
	}
	return j.forget()
}
