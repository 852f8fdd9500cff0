package all

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"streamsql/connectors/blackhole"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/datagen"
	"streamsql/connectors/filesystem"
	"streamsql/connectors/format/parquet"
	"streamsql/connectors/kafka"
	"streamsql/connectors/print"
	"streamsql/connectors/redis"
	"streamsql/connectors/socket"
	"streamsql/connectors/webhook"
	"streamsql/internal/option"
	"streamsql/internal/s3"
)

// TestDocs checks that the page has a current option table for each connector and format.
func TestDocs(t *testing.T) {
	sets := map[string]option.Set{"blackhole": blackhole.Options, "datagen": datagen.Options, "filesystem": filesystem.Options, "print": print.Options}
	sets["kafka"], sets["upsert-kafka"] = kafka.Connector{}.Options(), kafka.Connector{Upsert: true}.Options()
	sets["s3"], sets[parquet.Name] = s3.Options, parquet.Options
	network := map[string]option.Set{"http": webhook.Options, "redis": redis.Options, "socket": socket.Options}
	checkOptionTables(t, "../../docs/network.md", network)
	for name := range Connectors() {
		if sets[name] == nil && network[name] == nil && !slices.Contains(databaseConnectors, name) {
			t.Errorf("connector %s is not listed here", name)
		}
	}
	for name, f := range Formats() {
		sets[name] = f.Options()
	}
	checkOptionTables(t, "../../docs/connectors.md", sets)
	checkOptionTables(t, "../../docs/databases.md", databaseOptions)
}

func checkOptionTables(t *testing.T, path string, sets map[string]option.Set) {
	page, err := os.ReadFile(path)
	connectortest.Check(t, err)
	fresh := page
	for name, set := range sets {
		table := regexp.MustCompile(`(?s)<!-- options: ` + name + ` -->\n.*?<!-- end -->`)
		if !table.Match(page) {
			t.Errorf("the page has no table for %s", name)
		}
		fresh = table.ReplaceAllLiteral(fresh, []byte("<!-- options: "+name+" -->\n"+set.Markdown()+"<!-- end -->"))
	}
	if *update {
		connectortest.Check(t, os.WriteFile(path, fresh, 0o666))
	} else if !slices.Equal(fresh, page) {
		t.Error("the option tables are stale; run go test ./connectors/all -update")
	}
}
