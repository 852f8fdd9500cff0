package flink

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// eventually waits until got returns want.
func eventually(t *testing.T, what, want string, got func() string) {
	t.Helper()
	for deadline := time.Now().Add(*patience); ; time.Sleep(200 * time.Millisecond) {
		if last := got(); last == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s:\n%.2000s\nwant:\n%.2000s", what, last, want)
		}
	}
}

const clusterSettings = `
jobmanager.rpc.address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
jobmanager.rpc.port: 0
rest.address: 127.0.0.1
rest.bind-address: 127.0.0.1
rest.bind-port: "0"
web.tmpdir: $DIR
web.refresh-interval: 200
web.timeout: 300000
io.tmp.dirs: $DIR
metrics.fetcher.update-interval: 200
pekko.ask.timeout: 60 s
heartbeat.interval: 500
execution.checkpointing.dir: file://$DIR/checkpoints
execution.checkpointing.savepoint-dir: file://$DIR/savepoints
taskmanager.host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.numberOfTaskSlots: 2
taskmanager.load-balance.mode: SLOTS
taskmanager.cpu.cores: 1
taskmanager.memory.task.heap.size: 384m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.network.min: 64m
taskmanager.memory.network.max: 64m
taskmanager.memory.managed.size: 256m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
`

// jvm is a JobManager or a TaskManager.
type jvm struct {
	*exec.Cmd
	log string
}

// classPath has Flink, and the stand-ins for the connectors that it comes without.
func classPath(dir string) string {
	return filepath.Join(os.Getenv("FLINK_HOME"), "lib", "*") + ":" + filepath.Join(dir, "classes") + ":testdata/standin"
}

func startJVM(t *testing.T, dir, class string, args ...string) jvm {
	log, err := os.CreateTemp(dir, "log")
	check(t, err)
	defer log.Close()
	flags := []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.apache.logging.log4j.level=INFO"}
	for _, name := range []string{"java.util", "java.lang", "java.time"} {
		flags = append(flags, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	flags = append(flags, "-cp", classPath(dir), "org.apache.flink.runtime."+class, "--configDir", dir)
	process := jvm{exec.Command("java", append(flags, args...)...), log.Name()}
	process.Stdout, process.Stderr = log, log
	check(t, process.Start())
	t.Cleanup(process.kill)
	return process
}

func (p jvm) kill() {
	_ = p.Process.Kill() // It may be dead already.
	_ = p.Wait()
}

// port waits for the port that follows some text in the log.
func (p jvm) port(t *testing.T, after string) (port string) {
	pattern := regexp.MustCompile(regexp.QuoteMeta(after) + `127\.0\.0\.1:(\d+)\s`)
	eventually(t, "the JobManager's log", after, func() string {
		log := read(t, p.log)
		if found := pattern.FindStringSubmatch(log); found != nil {
			port = found[1]
			return after
		}
		return log[max(len(log)-2000, 0):]
	})
	return port
}

// startCluster starts a JobManager and two TaskManagers on loopback, or skips the test.
func startCluster(t *testing.T) (url string, taskManagers []jvm) {
	if os.Getenv("FLINK_HOME") == "" {
		t.Skip("FLINK_HOME is not set")
	}
	if *running != "" {
		return *running, nil
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(strings.ReplaceAll(clusterSettings, "$DIR", dir)), 0o600))
	javac := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", classPath(dir), "-d", filepath.Join(dir, "classes"), "testdata/standin/StandIn.java")
	if output, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	manager := startJVM(t, dir, "entrypoint.StandaloneSessionClusterEntrypoint")
	rpc := manager.port(t, "Actor system started at pekko.tcp://flink@")
	for range 2 {
		taskManagers = append(taskManagers, startJVM(t, dir, "taskexecutor.TaskManagerRunner", "-Djobmanager.rpc.port="+rpc))
	}
	return "http://127.0.0.1:" + manager.port(t, "Rest endpoint listening at "), taskManagers
}

// client runs statements on a server, also after it has restarted.
type client struct {
	t *testing.T
	*testserver.Server
}

func (c client) try(sql string) (string, error) {
	conn := c.Connect()
	defer conn.Close(c.t.Context())
	ctx, cancel := context.WithTimeout(c.t.Context(), *patience)
	defer cancel()
	lines, err := testserver.Lines(ctx, conn.PgConn(), sql)
	return strings.Join(lines, "\n"), err
}

func (c client) run(sql string) string {
	c.t.Helper()
	result, err := c.try(sql)
	if err != nil {
		c.t.Fatalf("%.200s: %v", sql, err)
	}
	return result
}
