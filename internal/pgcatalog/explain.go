package pgcatalog

import (
	"fmt"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable"
	"streamsql/dyntable/query"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/explain"
	"streamsql/planner/flinksql"
)

// ExplainJob describes the plan that a job or materialized view runs and, with analyze, its work so far.
func (s *Session) ExplainJob(name ast.Name, analyze bool) ([]string, error) {
	schemas, err := s.Names.Schemas(name)
	if err != nil {
		return nil, err
	}
	var profile query.Profile
	job := s.jobNamed(schemas, name.Name)
	if job != nil && job.Replicates {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "job %q replicates a table, and has no plan", name).WithHint("SHOW JOBS has its state.").At(name.Position())
	}
	if job != nil && job.Remote != nil {
		if analyze {
			return nil, sqlerr.Unsupported("EXPLAIN ANALYZE of a job with engine = 'flink'").WithHint("SHOW JOBS has its state and counts.")
		}
		return flinksql.Show(job.Remote.Script), nil
	}
	if job != nil {
		profile.Plan = s.Server.Engine.Plan(job.ID)
	}
	if profile.Plan == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "job %q does not exist", name).WithHint("SHOW JOBS lists the jobs.").At(name.Position())
	}
	if !analyze {
		return explain.Lines(profile.Plan, s.relationByID, nil), nil
	}
	statuses, err := s.Server.Engine.Jobs(s.Context)
	if err != nil {
		return nil, err
	}
	var summary []string
	if i := slices.IndexFunc(statuses, func(status dyntable.JobStatus) bool { return status.ID == job.ID }); i >= 0 {
		profile.Operators, summary = statuses[i].Operators, s.jobSummary(statuses[i])
	}
	return append(explain.Lines(profile.Plan, s.relationByID, profile.Note), summary...), nil
}

// jobNamed returns the job of that name in the first schema that has one, or nil.
func (s *Session) jobNamed(schemas []string, name string) *catalog.Job {
	for _, schema := range schemas {
		for _, job := range s.Names.Catalog.Jobs {
			if job.Schema == schema && job.Name == name {
				return s.job(job.ID)
			}
		}
	}
	return nil
}

func (s *Session) jobSummary(status dyntable.JobStatus) []string {
	lines := []string{
		"State: " + string(status.State),
		fmt.Sprintf("Rows: %d in, %d out, %d late, %d bad", status.RowsIn, status.RowsOut, status.LateRows, status.BadRows),
		fmt.Sprintf("Busy Time: %.3f ms", 1000*status.Busy.Seconds()),
		fmt.Sprintf("Output Time: %.3f ms", 1000*status.OutputTime.Seconds()),
		fmt.Sprintf("Source Lag: %.3f ms", 1000*status.SourceLag.Seconds()),
	}
	if status.Err != nil {
		lines = append(lines, "Error: "+s.jobError(status))
	}
	i := slices.IndexFunc(status.Watermarks, func(w dyntable.WatermarkStatus) bool { return w.Holding })
	if i >= 0 && status.Watermarks[i].Watermark != changelog.NoWatermark {
		lines = append(lines, "Watermark: "+eventTime(status.Watermarks[i].Watermark))
	}
	if n := len(status.Checkpoints); n > 0 {
		last := status.Checkpoints[n-1]
		lines = append(lines, fmt.Sprintf("Checkpoint: #%d at %s, %d bytes in %.3f ms",
			last.Sequence, last.At.UTC().Format(time.DateTime+"-07"), last.Bytes, 1000*last.Took.Seconds()))
	}
	return lines
}
