package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable"
	"streamsql/internal/s3/s3test"
	"streamsql/internal/sqlerr"
)

var (
	seeds     = flag.Int("seeds", 8, "how many seeds the simulation runs")
	firstSeed = flag.Int("first-seed", 1, "the first of them")
)

// simulation is one database through several lives of a server. A seed fixes the
// statements and the faults, but not how goroutines interleave.
type simulation struct {
	*server
	t      *testing.T
	r      *rand.Rand
	world  *world
	memory *vfs.MemFS
	disk   *disk
	large  bool

	model *model
	ops   int
	// doubtful is the effect of action number ops, if the power went before it was answered.
	doubtful func()
	// saved is the model as of the last savepoint, which is in savedTo and was action number savedAt.
	saved   *model
	savedTo dyntable.Location
	savedAt int
	// superseded is the number of an earlier one, which is to be dropped, or 0.
	superseded int
	bucket     *s3test.Server
}

func TestSimulation(t *testing.T) {
	t.Cleanup(func() { logTally(t) })
	if *seeds > seedsPerProcess {
		runInProcesses(t)
		return
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &simulation{
				t: t, r: rand.New(rand.NewPCG(uint64(seed), 0)), world: newWorld(), memory: vfs.NewCrashableMem(),
				large: seed%10 == 4, model: &model{accounts: map[int]int{}}, bucket: s3test.Start(t),
			}
			if !s.large { // The disks of a large one take hundreds of megabytes.
				t.Parallel()
			}
			t.Cleanup(s.powerOff)
			s.boot(nil)
			s.run(schema...)
			for range 5 {
				s.suffer(randomFault(s.r, s.large))
				s.verify()
			}
			s.powerOff()
			s.restoreSavepoint()
			// Pebble spends seconds on finding out which bit it was, unless the file is one of evicted state.
			if s.large || seed%10 == 1 {
				s.damageFile()
			}
		})
	}
}

func (s *simulation) config(dir string) dyntable.Config {
	s.disk = newDisk(s.memory, s.world, s.r)
	config := configure(s.disk, dir, s.disk.link)
	config.Workers, config.Memory, config.Halt = 1+s.r.IntN(3), 8<<20, s.disk.halt
	config.CheckpointInterval = pick(s.r, 2*time.Millisecond, 20*time.Millisecond, time.Second)
	return config
}

// boot starts a server. If a fault strikes its recovery, it starts another.
func (s *simulation) boot(f *fault) {
	config := s.config("/data")
	s.disk.arm(f)
	var err error
	s.server, err = open(s.t, config, s.disk.halted)
	switch s.disk.arm(nil); {
	case s.disk.struck.Load():
		s.powerOff()
		s.boot(nil)
	case err != nil:
		s.t.Fatalf("cannot recover: %v", err)
	}
}

// powerOff ends a life. What the server does while it closes is lost.
func (s *simulation) powerOff() {
	s.memory = s.disk.end()
	if s.server != nil && s.engine != nil {
		engine := s.engine
		s.engine = nil
		go engine.Close()
	}
}

// suffer runs some actions under a fault, while another client reads, and then perhaps restarts the server.
func (s *simulation) suffer(f *fault) {
	s.t.Logf("%+v", *f)
	s.disk.arm(f)
	stop, reading, reader, disk := make(chan struct{}), make(chan error, 1), s.connect(), s.disk
	go func() { reading <- keepReading(reader, disk, stop) }()
	for n := 0; n < 25 && !s.disk.dead(); n++ {
		s.act()
	}
	s.disk.arm(nil)
	close(stop)
	if err := <-reading; err != nil {
		s.t.Fatal(err)
	}
	mustRestart := s.disk.dead()
	switch how := s.r.IntN(4); {
	case how == 0 && !mustRestart:
		s.stop()
	case how > 1 && !mustRestart:
		return
	}
	s.powerOff()
	s.boot(pick(s.r, nil, randomFault(s.r, s.large)))
}

