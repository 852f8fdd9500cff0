package flinksql

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/mysql"
	"streamsql/connectors/postgres"
	"streamsql/connectors/sqldb"
	"streamsql/internal/keyword"
)

var dialects = map[string][]sqldb.Dialect{
	"jdbc": {postgres.Dialect{}, mysql.Dialect{}}, "postgres": {postgres.Dialect{}}, "mysql": {mysql.Dialect{}},
}

// mysqlModes has Connector/J's name for each of ssl-mode.
var mysqlModes = map[string]string{"disable": "DISABLED", "prefer": "PREFERRED", "require": "REQUIRED", "verify-full": "VERIFY_IDENTITY"}

// plainName matches what is safe in the SQL of Flink's connector, which escapes no name.
var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (g *generator) database(t *table) {
	known := map[string]string{"username": t.hidden("username", secretBlank, passwordBlank), "password": t.hidden("password", secretBlank, passwordBlank)}
	for _, key := range t.matching("url", "hostname", "port", "database-name", "schema-name", "table-name", "ssl-mode", "ssl-root-cert") {
		known[key] = t.take(key)
	}
	dialect, a, _, err := sqldb.Locate(connectors.Table{Name: t.Name, Options: known, Dir: t.Dir}, dialects[t.connector]...)
	if err != nil {
		panic(refusal{err})
	}
	if strings.Contains(known["url"], "%00") {
		refuse("Leave it out.", "a NUL in the URL of %q", t.Name)
	}
	if t.Options["password"] == "" {
		a.Password = blank(passwordBlank, a.Password) // It is the URL's, if any.
	}
	t.out["connector"], t.out["username"], t.out["password"] = "jdbc", a.User, a.Password
	_, isPostgres := dialect.(postgres.Dialect)
	t.out["url"], t.out["table-name"] = jdbcAddress(t, a, isPostgres)
	t.keyed = len(t.Key) > 0 && (t.versioned || t.writing && !strings.EqualFold(t.Options["changelog"], "append"))
	// Only the columns that are used are declared, and at least one.
	first := t.columns[0]
	if t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return !c.used }); len(t.columns) == 0 {
		t.typed, t.columns = true, []column{first}
	}
	for _, c := range t.columns {
		switch folded := strings.ToLower(c.Label()); {
		case !plainName.MatchString(c.Label()), isPostgres && keyword.QuoteIdent(folded) != folded:
			refuse("Flink does not quote it. Use a view in the database.", "the column name %q in %q", c.Label(), t.Name)
		case c.Type.Kind == changelog.TimestampTZ, c.Type.Kind == changelog.Row:
			refuse(runLocally, "the %s column %q of the database table %q", c.Type.Kind, c.Name, t.Name)
		case !t.writing && typed("", c.Type).loose:
			refuse(declareDigits, "reading the column %q, a numeric of any size, from a database", c.Name)
		}
	}
	t.ignore("driver", "connection.max-retry-timeout", "scan.fetch-size", "scan.auto-commit", "sink.")
	if t.writing {
		t.ignore("lookup.")
		if t.appends = !t.keyed; t.appends {
			g.notice("on the cluster rows may be written to %q again after a failure, since it has no primary key", t.Name)
		}
		return
	}
	// A database would compare text by its own collation.
	t.out["filter.handling.policy"] = "never"
	if isPostgres {
		t.out["scan.auto-commit"], t.out["scan.fetch-size"] = "false", "2000" // Or the driver holds all rows.
	}
	if strings.EqualFold(t.take("lookup.cache"), "partial") {
		t.out["lookup.cache"] = "PARTIAL"
		t.pass("lookup.partial-cache.max-rows", "lookup.partial-cache.cache-missing-key")
		t.fallback("lookup.partial-cache.max-rows", "100000")
		t.duration("lookup.partial-cache.expire-after-write", "1 min")
	}
	t.ignore("lookup.")
}

// jdbcAddress returns the URL and the table's name. The URL has only the parameters that are set here.
func jdbcAddress(t *table, a sqldb.Address, isPostgres bool) (address, name string) {
	mode, roots := a.SSL()
	u, parameters := url.URL{Scheme: "postgresql", Host: a.Server()}, url.Values{}
	if name = a.Table; isPostgres {
		if name = (postgres.Dialect{}).Quote(name); a.Schema != "" {
			name = postgres.Dialect{}.Quote(a.Schema) + "." + name
		}
		parameters.Set("sslmode", mode)
		parameters.Set("stringtype", "unspecified") // So that text can be written to a column of any type.
		if roots != "" {
			parameters.Set("sslrootcert", roots)
		}
	} else {
		u.Scheme, a.Database = "mysql", cmp.Or(a.Schema, a.Database)
		parameters.Set("sslMode", mysqlModes[mode])
		parameters.Set("zeroDateTimeBehavior", "CONVERT_TO_NULL")
		if roots != "" {
			refuse("Add the authority to the cluster's Java trust store.", "'ssl-root-cert' of the MySQL table %q", t.Name)
		}
	}
	for _, part := range []string{a.Table, cmp.Or(a.Schema, a.Table)} {
		if !plainName.MatchString(part) {
			refuse("Flink does not escape it. Use a view in the database.", "the name %q of the database table %q", part, t.Name)
		}
	}
	u.RawQuery, u.Path, u.RawPath = parameters.Encode(), "/"+a.Database, "/"+strings.ReplaceAll(url.QueryEscape(a.Database), "+", "%20")
	return "jdbc:" + u.String(), name
}
