package settings

import (
	"slices"
	"strings"

	"streamsql/dyntable/expr/function"
	"streamsql/internal/sqlerr"
	"streamsql/parser/mysql"
)

// The settings that their users name.
const (
	DefaultIsolation = "default_transaction_isolation"
	DefaultReadOnly  = "default_transaction_read_only"
	// Isolation and ReadOnly belong to a transaction. They are declared here so that
	// they are listed and checked, but the session keeps their values.
	Isolation = "transaction_isolation"
	ReadOnly  = "transaction_read_only"
	// JobName names the next job that has no name of its own.
	JobName = "pipeline.name"
	// MaxQueryMemory bounds the state of one query, and the writes of one transaction. It is for superusers to set.
	MaxQueryMemory = "max_query_memory"
	// StateTTL is the state_ttl of the jobs that set none.
	StateTTL = "table.exec.state.ttl"

	clientMinMessages  = "client_min_messages"
	flinkTimeZone      = "table.local-time-zone"
	searchPath         = "search_path"
	lockTimeout        = "lock_timeout"
	idleTimeout        = "idle_session_timeout"
	idleInTransaction  = "idle_in_transaction_session_timeout"
	transactionTimeout = "transaction_timeout"
	statementTimeout   = "statement_timeout"
	timeZone           = "timezone"
)

// definition declares a setting.
type definition struct {
	name string
	// value is the default.
	value string
	// check is nil for a setting that cannot be changed.
	check checker
	// reported settings are sent to the client whenever they change.
	reported bool
	// inert settings tune another system. They are accepted, with a notice.
	inert bool
}

var (
	messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "notice", "warning", "error"}
	isolations    = []string{"read uncommitted", "read committed", "repeatable read", "serializable"}
)

var definitions = []definition{
	{name: "application_name", check: anyText, reported: true},
	{name: "array_nulls", value: "on", check: always("on")},
	{name: "bytea_output", value: "hex", check: only("hex")},
	{name: "client_encoding", value: "UTF8", check: encoding, reported: true},
	{name: clientMinMessages, value: "notice", check: oneOf(messageLevels)},
	{name: "DateStyle", value: "ISO, MDY", check: dateStyle, reported: true},
	{name: "default_table_access_method", value: "heap", check: only("heap")},
	{name: "default_tablespace", check: only("")},
	{name: "default_transaction_deferrable", value: "off", check: boolean, inert: true},
	{name: DefaultIsolation, value: "read committed", check: oneOf(isolations)},
	{name: DefaultReadOnly, value: "off", check: boolean, reported: true},
	{name: "extra_float_digits", value: "1", check: only("1", "2", "3")},
	{name: idleInTransaction, value: "0", check: duration},
	{name: idleTimeout, value: "0", check: duration},
	{name: "in_hot_standby", value: "off", reported: true},
	{name: "integer_datetimes", value: "on", reported: true},
	{name: "IntervalStyle", value: "postgres", check: only("postgres"), reported: true},
	{name: isSuperuser, reported: true},
	{name: "lc_messages", value: "C", check: anyText, inert: true},
	{name: "lc_monetary", value: "C", check: anyText, inert: true},
	{name: "lc_numeric", value: "C", check: anyText, inert: true},
	{name: "lc_time", value: "C", check: anyText, inert: true},
	{name: lockTimeout, value: "0", check: duration},
	{name: "max_identifier_length", value: "63"},
	{name: "max_index_keys", value: "32"},
	{name: MaxQueryMemory, value: "0", check: size},
	{name: "password_encryption", value: "scram-sha-256", check: only("scram-sha-256")},
	{name: JobName, check: anyText},
	{name: Role, value: NoRole, check: anyText},
	{name: searchPath, value: "public", check: nameList, reported: true},
	{name: "server_encoding", value: "UTF8", reported: true},
	{name: "server_version", value: function.PostgresVersion, reported: true},
	{name: "server_version_num", value: "180000"},
	{name: SessionAuthorization, check: anyText, reported: true},
	{name: mysql.Setting, value: "postgres", check: oneOf([]string{"postgres", mysql.Dialect}), reported: true},
	{name: "standard_conforming_strings", value: "on", check: always("on"), reported: true},
	{name: statementTimeout, value: "0", check: duration},
	{name: StateTTL, value: "0", check: duration},
	{name: "synchronous_commit", value: "on", check: anyText, inert: true},
	{name: "TimeZone", value: "UTC", check: zone, reported: true},
	{name: Isolation, value: "read committed", check: oneOf(isolations)},
	{name: ReadOnly, value: "off", check: boolean},
	{name: transactionTimeout, value: "0", check: duration},
}

// tuningPrefixes begin the names of the keys that tune PostgreSQL or Flink.
var tuningPrefixes = []string{
	"enable_", "jit", "geqo", "work_mem", "maintenance_work_mem", "temp_buffers", "effective_", "max_parallel_",
	"parallel_", "cpu_", "random_page_cost", "seq_page_cost", "join_collapse_limit", "from_collapse_limit",
	"plan_cache_mode", "cursor_tuple_fraction", "synchronize_seqscans", "check_function_bodies", "row_security",
	"xmloption", "escape_string_warning", "log_",

	"table.", "execution.", "pipeline.", "parallelism.", "state.", "sql-client.", "sql-gateway.", "taskmanager.",
	"jobmanager.", "restart-strategy", "cluster.", "metrics.", "rest.", "env.", "heartbeat.", "python.",
}

var byName = func() map[string]definition {
	index := make(map[string]definition, len(definitions))
	for _, d := range definitions {
		index[strings.ToLower(d.name)] = d
	}
	return index
}()

// canonical returns the name under which a setting is kept.
func canonical(name string) string {
	name = strings.ToLower(name)
	if name == flinkTimeZone {
		return timeZone
	}
	return name
}

// changeable returns the definition of a setting that SET may change.
func changeable(name string) (definition, error) {
	if d, ok := byName[name]; ok {
		if d.check == nil {
			return d, sqlerr.New(sqlerr.CantChangeRuntimeParameter, "parameter %q cannot be changed", d.name)
		}
		return d, nil
	}
	tuning := slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if !tuning && !strings.Contains(name, ".") {
		return definition{}, Unrecognized(name)
	}
	// As in PostgreSQL, any other name with a dot is the user's own variable.
	return definition{name: name, check: anyText, inert: tuning}, nil
}
