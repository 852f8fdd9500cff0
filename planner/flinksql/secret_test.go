package flinksql

import (
	"strings"
	"testing"

	"streamsql/internal/catalog"
)

func TestPasswordsAreQuotedAndHidden(t *testing.T) {
	const password = `it's "open" \ sesame`
	for _, given := range []string{password, catalog.SecretOption("s")} {
		table := &table{options: optionsOf(&catalog.Relation{Options: map[string]string{
			"properties.sasl.username": `o'"x`, "properties.sasl.password": given, "properties.ssl.keystore.key": given,
		}})}
		kafkaLogin(table)
		table.pass("properties.")
		script := []string{table.clause()}
		statements, scrubber := Reveal(script, "token", func(string) string { return password })
		for _, want := range []string{
			`required username="o''\"x" password="it''s \"open\" \\ sesame";'`, `'properties.ssl.keystore.key' = 'it''s "open" \ sesame'`,
		} {
			if !strings.Contains(statements[0], want) {
				t.Errorf("%s lacks %s", statements[0], want)
			}
		}
		if shown := scrubber.Text(statements[0]) + strings.Join(Show(script), "\n"); strings.Contains(shown, "sesame") {
			t.Errorf("the password shows in %s", shown)
		}
	}
}
