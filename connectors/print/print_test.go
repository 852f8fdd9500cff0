package print

import (
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
)

func TestPrint(t *testing.T) {
	var stdout, stderr strings.Builder
	table := connectortest.NewTable(&Connector{Stdout: &stdout, Stderr: &stderr}, "n int, s text")
	b := connectortest.Batch(t, table.Columns, []string{"1", connectortest.Null}, []string{"1", "a"})
	connectortest.Check(t, table.Write(t.Context(), "1", b, nil))
	table.Options = map[string]string{"print-identifier": "x", "standard-error": "true"}
	connectortest.Check(t, table.Write(t.Context(), "2", b, []changelog.Op{changelog.UpdateBefore, changelog.UpdateAfter}))
	connectortest.Equal(t, []string{stdout.String(), stderr.String()}, "+I[1, null]\n+I[1, a]\n", "x> -U[1, null]\nx> +U[1, a]\n")
}
