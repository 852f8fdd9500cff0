package flink

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

var running = flag.String("cluster", "", "use the cluster at this `URL`, which needs testdata/standin, and kill none of it")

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

// cluster is a Flink session cluster. It has no TaskManagers here if it is that of -cluster.
type cluster struct {
	url          string
	taskManagers []*testserver.Process
}

// startCluster starts a JobManager and two TaskManagers on loopback, or skips the test.
func startCluster(t *testing.T) (c cluster) {
	if os.Getenv("FLINK_HOME") == "" {
		t.Skip("FLINK_HOME is not set")
	}
	if *running != "" {
		return cluster{url: *running}
	}
	dir := t.TempDir()
	connectortest.Check(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(strings.ReplaceAll(clusterSettings, "$DIR", dir)), 0o600))
	// The stand-ins are for the connectors that Flink comes without.
	classes := filepath.Join(dir, "classes")
	classPath := filepath.Join(os.Getenv("FLINK_HOME"), "lib", "*") + ":" + classes + ":testdata/standin"
	javac := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", classPath, "-d", classes, "testdata/standin/StandIn.java")
	if output, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	start := func(class string, args ...string) *testserver.Process {
		flags := []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.apache.logging.log4j.level=INFO"}
		for _, name := range []string{"java.util", "java.lang", "java.time"} {
			flags = append(flags, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
		}
		flags = append(flags, "-cp", classPath, "org.apache.flink.runtime."+class, "--configDir", dir)
		return testserver.StartProcess(t, exec.Command("java", append(flags, args...)...), syscall.SIGKILL)
	}
	manager := start("entrypoint.StandaloneSessionClusterEntrypoint")
	port := func(after string) string {
		match := manager.Await(regexp.MustCompile(regexp.QuoteMeta(after) + `127\.0\.0\.1:(\d+)\s`))
		if match == nil {
			t.Fatalf("the JobManager did not log %q", after)
		}
		return match[1]
	}
	rpc := port("Actor system started at pekko.tcp://flink@")
	for range 2 {
		c.taskManagers = append(c.taskManagers, start("taskexecutor.TaskManagerRunner", "-Djobmanager.rpc.port="+rpc))
	}
	c.url = "http://127.0.0.1:" + port("Rest endpoint listening at ")
	return c
}

// mute returns the URL of a proxy that loses the reply to each request that changes something.
func (c cluster) mute(t *testing.T) string {
	target, err := url.Parse(c.url)
	connectortest.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method != http.MethodGet {
			return errors.New("lost")
		}
		return nil
	}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

type job struct {
	JID, Name, State string
	Began            int64 `json:"start-time"`
	Vertices         []struct{ Parallelism int }
}

// jobs returns those of a name that the cluster has had, oldest first.
func (c cluster) jobs(t *testing.T, name string) []job {
	jobs := get[struct{ Jobs []job }](t, c.url+"/jobs/overview").Jobs
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(a.Began, b.Began) })
	return slices.DeleteFunc(jobs, func(j job) bool { return j.Name != name })
}

// cancelNewest does what the button on Flink's own page does.
func (c cluster) cancelNewest(t *testing.T, name string) {
	jobs := c.jobs(t, name)
	get[struct{}](t, c.url+"/jobs/"+jobs[len(jobs)-1].JID+"/yarn-cancel")
}

// submissions returns the state of each of [cluster.jobs], and its most copies of an operator.
func (c cluster) submissions(t *testing.T, name string) (list string) {
	for _, j := range c.jobs(t, name) {
		most := 0
		for _, v := range get[job](t, c.url+"/jobs/"+j.JID).Vertices {
			most = max(most, v.Parallelism)
		}
		list += fmt.Sprintf("%s %d; ", j.State, most)
	}
	return list
}

func get[T any](t *testing.T, url string) (reply T) {
	response, err := http.Get(url)
	connectortest.Check(t, err)
	defer response.Body.Close()
	connectortest.Check(t, json.NewDecoder(response.Body).Decode(&reply))
	return reply
}
