package pgcatalog

import (
	"encoding/hex"
	"errors"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
	"streamsql/planner/explain"
)

// jobTables are the views of the schema streamsql.
func jobTables() []*table {
	return []*table{
		{id: 15001, name: "jobs", rows: perJob(jobRows), columns: `id int8, schema text, name text, kind text, state text,
			error text, rows_in int8, rows_out int8, late_rows int8, bad_rows int8, source_lag interval, state_bytes int8,
			last_checkpoint timestamptz, error_code text, error_hint text, options text[], definition text,
			busy_time interval, output_time interval, backlog_bytes int8, max_backlog_bytes int8, comment text`},
		{id: 15002, name: "operators", rows: perJob(operatorRows), columns: `job text, node int4, operator text,
			inputs int4[], rows_in int8, rows_out int8, state_bytes int8, state_entries int8, job_id int8, busy_time interval`},
		{id: 15003, name: "watermarks", rows: perJob(watermarkRows), columns: `job text, relation text, partition text,
			watermark timestamptz, idle bool, holding bool, future_rows int8, job_id int8`},
		{id: 15004, name: "checkpoints", rows: perJob(checkpointRows), columns: `job text, sequence int8,
			completed_at timestamptz, duration interval, bytes int8, job_id int8`},
		{id: 15005, name: "late_rows", rows: perJob(lateRows), columns: `job text, seen_at timestamptz, node int4,
			watermark timestamptz, data text, job_id int8`},
		{id: BadRows, name: "bad_rows", rows: badRows, columns: `job text, sequence int8, seen_at timestamptz,
			position text, raw bytea, error text, error_code text, job_id int8`},
		lineageTable(),
		savepointTable(),
	}
}

// perJob makes rows of the status of each job that the session can see.
func perJob(rows func(*reading, *catalog.Job, dyntable.JobStatus)) func(*reading) {
	return func(r *reading) {
		var statuses []dyntable.JobStatus
		statuses, r.err = r.Server.Engine.Jobs(r.ctx)
		for _, status := range statuses {
			if job := r.job(status.ID); job != nil {
				rows(r, job, status)
			}
		}
	}
}

// job returns a job, or nil if the session cannot see it.
func (s *Session) job(id catalog.ID) *catalog.Job {
	if job := s.Names.Catalog.Jobs[id]; job != nil && s.sees(job.Schema, job.Temporary) {
		return job
	}
	return nil
}

// seesData reports whether the user may see the rows that a job has set aside, and its errors, which may quote some.
func (s *Session) seesData(job catalog.ID) bool {
	rights := s.rights()
	return rights.Owns(job) || rights.Has(catalog.ReadAllData)
}

// of says which job a row is about.
func (r row) of(job *catalog.Job) row {
	r["job"], r["job_id"] = job.Name, number(job.ID)
	return r
}

func jobRows(r *reading, job *catalog.Job, status dyntable.JobStatus) {
	values := row{
		"id": number(job.ID), "schema": job.Schema, "name": job.Name, "kind": "job", "state": string(status.State),
		"rows_in": number(status.RowsIn), "rows_out": number(status.RowsOut), "late_rows": number(status.LateRows),
		"bad_rows": number(status.BadRows), "source_lag": interval(status.SourceLag), "state_bytes": number(status.StateBytes()),
		"options": optionArray(job.Options), "definition": redactSQL(job.SQL),
		"busy_time": interval(status.Busy), "output_time": interval(status.OutputTime), "backlog_bytes": number(status.Backlog),
	}
	values.when(status.MaxBacklog > 0, "max_backlog_bytes", number(status.MaxBacklog)).unlessEmpty("comment", job.Comment)
	if job.Remote != nil { // The cluster is not asked for these.
		for _, column := range []string{"late_rows", "bad_rows", "source_lag", "state_bytes", "busy_time", "output_time", "backlog_bytes"} {
			delete(values, column)
		}
	}
	if target := r.Names.Catalog.Relations[job.ID]; target != nil && target.Kind == catalog.MaterializedView {
		values["kind"] = string(target.Kind)
	}
	if n := len(status.Checkpoints); n > 0 {
		values.unlessEmpty("last_checkpoint", moment(status.Checkpoints[n-1].At))
	}
	if status.Err != nil {
		values["error"] = r.jobError(status)
	}
	if failure, ok := errors.AsType[*sqlerr.Error](status.Err); ok {
		values.unlessEmpty("error_code", string(failure.Code)).when(failure.Hint != "" && r.seesData(job.ID), "error_hint", errorText(failure.Hint))
	}
	r.add(values)
}

// jobError is the error of a job that has one, as the user may see it.
func (s *Session) jobError(status dyntable.JobStatus) string {
	return choose(s.seesData(status.ID), errorText(status.Err.Error()), hidden)
}

func errorText(message string) string { return redact.Text(pgtext.Printable(message)) }

func operatorRows(r *reading, job *catalog.Job, status dyntable.JobStatus) {
	p := r.Server.Engine.Plan(job.ID)
	for node, o := range status.Operators {
		if p == nil || node >= len(p.Nodes) {
			return // The job was replaced meanwhile.
		}
		r.add(row{
			"node": number(node), "operator": explain.Operator(p, node, r.relationByID),
			"inputs": array(each(p.Nodes[node].Inputs, number)), "rows_in": number(o.RowsIn), "rows_out": number(o.RowsOut),
			"state_bytes": number(o.StateBytes), "state_entries": number(o.Entries), "busy_time": interval(o.Busy),
		}.of(job))
	}
}

func watermarkRows(r *reading, job *catalog.Job, status dyntable.JobStatus) {
	for _, w := range status.Watermarks {
		values := row{
			"partition": errorText(w.Partition), "idle": boolean(w.Idle), "holding": boolean(w.Holding),
			"future_rows": number(w.FutureRows),
		}
		if input := r.relationByID(w.Relation); input != nil {
			values["relation"] = input.Name
		}
		r.add(values.when(w.Watermark != changelog.NoWatermark, "watermark", eventTime(w.Watermark)).of(job))
	}
}

func checkpointRows(r *reading, job *catalog.Job, status dyntable.JobStatus) {
	for _, c := range status.Checkpoints {
		r.add(row{"sequence": number(c.Sequence), "duration": interval(c.Took), "bytes": number(c.Bytes)}.
			unlessEmpty("completed_at", moment(c.At)).of(job))
	}
}

func lateRows(r *reading, job *catalog.Job, status dyntable.JobStatus) {
	if !r.seesData(job.ID) {
		return
	}
	for _, late := range status.LateSample {
		r.add(row{"node": number(late.Node), "watermark": eventTime(late.Watermark), "data": pgtext.Printable(late.Row)}.
			unlessEmpty("seen_at", moment(late.At)).of(job))
	}
}

func badRows(r *reading) {
	var rows []dyntable.BadRow
	rows, r.err = r.Server.Engine.BadRows()
	for _, bad := range rows {
		if !r.seesData(bad.Job) {
			continue
		}
		values := row{
			"job_id": number(bad.Job), "sequence": number(bad.Sequence), "position": errorText(bad.Place),
			"raw": `\x` + hex.EncodeToString(bad.Raw), "error": errorText(bad.Message), "error_code": bad.Code,
		}.unlessEmpty("seen_at", moment(bad.At))
		// Rows outlive their job, and then have no name for it.
		if job := r.job(bad.Job); job != nil {
			r.add(values.of(job))
		} else if r.Names.Catalog.Jobs[bad.Job] == nil {
			r.add(values)
		}
	}
}
