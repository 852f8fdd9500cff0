package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/testserver"
)

// rig has one job, which the test moves a step at a time.
type rig struct {
	*testing.T
	flink      *fakeFlink
	catalog    *catalog.Catalog
	definition *catalog.Job
	config     Config
	job        *job
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, flink: &fakeFlink{jobs: map[string]*fakeJob{}}, catalog: catalog.New()}
	server := httptest.NewServer(r.flink.handler())
	t.Cleanup(server.Close)
	r.definition = &catalog.Job{ID: 1, Options: map[string]string{}, Remote: &catalog.Remote{Token: "token", Script: []string{"WITH ('\x00ss\x00')"}}}
	r.catalog.Jobs[1], r.catalog.Secrets[2] = r.definition, &catalog.Secret{ID: 2, Name: "s", Value: "open'sesame"}
	r.config = Config{
		URL: server.URL, Dir: t.TempDir(), Poll: time.Hour, CheckpointInterval: time.Second, Log: slog.New(slog.DiscardHandler),
		Build: func(context.Context) ([]byte, error) { return []byte("jar"), nil },
	}
	r.restart()
	return r
}

// restart leaves the job with only what it has stored.
func (r *rig) restart() {
	c := New(r.config)
	c.catalog = func() *catalog.Catalog { return r.catalog }
	records, err := readRecords(r.config.Dir)
	if err != nil {
		r.Fatal(err)
	}
	r.job = c.newJob(append(records, record{ID: 1, Token: "token"})[0])
}

func (r *rig) change(edit func(*fakeFlink)) {
	r.flink.Lock()
	defer r.flink.Unlock()
	edit(r.flink)
}

// expect takes steps until the job is at rest, and checks its status and the submissions so far.
func (r *rig) expect(status, runs string) {
	r.Helper()
	for range 6 {
		r.job.step()
	}
	s := r.job.status.Load()
	if got := fmt.Sprintf("%s %d %d %v", s.State, s.RowsIn, s.RowsOut, s.Err); !strings.HasPrefix(got, status) {
		r.Fatalf("the status is %q, want %q", got, status)
	}
	var got []string
	r.change(func(f *fakeFlink) {
		for _, run := range f.runs {
			got = append(got, fmt.Sprint(run.Parallelism, ":", run.Savepoint))
		}
	})
	if strings.Join(got, " ") != runs {
		r.Fatalf("the submissions are %q, want %q", got, runs)
	}
}

func TestPauseRescaleFinish(t *testing.T) {
	r := newRig(t)
	r.expect("running 7 3", "1:")
	if sent, _ := base64.StdEncoding.DecodeString(r.flink.runs[0].Arguments[0]); string(sent) != "WITH ('open''sesame')" {
		t.Errorf("the cluster was sent %s", sent)
	}
	r.definition.Paused = true
	r.expect("paused 7 3", "1:")
	r.definition.Paused = false
	r.expect("running 14 6", "1: 1:savepoint-1")
	r.definition.Options["parallelism"] = "4"
	r.expect("running 21 9", "1: 1:savepoint-1 4:savepoint-2")
	r.change(func(f *fakeFlink) { f.last().state = "FINISHED" })
	r.expect("finished 21 9", "1: 1:savepoint-1 4:savepoint-2")
	r.change(func(f *fakeFlink) { clear(f.jobs) })
	r.restart()
	r.expect("finished 21 9", "1: 1:savepoint-1 4:savepoint-2")
}

func TestLostRepliesAndRestarts(t *testing.T) {
	r := newRig(t)
	r.change(func(f *fakeFlink) { f.mute = true })
	stumble := func() {
		for range 6 {
			r.job.step()
			r.restart()
		}
	}
	stumble()
	r.expect("running", "1:")
	r.definition.Options["parallelism"] = "2"
	stumble()
	r.expect("running", "1: 2:savepoint-1")
}

func TestSavepointIsFoundOnceItsRequestIsForgotten(t *testing.T) {
	r := newRig(t)
	r.expect("running", "1:")
	r.definition.Options["parallelism"] = "2"
	r.job.step()
	r.change(func(f *fakeFlink) { f.last().trigger = "" })
	r.restart()
	r.expect("running", "1: 2:savepoint-1")
}

