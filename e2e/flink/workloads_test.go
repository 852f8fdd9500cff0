package flink

import (
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"streamsql/connectors/connectortest"
)

var slow = flag.String("slow", "", "also check the workloads' queries, the errors and the test slots on the cluster, if their names match this pattern")

var workloads = []string{"nexmark", "shop"}

const bench = "../../bench/"

type workloadQuery struct{ name, sql, check, sink string }

func chosen(name string) bool { return regexp.MustCompile("^(" + *slow + ")$").MatchString(name) }

// workloadQueries returns those that Flink can run, and declares their tables.
func workloadQueries(c client, workload, data string) (queries []workloadQuery) {
	c.run(strings.ReplaceAll(read(c.t, bench+workload+"/tables.sql"), "$DATA", data))
	comment := regexp.MustCompile(`(?m)^-- (\w+): (.*)$|^--.*$`)
	for _, block := range strings.Split(read(c.t, bench+workload+"/queries.sql"), "-- name: ")[1:] {
		title, body, _ := strings.Cut(block, "\n")
		notes := map[string]string{"sink": "WITH ('connector' = 'blackhole')"}
		for _, found := range comment.FindAllStringSubmatch(body, -1) {
			notes[found[1]] = found[2]
		}
		if notes["flink"] == "" {
			sql := strings.Trim(comment.ReplaceAllString(body, ""), "; \n")
			queries = append(queries, workloadQuery{strings.Fields(title)[0], sql, notes["check"], notes["sink"]})
		}
	}
	return queries
}

// checkWorkloads compares the checks of the queries with the workloads' expected values.
func checkWorkloads(c client) {
	if *slow == "" {
		c.t.Skip("-slow is not given")
	}
	topic := c.topics()
	for _, workload := range workloads {
		data := c.t.TempDir()
		connectortest.Check(c.t, exec.Command("go", "run", bench+workload+"/gen.go", data, "300000").Run())
		var expected map[string][]string
		connectortest.Check(c.t, json.Unmarshal([]byte(read(c.t, bench+workload+"/expected.json")), &expected))
		for _, q := range workloadQueries(c, workload, data) {
			if !chosen(q.name) {
				continue
			}
			if q.check == "" {
				c.run("CREATE SINK " + q.name + " WITH (connector = 'blackhole', engine = 'flink') AS " + q.sql)
				continue
			}
			var names []string
			for i := range expected[q.name] {
				names = append(names, fmt.Sprint("c", i))
			}
			c.run(fmt.Sprintf(`CREATE SINK %s WITH (%s, format = 'debezium-json', 'key.format' = 'json', 'key.fields' = 'c0', engine = 'flink') AS
				SELECT * FROM (SELECT count(*), %s FROM (%s) v) w (%s)`, q.name, topic(q.name), q.check, q.sql, strings.Join(names, ", ")))
			c.run(fmt.Sprintf("CREATE TABLE %s_changes (%s TEXT) WITH (connector = 'filesystem', path = '%[1]s', format = 'debezium-json')", q.name, strings.Join(names, " TEXT, ")))
			if got, want := c.run("SELECT * FROM "+q.name+"_changes"), strings.Join(expected[q.name], " "); got != want {
				c.t.Errorf("%s gives %.300s, want %s", q.name, got, want)
			} else {
				c.t.Log(q.name, "gives the expected values")
			}
		}
	}
}
