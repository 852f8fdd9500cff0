// Package cluster runs the jobs that have engine = 'flink' on a Flink session cluster.
//
// The catalog says what should be, and a goroutine for each job makes the cluster match it, through
// the REST API. Each submission has a job ID that follows from the job's [record], which is stored before
// anything is asked of the cluster. So after a crash or a lost reply the job is looked for under
// that ID, and Flink itself refuses a second job that has it.
package cluster

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Config describes a cluster and the server that uses it.
type Config struct {
	// URL is the REST endpoint.
	URL string
	// Dir keeps a file for each job, until it has been dropped on the cluster too.
	Dir string
	// Build returns the runner's jar, as [BuildRunner] does.
	Build func(context.Context) ([]byte, error)
	// Poll is the time between two looks at a job.
	Poll               time.Duration
	CheckpointInterval time.Duration
	// Paused holds the jobs that exist at the start, until they are resumed.
	Paused bool
	Log    *slog.Logger
}

// Cluster is a [dyntable.Remote].
type Cluster struct {
	config    Config
	catalog   func() *catalog.Catalog
	ctx       context.Context
	cancel    context.CancelFunc
	watchers  sync.WaitGroup
	uploading sync.Mutex

	mu sync.Mutex
	// jobs are by their tokens.
	jobs map[string]*job
}

// New returns a cluster that does nothing until [Cluster.Start].
func New(config Config) *Cluster {
	c := &Cluster{config: config, jobs: map[string]*job{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Start takes up the jobs that are on record or in the catalog, which current returns.
func (c *Cluster) Start(current func() *catalog.Catalog) error {
	_, missing := os.Stat(c.config.Dir)
	if err := os.MkdirAll(c.config.Dir, 0o700); err != nil {
		return err
	}
	records, err := readRecords(c.config.Dir)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog = current
	for _, r := range records {
		c.watch(r, c.config.Paused)
	}
	// Jobs without the folder are from a savepoint. The original server has submitted them.
	c.adopt(c.config.Paused, missing != nil)
	return nil
}

// Close stops watching. The jobs go on running on the cluster.
func (c *Cluster) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.watchers.Wait()
}

// Sync takes up the catalog's new jobs.
func (c *Cluster) Sync() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.adopt(false, false)
}

func (c *Cluster) adopt(held, seen bool) {
	for id, definition := range c.catalog().Jobs {
		if remote := definition.Remote; remote != nil && c.jobs[remote.Token] == nil && c.ctx.Err() == nil {
			c.watch(record{ID: id, Token: remote.Token, Seen: seen}, held)
		}
	}
}

func (c *Cluster) newJob(r record) *job {
	j := &job{Cluster: c, record: r}
	j.publish(nil)
	return j
}

func (c *Cluster) watch(r record, held bool) {
	j := c.newJob(r)
	j.held.Store(held)
	c.jobs[r.Token] = j
	c.watchers.Go(func() {
		for !j.step() {
			select {
			case <-c.ctx.Done():
				return
			case <-time.After(c.config.Poll):
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.jobs, r.Token)
	})
}

func (c *Cluster) find(id catalog.ID) *job {
	c.mu.Lock()
	defer c.mu.Unlock()
	if definition := c.catalog().Jobs[id]; definition != nil && definition.Remote != nil {
		return c.jobs[definition.Remote.Token]
	}
	return nil
}

// Status returns a job as it was when the cluster was last asked.
func (c *Cluster) Status(id catalog.ID) dyntable.JobStatus {
	j := c.find(id)
	if j == nil {
		return dyntable.JobStatus{ID: id, State: dyntable.Backfilling}
	}
	resuming := j.resuming.Load() // First: it is cleared only once the failure is.
	status := *j.status.Load()
	if resuming && status.State == dyntable.Failed {
		status.State, status.Err = dyntable.Backfilling, nil
	}
	return status
}

// Resume has a failed job go on from its last checkpoint, and lets one go on that [Config.Paused] holds.
func (c *Cluster) Resume(id catalog.ID) {
	if j := c.find(id); j != nil {
		j.held.Store(false)
		j.resuming.Store(j.status.Load().State == dyntable.Failed)
	}
}

// Await waits until a job has finished, failed or been paused.
func (c *Cluster) Await(ctx context.Context, id catalog.ID) error {
	for {
		definition, status := c.catalog().Jobs[id], c.Status(id)
		switch {
		case definition == nil:
			return sqlerr.New(sqlerr.UndefinedObject, "the job was dropped")
		case status.State == dyntable.Failed:
			return status.Err
		case status.State == dyntable.Finished || definition.Paused:
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(c.config.Poll / 4):
		}
	}
}
