package pgcatalog

import (
	"strconv"
	"strings"

	"streamsql/changelog/pgtext"
	"streamsql/internal/catalog"
	"streamsql/internal/redact"
)

// utf8Encoding is PostgreSQL's number for the one encoding that the server has.
const utf8Encoding = 6

const defaultTablespace = "1663"

// serverTables describe the database as a whole, and its sessions.
func serverTables() []*table {
	return []*table{
		{id: 2615, name: "pg_namespace", rows: namespaceRows, columns: `oid oid, nspname name, nspowner oid = 10,
			nspacl aclitem[]`},
		// psql 15 and 16 read daticulocale, which PostgreSQL has since renamed.
		{id: 1262, name: "pg_database", rows: databaseRows, columns: `oid oid, datname name, datdba oid = 10, encoding int4,
			datlocprovider char = c, datistemplate bool = f, datallowconn bool = t, dathasloginevt bool = f,
			datconnlimit int4 = -1, datfrozenxid xid = 0, datminmxid xid = 0, dattablespace oid, datcollate text = C,
			datctype text = C, datlocale text, daticurules text, datcollversion text, datacl aclitem[], daticulocale text`},
		{id: 1213, name: "pg_tablespace", rows: tablespaceRows, columns: `oid oid, spcname name, spcowner oid = 10,
			spcacl aclitem[], spcoptions text[]`},
		{id: 2601, name: "pg_am", rows: accessMethodRows, columns: `oid oid, amname name, amhandler regproc = -, amtype char`},
		{id: 12104, name: "pg_settings", rows: settingRows, columns: `name text, setting text, unit text, category text,
			short_desc text, extra_desc text, context text = user, vartype text, source text, min_val text, max_val text,
			enumvals text[], boot_val text, reset_val text, sourcefile text, sourceline int4, pending_restart bool = f`},
		{id: 12226, name: "pg_stat_activity", rows: activityRows, columns: `datid oid, datname name, pid int4, leader_pid int4,
			usesysid oid, usename name, application_name text, client_addr text, client_hostname text, client_port int4,
			backend_start timestamptz, xact_start timestamptz, query_start timestamptz, state_change timestamptz,
			wait_event_type text, wait_event text, state text, backend_xid xid, backend_xmin xid, query_id int8, query text,
			backend_type text = client backend`},
	}
}

func namespaceRows(r *reading) {
	o := r.objects()
	for _, name := range o.schemaNames() {
		id := o.schemas[name]
		r.add(row{"oid": number(id), "nspname": name, "nspowner": r.ownerOID(id)}.unlessEmpty("nspacl", r.acl(catalog.SchemaClass, id)))
	}
}

func databaseRows(r *reading) {
	r.add(row{"oid": number(databaseOID), "datname": r.Names.Database, "encoding": number(utf8Encoding), "dattablespace": defaultTablespace}.
		unlessEmpty("datacl", r.acl(catalog.DatabaseClass, databaseOID)))
}

func tablespaceRows(r *reading) { r.add(row{"oid": defaultTablespace, "spcname": "pg_default"}) }

func accessMethodRows(r *reading) {
	r.add(row{"oid": heapOID, "amname": "heap", "amtype": "t"})
	r.add(row{"oid": btreeOID, "amname": "btree", "amtype": "i"})
}

func settingRows(r *reading) {
	for _, name := range r.Settings.Names() {
		value, _ := r.Settings.Get(name)
		kind := "string"
		if _, err := strconv.Atoi(value); err == nil {
			kind = "integer"
		} else if value == "on" || value == "off" {
			kind = "bool"
		}
		r.add(row{"name": name, "setting": redact.Option(name, value), "vartype": kind})
	}
}

// maxQueryBytes is how much of a statement pg_stat_activity shows.
const maxQueryBytes = 1024

// hidden stands for a text that the user may not see.
const hidden = "<insufficient privilege>"

func activityRows(r *reading) {
	rights := r.rights()
	for _, a := range r.Server.Activity() {
		values := row{
			"datid": number(databaseOID), "datname": r.Names.Database, "pid": number(a.PID), "usesysid": number(a.Role),
			"application_name": pgtext.Printable(a.Application), "query": hidden,
		}.unlessEmpty("usename", r.roleName(a.Role))
		if rights.Has(a.Role) || rights.Has(catalog.ReadAllStats) || a.PID == r.PID {
			// Cutting first is safe: a string that it leaves open is dropped.
			query := redactSQL(strings.ToValidUTF8(a.Query[:min(len(a.Query), maxQueryBytes)], ""))
			values["query"], values["state"], values["client_port"] = pgtext.Printable(query), a.State, number(a.ClientPort)
			values.unlessEmpty("client_addr", a.ClientHost).unlessEmpty("backend_start", moment(a.Connected)).
				unlessEmpty("xact_start", moment(a.TransactionStarted)).unlessEmpty("query_start", moment(a.QueryStarted))
		}
		r.add(values)
	}
}
