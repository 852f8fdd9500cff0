package catalog

// Job is a continuous query. A materialized view's job has the view's ID and name.
type Job struct {
	ID     ID
	Schema string
	Name   string
	SQL    string
	// Options are the WITH options. A materialized view has its retention among its own.
	Options   map[string]string `json:",omitempty"`
	Paused    bool              `json:",omitempty"`
	Temporary bool              `json:",omitempty"`
	DependsOn []Dependency      `json:",omitempty"`
	// Named are the relations and functions that its statement reads by name, on which its owner needs privileges.
	Named []Dependency `json:",omitempty"`
	// Targets are the tables that its inserts write. A materialized view's job has none.
	Targets []ID `json:",omitempty"`
	// Table is the table that was created with the job, by CREATE SINK or CREATE TABLE AS.
	Table ID `json:",omitempty"`
	// Replicates says that Table is a replicated one. Such a job has no plan.
	Replicates bool `json:",omitempty"`
	// Remote is set if it runs on a Flink cluster. Such a job has no plan either.
	Remote *Remote `json:",omitempty"`
	// Bounded says that the job ends by itself, and Declared that CREATE JOB made it.
	Bounded  bool   `json:",omitempty"`
	Declared bool   `json:",omitempty"`
	Comment  string `json:",omitempty"`
}

// Remote is what a Flink cluster is given of a job.
type Remote struct {
	// Token tells the job from all others, on any server.
	Token string
	// Script is from package flinksql, and Zone the time zone in which it runs.
	Script []string
	Zone   string
}
