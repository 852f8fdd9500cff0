package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
)

// fakeFlink is the part of the REST API that the package uses.
type fakeFlink struct {
	sync.Mutex
	jar  string
	jobs map[string]*fakeJob
	// runs are the submissions that it has taken.
	runs []runRequest
	// down loses every request, and mute the replies to those that change something.
	down, mute bool
	// refusal and savepointFailure are stack traces, for submissions and for savepoints.
	refusal, savepointFailure string
}

type fakeJob struct {
	state, checkpoint, savepoint, trigger, thrown string
	// unplaced counts the tasks that wait for a slot.
	unplaced int
}

func (f *fakeFlink) last() *fakeJob { return f.jobs[f.runs[len(f.runs)-1].JobID] }

func (f *fakeFlink) handler() http.Handler {
	mux := http.NewServeMux()
	failure := func(status int, trace string) (int, string) { return status, fmt.Sprintf(`{"errors": [%q]}`, trace) }
	handle := func(pattern string, serve func(*http.Request, *fakeJob) (int, string)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.Lock()
			defer f.Unlock()
			if f.down {
				panic(http.ErrAbortHandler)
			}
			status, body := failure(http.StatusNotFound, "not found")
			if id := r.PathValue("job"); id == "" || f.jobs[id] != nil {
				status, body = serve(r, f.jobs[id])
			}
			if f.mute && r.Method != http.MethodGet {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
	handle("GET /jars", func(*http.Request, *fakeJob) (int, string) {
		return 200, fmt.Sprintf(`{"files": [{"id": "x.jar", "name": %q}]}`, f.jar)
	})
	handle("POST /jars/upload", func(r *http.Request, _ *fakeJob) (int, string) {
		_, header, err := r.FormFile("jarfile")
		if err != nil {
			return failure(400, err.Error())
		}
		f.jar = header.Filename
		return 200, `{"filename": "/upload/x.jar"}`
	})
	handle("POST /jars/x.jar/run", func(r *http.Request, _ *fakeJob) (int, string) {
		var run runRequest
		switch err := json.NewDecoder(r.Body).Decode(&run); {
		case err != nil || f.refusal != "":
			return failure(400, f.refusal)
		case f.jobs[run.JobID] != nil:
			return failure(400, "DuplicateJobSubmissionException")
		}
		f.runs, f.jobs[run.JobID] = append(f.runs, run), &fakeJob{state: "RUNNING"}
		return 200, "{}"
	})
	handle("GET /jobs/{job}", func(_ *http.Request, j *fakeJob) (int, string) {
		return 200, fmt.Sprintf(`{"state": %q, "now": 9000, "end-time": 1, "vertices": [
			{"name": "Source: t1[1]", "metrics": {"write-records": 7}}, {"name": "Calc[2]", "metrics": {"read-records": 7, "write-records": 3}},
			{"name": "t2[3]: Writer", "tasks": {"SCHEDULED": %d}, "metrics": {"read-records": 3}}]}`, j.state, j.unplaced)
	})
	handle("PATCH /jobs/{job}", func(_ *http.Request, j *fakeJob) (int, string) {
		j.state = "CANCELED"
		return 202, "{}"
	})
	handle("GET /jobs/{job}/checkpoints", func(_ *http.Request, j *fakeJob) (int, string) {
		switch {
		case j.savepoint != "":
			return 200, fmt.Sprintf(`{"latest": {"savepoint": {"id": 2, "is_savepoint": true, "external_path": %q}}}`, j.savepoint)
		case j.checkpoint != "":
			return 200, fmt.Sprintf(`{"latest": {"completed": {"id": 1, "external_path": %q}, "savepoint": null}}`, j.checkpoint)
		}
		return 200, `{"latest": {}}`
	})
	handle("GET /jobs/{job}/exceptions", func(_ *http.Request, j *fakeJob) (int, string) {
		return 200, fmt.Sprintf(`{"exceptionHistory": {"entries": [{"stacktrace": %q}]}}`, j.thrown)
	})
	handle("POST /jobs/{job}/stop", func(r *http.Request, j *fakeJob) (int, string) {
		var stop stopRequest
		if err := json.NewDecoder(r.Body).Decode(&stop); err != nil {
			return failure(400, err.Error())
		}
		if j.trigger = stop.Trigger; f.savepointFailure == "" {
			j.state, j.savepoint = "FINISHED", fmt.Sprint("savepoint-", len(f.runs))
		}
		return 202, "{}"
	})
	handle("GET /jobs/{job}/savepoints/{trigger}", func(r *http.Request, j *fakeJob) (int, string) {
		switch {
		case r.PathValue("trigger") != j.trigger:
			return failure(404, "no such operation")
		case j.savepoint == "":
			return 200, fmt.Sprintf(`{"operation": {"failure-cause": {"stack-trace": %q}}}`, f.savepointFailure+".")
		}
		return 200, fmt.Sprintf(`{"operation": {"location": %q}}`, j.savepoint)
	})
	return mux
}
