package dyntable

import (
	"context"
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

const (
	// FlinkEngine is the option engine of a job that has no local run.
	FlinkEngine = "flink"
	// MaxParallelism is the most copies of an operator that such a job can have.
	MaxParallelism = 720
)

// Remote runs the catalog's jobs that have a [catalog.Remote].
type Remote interface {
	// Sync is called when the catalog has changed.
	Sync()
	Status(catalog.ID) JobStatus
	// Resume and Await are as those of [Engine].
	Resume(catalog.ID)
	Await(context.Context, catalog.ID) error
}

var errNoCluster = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "engine = 'flink' needs a cluster, and the server has none").
	WithHint("Start the server with --flink-url.")

// OnFlink reports whether a job's options have it run on the cluster.
func OnFlink(options map[string]string) bool { return engineName.Get(options) == FlinkEngine }

// Parallelism returns that option of a job.
func Parallelism(options map[string]string) int64 { return parallelism.Get(options) }

// checkEngineOptions refuses the options that the job's engine would ignore.
func checkEngineOptions(options map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		switch {
		case key == engineName.Key() || OnFlink(options) == (key == parallelism.Key()):
		case key == parallelism.Key():
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %q needs engine = 'flink'", key).WithHint("A local job uses all of the server's workers.")
		default:
			return sqlerr.Unsupported("the option %q with engine = 'flink'", key).WithHint("Leave it out, or run the job with engine = 'local'.")
		}
	}
	return nil
}

// isRemote reports whether a job runs on the cluster, and there is one.
func (e *Engine) isRemote(id catalog.ID) bool {
	job := e.Catalog().Jobs[id]
	return job != nil && job.Remote != nil && e.config.Remote != nil
}

func (e *Engine) remoteStatuses() (statuses []JobStatus) {
	for id, job := range e.Catalog().Jobs {
		switch {
		case job.Remote == nil:
		case e.config.Remote == nil:
			statuses = append(statuses, JobStatus{ID: id, State: Retrying, Err: errNoCluster})
		default:
			statuses = append(statuses, e.config.Remote.Status(id))
		}
	}
	return statuses
}
