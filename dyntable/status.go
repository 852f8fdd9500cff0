package dyntable

import (
	"time"

	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/feed"
	"streamsql/internal/catalog"
)

// JobState is where a job stands.
type JobState string

// The states.
const (
	Backfilling JobState = "backfilling"
	Running     JobState = "running"
	Retrying    JobState = "retrying"
	Paused      JobState = "paused"
	Finished    JobState = "finished"
	Failed      JobState = "failed"
)

// JobStatus is a job as it stood at its last step.
type JobStatus struct {
	ID    catalog.ID
	State JobState
	// Err is why the job stopped, or why reads of its view fail.
	Err                                error
	RowsIn, RowsOut, LateRows, BadRows int64
	// SourceLag is how long the oldest change that the job has not taken in has waited.
	SourceLag time.Duration
	// Backlog is about how many bytes of changes to stored tables and views wait for it, and MaxBacklog how many may.
	Backlog, MaxBacklog int64
	// Busy is how long the job has worked, and not waited for input, since it last started. OutputTime is
	// how long its workers together have spent in writing its views and sinks.
	Busy, OutputTime time.Duration
	// Operators has the work of each node of its plan, since the server started.
	Operators   []dataflow.Stats
	Watermarks  []WatermarkStatus
	Checkpoints []CheckpointStatus
	// LateSample is the most recent late rows.
	LateSample []feed.LateRow
}

// StateBytes is the size of the state of all its operators.
func (s JobStatus) StateBytes() (bytes int64) {
	for _, operator := range s.Operators {
		bytes += operator.StateBytes
	}
	return bytes
}

// WatermarkStatus is one partition of a job's input.
type WatermarkStatus struct {
	Relation  catalog.ID
	Partition string
	// Watermark is in microseconds, or one of changelog's two ends.
	Watermark int64
	Idle      bool
	// Holding says that the job's watermark waits for this partition.
	Holding bool
	// FutureRows counts the rows too far ahead of the clock to move the watermark.
	FutureRows int64
}

// CheckpointStatus is one completed checkpoint.
type CheckpointStatus struct {
	Sequence uint64
	At       time.Time
	Took     time.Duration
	Bytes    int64
}

// BadRow is a record or row that a job passed over.
type BadRow struct {
	Job      catalog.ID
	Sequence uint64
	At       time.Time
	Place    string
	Raw      []byte
	Code     string
	Message  string
}
