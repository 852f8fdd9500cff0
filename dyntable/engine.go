package dyntable

import (
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/connectors"
	"streamsql/dyntable/claim"
	"streamsql/dyntable/counter"
	"streamsql/dyntable/outside"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// Config describes an engine.
type Config struct {
	// Dir is the data directory, on FS. A nil FS is the real one.
	Dir string
	FS  vfs.FS
	// Halt is as in [storage.Config].
	Halt func()
	// Workers is how many goroutines one step or query may use.
	Workers int
	// Memory is the budget for state, in bytes. What exceeds it goes to disk.
	Memory             int64
	CheckpointInterval time.Duration
	// Paused holds the jobs that exist at the start, until [Engine.Resume].
	Paused     bool
	Log        *slog.Logger
	Connectors map[string]connectors.Connector
	// Remote is nil if there is no cluster.
	Remote Remote
}

// Engine is an open database.
type Engine struct {
	config  Config
	db      *storage.DB
	catalog atomic.Pointer[catalog.Catalog]
	outside outside.Opener
	// defining is held while jobs and relations come and go.
	defining sync.Mutex
	// saving is held while a savepoint is made or dropped.
	saving   sync.Mutex
	commits  commitQueue
	memory   memoryUse
	counters *counter.Set

	claiming claim.Registry

	// ctx ends when the engine has stopped its jobs.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	// mu guards what follows, and the schedule of every relation and job. It is never held across I/O.
	mu sync.Mutex
	// visible is the newest epoch, and syncing the commit that is on its way to the disk, if any.
	visible uint64
	syncing moment
	// lastTime keeps the clock from going back.
	lastTime int64
	// tableCommits counts the commits that jobs have made to stored tables.
	tableCommits  uint64
	relations     map[catalog.ID]*relation
	jobs          map[catalog.ID]*job
	subscriptions map[*job]bool
	// streams has those of replication, by name. Changing it takes defining too.
	streams map[string]*stream
}

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// stopped returns errShutdown once the engine has stopped its jobs.
func (e *Engine) stopped() error {
	if e.ctx.Err() != nil {
		return errShutdown
	}
	return nil
}

// Open opens or creates a database, and starts its jobs.
func Open(config Config) (*Engine, error) {
	db, err := storage.Open(storage.Config{Dir: config.Dir, FS: config.FS, CacheSize: min(config.Memory/16, 256<<20), Log: config.Log, Halt: config.Halt})
	if err != nil {
		return nil, err
	}
	e := &Engine{
		config: config, db: db, commits: commitQueue{turn: make(chan struct{}, 1)}, memory: memoryUse{limit: stateShare(config.Memory), short: make(chan struct{}, 1)},
		visible: epochGap, relations: map[catalog.ID]*relation{}, jobs: map[catalog.ID]*job{}, subscriptions: map[*job]bool{},
		streams: map[string]*stream{},
	}
	e.outside = outside.Opener{Connectors: config.Connectors, Log: config.Log, Catalog: e.Catalog}
	e.counters = counter.NewSet(db, e.Catalog, e.stopped)
	e.ctx, e.cancel = context.WithCancel(context.Background())
	if err := e.recover(); err != nil {
		e.cancel()
		_ = db.Close() // The first error is the one that matters.
		return nil, err
	}
	e.matchStreams()
	e.background.Go(e.upkeep)
	return e, nil
}

// recover loads the catalog, the tables and the jobs.
func (e *Engine) recover() error {
	c := catalog.New()
	if _, err := storage.GetJSON(e.db, storage.CatalogKey, c); err != nil {
		return err
	}
	maps.DeleteFunc(c.Relations, func(_ catalog.ID, r *catalog.Relation) bool { return r.Temporary })
	maps.DeleteFunc(c.Jobs, func(_ catalog.ID, j *catalog.Job) bool { return j.Temporary })
	maps.DeleteFunc(c.Functions, func(_ catalog.ID, f *catalog.Function) bool { return f.Temporary })
	e.catalog.Store(c)
	if err := e.discardOrphans(c); err != nil {
		return err
	}

	if err := e.loadStreams(); err != nil {
		return err
	}

	var loading guard.Group
	loading.SetLimit(e.config.Workers)
	for id, definition := range c.Relations {
		if definition.HoldsRows() {
			r := newRelation(definition)
			e.relations[id] = r
			loading.Go(func() error { return e.openRelation(r, definition) })
		}
	}
	if err := loading.Wait(); err != nil {
		return err
	}
	for _, definition := range catalog.InOrder(c.Jobs) {
		if definition.Replicates || definition.Remote != nil {
			continue
		}
		var stored storedJob
		if _, err := storage.GetJSON(e.db, storage.Of(definition.ID, storage.Plan), &stored); err != nil {
			return err
		}
		j, err := e.newJob(definition, &stored, e.relations)
		if err != nil {
			return err
		}
		j.held = e.config.Paused
		e.register(j)
	}
	return e.restart(slices.Collect(maps.Values(e.jobs)))
}

// discardOrphans deletes the data of objects that are no longer in the catalog.
func (e *Engine) discardOrphans(c *catalog.Catalog) error {
	live := slices.AppendSeq(slices.Collect(maps.Keys(c.Relations)), maps.Keys(c.Jobs))
	slices.Sort(live)
	from := storage.Object(0)
	for _, id := range append(slices.Compact(live), math.MaxUint32) {
		if err := e.db.DiscardAny(from, storage.Object(id)); err != nil {
			return err
		}
		from = storage.Object(id).End()
	}
	return nil
}

// Close stops the jobs, each after a last checkpoint if it can take one quickly, and closes the data directory.
func (e *Engine) Close() error {
	e.defining.Lock()
	defer e.defining.Unlock()
	e.mu.Lock()
	jobs := slices.Collect(maps.Values(e.jobs))
	for j := range e.subscriptions {
		j.abandon(errShutdown)
	}
	e.mu.Unlock()
	e.stop(jobs, suspend)
	e.cancel()
	e.background.Wait()
	e.counters.Close()
	e.commits.turn <- struct{}{}
	return e.db.Close()
}

// Catalog returns the current definitions.
func (e *Engine) Catalog() *catalog.Catalog { return e.catalog.Load() }

// Outside returns what checks and inspects outside tables.
func (e *Engine) Outside() *outside.Opener { return &e.outside }

// Counters returns those of the sequences.
func (e *Engine) Counters() *counter.Set { return e.counters }
