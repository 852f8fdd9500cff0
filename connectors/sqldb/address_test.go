package sqldb_test

import (
	"fmt"
	"strings"
	"testing"

	"streamsql/connectors"
	"streamsql/connectors/mysql"
	"streamsql/connectors/postgres"
	"streamsql/connectors/sqldb"
)

func locate(url string) string {
	table := connectors.Table{Name: "t", Options: map[string]string{"url": url, "table-name": "t"}}
	d, a, notices, err := sqldb.Locate(table, postgres.Dialect{}, mysql.Dialect{})
	if err != nil {
		return err.Error()
	}
	choices, _ := a.TLS()
	verified := choices[0] != nil && !choices[0].InsecureSkipVerify
	return fmt.Sprintf("%s %s %s %s %s:%s %d %t %q", d.Schemes()[0], a.Server(), a.Database, a.Schema, a.User, a.Password, len(choices), verified, notices)
}

func TestAStreamTakesTheSafestMode(t *testing.T) {
	var tables []connectors.Table
	for _, mode := range []string{"disable", "verify-full", "prefer"} {
		tables = append(tables, connectors.Table{Options: map[string]string{"url": "mysql://u@h/d", "table-name": "t", "ssl-mode": mode}})
	}
	if mode, _ := mysql.NewCDC().StreamAddress(tables).SSL(); mode != "verify-full" {
		t.Error(mode)
	}
}

func TestURLs(t *testing.T) {
	const malformed = `option "url" is not a URL of a database that this connector takes`
	for url, want := range map[string]string{
		"jdbc:postgresql://h/d?user=u&password=p%26&currentSchema=s": "postgresql h:5432 d s u:p& 2 false []",
		"postgres://u:p@[::1]:7/d?sslmode=verify-full":               "postgresql [::1]:7 d  u:p 1 true []",
		"jdbc:mariadb://u@h/d?useSSL=false&serverTimezone=UTC":       `mysql h:3306 d  u: 1 false ["the URL's parameter \"serverTimezone\" has no effect"]`,
		"mysql://u@h/d?sslMode=VERIFY_IDENTITY&useSSL=true":          "mysql h:3306 d  u: 1 true []",
		"mysql://u@h/d?sslMode=VERIFY_CA":                            `this value of the URL's parameter "sslMode" is not supported`,
		"mysql://u:hidden@h:99999/d":                                 malformed,
		"mysql://u:hid%den@h/d%":                                     malformed,
		"jdbc:sqlite:file":                                           malformed,
		"mysql://u@/d":                                               `option "hostname" is required`,
		"mysql://u@h":                                                `option "database-name" is required`,
		"mysql://h/d":                                                `option "username" is required`,
	} {
		if got := locate(url); got != want || strings.Contains(got, "hid") {
			t.Errorf("%s:\n got %s\nwant %s", url, got, want)
		}
	}
}