func keepReading(c *client, d *disk, stop <-chan struct{}) error {
	for {
		if got, err := c.query(agree); err == nil && got != "(t,t)" {
			return fmt.Errorf("a read found views that differ from their tables: %s", got)
		} else if !excused(err, d) {
			return fmt.Errorf("reading: %w", err)
		}
		select {
		case <-stop:
			return nil
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// excused reports whether an error is nil, or comes of a pause, a replacement or the fault.
func excused(err error, d *disk) bool {
	return err == nil || d.dead() || sqlerr.Is(err, sqlerr.ObjectNotInPrerequisiteState) || sqlerr.Is(err, sqlerr.SerializationFailure) ||
		d.struck.Load() && (sqlerr.Is(err, sqlerr.IOError) || sqlerr.Is(err, sqlerr.DiskFull))
}

func (s *simulation) act() {
	s.ops++
	s.world.change(func() { s.world.available += s.r.Int64N(3) })
	a, savedTo := s.model.next(s.r, s.ops, s.large), dyntable.Location{}
	if a.effect != nil {
		a.sql += fmt.Sprintf("; INSERT INTO ledger VALUES (%d)", s.ops)
	} else if s.r.IntN(12) == 0 && (!s.large || s.saved == nil) {
		savedTo = pick(s.r, dyntable.Location{Path: fmt.Sprint("/saves/", s.ops)}, inBucket(s.bucket, fmt.Sprint(s.ops)))
		a.sql = createSavepoint(fmt.Sprint("s", s.ops), savedTo)
	} else if s.superseded != 0 {
		a.sql, s.superseded = fmt.Sprint("DROP SAVEPOINT s", s.superseded), 0
	}
	_, err := s.query(a.sql)
	switch {
	case s.disk.dead():
		s.doubtful = a.effect
	case !excused(err, s.disk):
		s.t.Fatalf("%s: %v", a.sql, err)
	case err != nil:
	case strings.Contains(strings.Join(s.notices, " "), "max_backlog"):
		count("view resumed past its backlog", 1)
	case strings.Contains(strings.Join(s.details, " "), "Its rows are rebuilt"):
		count("view converted", 1)
	case savedTo.Path != "":
		count("savepoint under "+path.Dir(strings.TrimPrefix(savedTo.Path, "s3://")), 1)
		s.saved, s.savedTo, s.savedAt, s.superseded = s.model.clone(), savedTo, s.ops, s.savedAt
	case a.effect != nil:
		s.apply(a.effect)
	}
}

func (s *simulation) apply(effect func()) {
	effect()
	s.model.ledger = append(s.model.ledger, s.ops)
}

// verify ends all pauses, lets the jobs recover by themselves, and checks everything.
func (s *simulation) verify() {
	if s.doubtful != nil && s.run(fmt.Sprint("SELECT count(*) FROM ledger WHERE op = ", s.ops)) == "(1)" {
		s.apply(s.doubtful)
	}
	s.doubtful = nil
	s.await("SELECT count(*) >= 0 FROM bulk", "(t)") // After a read error it is loaded anew.
	s.resumeAll()
	s.await("SELECT name, state, error FROM streamsql.jobs WHERE state <> 'running'", "")
	s.await("CHECKPOINT", "")
	checks := append(s.model.checks(), series("copied", "n", s.model.events), differ("SELECT * FROM mirror", "SELECT * FROM by_group"))
	for _, check := range checks {
		s.expect(check[0], check[1])
	}
	s.await(fmt.Sprintf("SELECT count(*) >= %d FROM imported", s.world.available), "(t)")
	imported := series("imported", "n", int(s.world.available))
	s.expect(imported[0], imported[1])

	var sent []string
	for n := 1; n <= s.model.events; n++ {
		sent = append(sent, fmt.Sprintf("+(%d)", n))
	}
	totals := strings.Fields(s.run("SELECT g, total FROM by_group"))
	s.world.change(func() {
		if got := s.world.written["sent"]; !slices.Equal(got, sent) {
			s.t.Fatalf("the sink has %v, want each number up to %d once", got, s.model.events)
		}
		live := map[string]bool{}
		for _, change := range s.world.written["totals"] {
			if row, adds := change[1:], change[0] == '+'; live[row] == adds {
				s.t.Fatalf("the sink was given %s twice, or out of order: %v", change, s.world.written["totals"])
			} else if live[row] = true; !adds {
				delete(live, row)
			}
		}
		if slices.Sort(totals); !slices.Equal(slices.Sorted(maps.Keys(live)), totals) {
			s.t.Fatalf("the sink has %v, want %v", live, totals)
		}
	})
}

func (s *simulation) resumeAll() {
	s.run("ALTER JOB brittle SET (max_backlog = '0')", "ALTER JOB brittle RESUME")
	for _, job := range s.engine.Catalog().Jobs {
		if job.Paused {
			s.run("ALTER JOB " + job.Name + " RESUME")
		}
	}
}

// restoreSavepoint checks that the last savepoint has survived, with all that was acknowledged before it.
func (s *simulation) restoreSavepoint() {
	if s.saved == nil {
		return
	}
	config := s.config("/restored")
	s.disk.link.world = newWorld()
	s.disk.link.available = s.world.available
	if _, err := dyntable.Restore(context.Background(), s.savedTo, config); err != nil {
		s.t.Fatal(err)
	}
	s.server = start(s.t, config)
	s.resumeAll()
	s.run("CHECKPOINT")
	for _, check := range append(s.saved.checks(), series("copied", "n", s.saved.events)) {
		s.expect(check[0], check[1])
	}
	s.stop()
}
