package flink

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/kafka/kafkatest"
	"streamsql/internal/testserver"
)

const password = `it's "open" \ sesame`

var literalPassword = "'" + strings.ReplaceAll(password, "'", "''") + "'"

// topics starts a broker, and returns what gives the options of a topic. For the stand-in on the
// cluster, a topic is the file of its name.
func (c client) topics() func(name string) string {
	broker := kafkatest.Start(c.t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", password))
	c.run("CREATE SECRET phrase AS " + literalPassword)
	return func(name string) string {
		return fmt.Sprintf(`connector = 'kafka', topic = '%s', 'properties.bootstrap.servers' = '%s', 'properties.client.id' = '%s',
			'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.sasl.username' = 'ann', 'properties.sasl.password' = SECRET phrase`,
			name, broker.ListenAddrs()[0], filepath.Join(c.Dir, name))
	}
}

// connected declares tables of Kafka and of PostgreSQL, and returns a job on them.
func (c client) connected() string {
	topic := c.topics()
	upserts := func(name string) string {
		return strings.NewReplacer("'kafka'", "'upsert-kafka'", "SECRET phrase", literalPassword).Replace(topic(name)) + ", 'key.format' = 'raw', 'value.format' = 'json'"
	}
	database := testserver.StartPostgres(c.t)
	_, err := database.Query(`CREATE TABLE "Names" (k int PRIMARY KEY, name text, unused point); CREATE TABLE means (k int PRIMARY KEY, mean numeric)`)
	connectortest.Check(c.t, err)
	c.run(`CREATE TABLE clicks (` + eventColumns + eventTime + `) WITH (` + topic("clicks") + `, format = 'json', 'scan.bounded.mode' = 'latest-offset');
		CREATE TABLE stock (sku TEXT PRIMARY KEY, units INT) WITH (` + topic("stock") + `, 'value.format' = 'canal-json', 'scan.bounded.mode' = 'latest-offset');
		CREATE TABLE moves (sku TEXT, units INT) WITH (` + topic("moves") + `, format = 'maxwell-json', 'scan.bounded.mode' = 'latest-offset');
		CREATE TABLE prices (sku TEXT PRIMARY KEY, price INT) WITH (` + upserts("prices") + `, 'scan.bounded.mode' = 'latest-offset');
		CREATE TABLE counts (note TEXT PRIMARY KEY, n BIGINT) WITH (` + upserts("counts") + `, 'sink.delivery-guarantee' = 'at-least-once');
		CREATE TABLE live (page TEXT, ts TIMESTAMPTZ(3) METADATA FROM 'timestamp', at BIGINT METADATA FROM 'offset' VIRTUAL` + eventTime + `)
			WITH (` + topic("live") + `, format = 'csv', 'properties.group.id' = 'readers', 'scan.watermark.idle-timeout' = '00:00:10');
		CREATE TABLE changes (Label TEXT, amount NUMERIC) WITH (` + topic("changes") + `, format = 'debezium-json', 'key.format' = 'json', 'key.fields' = 'label');
		CREATE TABLE names (k INT, name TEXT) WITH (connector = 'postgres', ` + database.Options() + `, 'table-name' = 'public.Names', 'lookup.cache' = 'partial');
		CREATE TABLE means WITH (connector = 'postgres', ` + database.Options() + `, 'table-name' = 'means')`)
	return `CREATE JOB j WITH (engine = 'flink') AS EXECUTE STATEMENT SET BEGIN
		INSERT INTO changes
			SELECT coalesce(n.name, 'none'), count(*) FROM clicks c LEFT JOIN names FOR SYSTEM_TIME AS OF PROCTIME() n ON n.k = c.k GROUP BY 1
			UNION ALL SELECT sku, units * price FROM stock JOIN prices USING (sku)
			UNION ALL SELECT 'mean ' || CAST(mean AS TEXT), count(*) FROM (SELECT avg(units) AS mean FROM moves GROUP BY sku) m GROUP BY mean
			UNION ALL (SELECT 'lowest', v FROM clicks ORDER BY v LIMIT 1)
			UNION ALL (SELECT 'best', v FROM clicks ORDER BY k DESC NULLS LAST, v DESC LIMIT 1)
			UNION ALL (SELECT 'busiest', k FROM clicks GROUP BY k ORDER BY count(*) DESC, k LIMIT 1)
			UNION ALL (SELECT 'top', v FROM clicks ORDER BY v / 7.0 DESC LIMIT 2)
			UNION ALL SELECT 'unlisted', count(*) FROM clicks WHERE v NOT IN (SELECT units FROM moves WHERE units > 5)
			UNION ALL SELECT 'large', count(*) FROM moves WHERE units > 5
			UNION ALL SELECT 'least', min(units) FROM moves WHERE NOT EXISTS (SELECT FROM stock WHERE stock.sku = moves.sku);
		INSERT INTO counts SELECT note, count(*) FROM clicks WHERE note IS NOT NULL GROUP BY note;
		INSERT INTO means SELECT k, avg(v) FROM clicks WHERE k > 0 GROUP BY k;
		END`
}

func TestConnectorScripts(t *testing.T) {
	c := start(t)
	scripts := c.explain("job", c.connected())
	scripts += c.explain("metadata", "CREATE SINK s WITH (connector = 'print', engine = 'flink') AS SELECT name, ts FROM live JOIN names ON k = at")
	scripts += c.explain("written metadata", "CREATE JOB j WITH (engine = 'flink') AS INSERT INTO live SELECT note, ts FROM clicks")
	if strings.Contains(scripts, "sesame") {
		t.Error("the password shows")
	}
	golden(t, "connectors", regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllString(scripts, "HOST:PORT"))
}

func checkConnectors(c client) {
	job := c.connected()
	c.WriteFile("clicks", `{"k": 1, "v": 9, "ts": "2024-03-01"}
{"k": 2, "v": -3, "ts": "2024-03-01"}
{"k": 2, "v": 70, "ts": "2024-03-01"}
{"ts": "2024-03-01"}`)
	c.WriteFile("stock", `{"data": [{"sku": "a", "units": "1"}, {"sku": "b", "units": "2"}, {"sku": "c", "units": "3"}], "type": "INSERT"}
{"data": null, "isDdl": true, "type": "ALTER"}
{"data": [{"sku": "a", "units": "5"}, {"sku": "d", "units": "2"}], "old": [{"units": "1"}, {"sku": "b"}], "type": "UPDATE"}
{"data": [{"sku": "c"}], "type": "DELETE"}`)
	c.WriteFile("moves", `{"type": "insert", "data": {"sku": "a", "units": 1}}
{"type": "insert", "data": {"sku": "b", "units": 2}}
{"type": "update", "data": {"sku": "b", "units": 1}, "old": {"units": 2}}`)
	c.WriteFile("prices", `{"sku": "a", "price": 1}
{"sku": "b", "price": 2}
{"sku": "c", "price": 3}
{"sku": "d", "price": 4}
{"sku": "a", "price": 10}`)
	c.run(job)
	c.run("CREATE TABLE written (label TEXT, amount NUMERIC) WITH (connector = 'filesystem', path = 'changes', format = 'debezium-json')")
	c.same("the changes", strings.Join([]string{
		`("mean 1.00000000000000000000",2)`, `("row 2",2)`, "(a,50)", "(best,70)", "(busiest,2)", "(d,8)", "(large,0)", "(least,1)", "(lowest,-3)", "(none,2)", "(top,)", "(top,70)", "(unlisted,4)",
	}, "\n"), c.rows("written"))
}