func TestFailedSavepoint(t *testing.T) {
	r := newRig(t)
	r.expect("running", "1:")
	r.change(func(f *fakeFlink) { f.savepointFailure = "disk full" })
	r.definition.Paused = true
	r.expect("retrying 7 3 cannot take a savepoint: Flink says: disk full", "1:")
	r.change(func(f *fakeFlink) { f.savepointFailure = "" })
	r.expect("paused", "1:")
}

func TestJobThatCannotRunGoesOnFromItsCheckpoint(t *testing.T) {
	r := newRig(t)
	r.definition.Options["parallelism"] = "16"
	r.expect("running", "16:")
	r.change(func(f *fakeFlink) { f.mute, f.last().checkpoint, f.last().unplaced = true, "chk-1", 1 })
	r.expect("retrying 7 3 the Flink cluster has too few free task slots", "16:")
	r.definition.Options["parallelism"] = "2"
	r.job.step()
	r.restart()
	r.expect("running", "16: 2:chk-1")

	r.change(func(f *fakeFlink) { *f.last() = fakeJob{state: "RESTARTING", thrown: "no broker", checkpoint: "chk-2"} })
	r.definition.Paused = true
	r.expect("paused", "16: 2:chk-1")
	r.definition.Paused = false
	r.expect("running", "16: 2:chk-1 2:chk-2")
}

func TestFailures(t *testing.T) {
	r := newRig(t)
	r.change(func(f *fakeFlink) { f.refusal = "outer\n\tat a\nCaused by: no open'sesame here\n\tat b" })
	r.expect("failed 0 0 Flink says: no ", "")
	if stored, _ := os.ReadFile(r.job.file()); strings.Contains(string(stored)+r.job.status.Load().Err.Error(), "sesame") {
		t.Errorf("the secret shows: %s", stored)
	}
	r.change(func(f *fakeFlink) { f.refusal = "" })
	r.job.resuming.Store(true)
	r.expect("running", "1:")

	r.change(func(f *fakeFlink) {
		*f.last() = fakeJob{state: "RESTARTING", thrown: "outer\n\tat a\nCaused by: Runner$Fault: boom\n\t... 16 more", checkpoint: "chk-1"}
	})
	r.expect("retrying 7 3 Flink says: boom", "1:")
	r.change(func(f *fakeFlink) { f.last().state = "FAILED" })
	r.expect("failed 7 3 Flink says: boom", "1:")
	if strings.Contains(r.job.Failure, "more") {
		t.Errorf("the failure has a part of the stack: %s", r.job.Failure)
	}
	r.job.resuming.Store(true)
	r.expect("running", "1: 1:chk-1")

	r.change(func(f *fakeFlink) { f.down = true })
	r.expect("retrying 14 6 cannot reach", "1: 1:chk-1")
	r.change(func(f *fakeFlink) { f.down, f.jobs = false, map[string]*fakeJob{} })
	r.expect("failed 14 6 the Flink cluster no longer knows the job", "1: 1:chk-1")
}

func TestJobThatWasStoppedOnTheClusterCanGoOn(t *testing.T) {
	r := newRig(t)
	r.expect("running", "1:")
	r.change(func(f *fakeFlink) { *f.last() = fakeJob{state: "FINISHED", savepoint: "theirs"} })
	r.expect("failed 7 3 the job was stopped", "1:")
	r.job.resuming.Store(true)
	r.expect("running", "1: 1:theirs")
}

func TestRestoredJobIsNotSubmittedUnasked(t *testing.T) {
	r := newRig(t)
	r.config.Dir += "/absent"
	for range 2 {
		c := New(r.config)
		if err := c.Start(func() *catalog.Catalog { return r.catalog }); err != nil {
			t.Fatal(err)
		}
		testserver.Eventually(t, "the state", dyntable.Failed, func() dyntable.JobState { return c.Status(1).State })
		c.Close()
	}
	r.restart()
	r.expect("failed 0 0 the Flink cluster no longer knows the job", "")
}

func TestDropOutlastsAnOutageAndARestart(t *testing.T) {
	r := newRig(t)
	r.expect("running", "1:")
	r.change(func(f *fakeFlink) { f.down = true })
	delete(r.catalog.Jobs, 1)
	if r.job.step() {
		t.Fatal("the job was forgotten while it still ran")
	}
	r.change(func(f *fakeFlink) { f.down = false })
	r.restart()
	gone := r.job.step()
	if records, _ := readRecords(r.config.Dir); !gone || len(records) > 0 || r.flink.last().state != "CANCELED" {
		t.Errorf("gone: %v, records: %v, job: %v", gone, records, r.flink.last())
	}
}
