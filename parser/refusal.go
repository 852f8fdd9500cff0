package parser

import (
	"slices"
	"strings"
)

const (
	rowSecurityHint   = "Grant SELECT on a materialized view that has only the permitted rows."
	procedureHint     = "Send the statements from the client, or use CREATE FUNCTION ... LANGUAGE sql."
	notifyHint        = "Follow changes with SUBSCRIBE."
	outsideHint       = "Reach other systems with CREATE TABLE ... WITH ('connector' = ...)."
	builtInHint       = "Only what is built in is available."
	automaticHint     = "The server looks after this by itself."
	oneCatalogHint    = "There is one database. Group objects with CREATE SCHEMA."
	typesHint         = "Use a built-in type, with a CHECK constraint or as ROW<...>."
	twoPhaseHint      = "Use COMMIT or ROLLBACK."
	unionHint         = "Combine tables with UNION ALL."
	operatorClassHint = "Leave it out: text is always ordered by its bytes."
	replaceColumnHint = "Add a new column, and drop the old one."
)

// refusal names something that PostgreSQL or Flink has, and says what to use instead.
type refusal struct {
	// words are the first keywords, in lower case.
	words []string
	hint  string
}

var refusedStatements = []refusal{
	{[]string{"security", "label"}, rowSecurityHint},
	{[]string{"call"}, procedureHint},
	{[]string{"do"}, procedureHint},
	{[]string{"listen"}, notifyHint},
	{[]string{"notify"}, notifyHint},
	{[]string{"lock"}, "Writes lock what they change. Put the test into the WHERE of an UPDATE or DELETE."},
	{[]string{"cluster"}, automaticHint},
	{[]string{"reindex"}, automaticHint},
	{[]string{"compile", "plan"}, "Every job's plan is stored with it."},
	{[]string{"import", "foreign", "schema"}, outsideHint},
	{[]string{"load"}, builtInHint},
	{[]string{"unload"}, builtInHint},
	{[]string{"add", "jar"}, builtInHint},
	{[]string{"remove", "jar"}, builtInHint},
	{[]string{"stop", "job"}, "Use ALTER JOB ... PAUSE or DROP JOB."},
	{[]string{"replace", "table"}, "Use CREATE OR REPLACE MATERIALIZED VIEW."},
}

// refusedObjects follow CREATE, ALTER, DROP and COMMENT ON.
var refusedObjects = []refusal{
	{[]string{"role"}, "Only CREATE, ALTER, DROP, GRANT and REVOKE apply to a role."},
	{[]string{"policy"}, rowSecurityHint},
	{[]string{"trigger"}, "React to changes with a materialized view or a job."},
	{[]string{"constraint", "trigger"}, "Use a CHECK constraint."},
	{[]string{"constraint"}, "Use ALTER TABLE."},
	{[]string{"event", "trigger"}, procedureHint},
	{[]string{"rule"}, "Use a view or a job."},
	{[]string{"procedure"}, procedureHint},
	{[]string{"routine"}, procedureHint},
	{[]string{"type"}, "For an enum, use text with CHECK (c IN (...)). For a composite type, use ROW<...>."},
	{[]string{"domain"}, typesHint},
	{[]string{"database"}, oneCatalogHint},
	{[]string{"catalog"}, oneCatalogHint},
	{[]string{"tablespace"}, "All data lives in the directory that --data-dir names."},
	{[]string{"system"}, "Configure the server with its flags."},
	{[]string{"statistics"}, automaticHint},
	{[]string{"recursive", "view"}, "Write WITH RECURSIVE in the view's query."},
	{[]string{"materialized", "table"}, "Use a MATERIALIZED VIEW."},
	{[]string{"publication"}, notifyHint},
	{[]string{"subscription"}, outsideHint},
	{[]string{"server"}, outsideHint},
	{[]string{"foreign", "table"}, outsideHint},
	{[]string{"foreign", "data", "wrapper"}, outsideHint},
	{[]string{"extension"}, builtInHint},
	{[]string{"aggregate"}, builtInHint},
	{[]string{"operator"}, builtInHint},
	{[]string{"cast"}, builtInHint},
	{[]string{"collation"}, builtInHint},
	{[]string{"conversion"}, builtInHint},
	{[]string{"language"}, builtInHint},
	{[]string{"transform"}, builtInHint},
	{[]string{"model"}, builtInHint},
	{[]string{"access", "method"}, builtInHint},
	{[]string{"text", "search"}, builtInHint},
	{[]string{"large", "object"}, "Use a bytea column."},
}

// refusedActions follow the name in ALTER.
var refusedActions = []refusal{
	{[]string{"modify"}, replaceColumnHint},
	{[]string{"as"}, "Use CREATE OR REPLACE."},
	{[]string{"enable"}, builtInHint},
	{[]string{"disable"}, builtInHint},
	{[]string{"force"}, rowSecurityHint},
	{[]string{"no", "force"}, rowSecurityHint},
	{[]string{"no", "inherit"}, unionHint},
	{[]string{"of"}, typesHint},
	{[]string{"not", "of"}, typesHint},
	{[]string{"set", "access", "method"}, builtInHint},
	{[]string{"replica", "identity"}, "A change always carries the whole row."},
	{[]string{"inherit"}, unionHint},
	{[]string{"attach", "partition"}, unionHint},
	{[]string{"detach", "partition"}, unionHint},
	{[]string{"cluster"}, automaticHint},
	{[]string{"set", "tablespace"}, automaticHint},
	{[]string{"set", "logged"}, automaticHint},
	{[]string{"set", "unlogged"}, automaticHint},
	{[]string{"set", "without"}, automaticHint},
}

// refusedColumnActions follow the name in ALTER COLUMN.
var refusedColumnActions = []refusal{
	{[]string{"set", "statistics"}, automaticHint},
	{[]string{"set", "storage"}, automaticHint},
	{[]string{"set", "compression"}, automaticHint},
	{[]string{"set", "expression"}, replaceColumnHint},
	{[]string{"drop", "expression"}, replaceColumnHint},
}

// refuseAny stops the parse: by name if one of the refusals is next, and otherwise
// with a syntax error.
func (p *parser) refuseAny(prefix string, refusals []refusal) {
	for _, r := range refusals {
		if p.isSeq(r.words[0], r.words[1:]...) {
			p.refuse(p.pos(), prefix+upper(strings.Join(r.words, " ")), r.hint)
		}
	}
	p.unexpected()
}

// startsAny reports whether one of the refusals is next.
func (p *parser) startsAny(refusals []refusal) bool {
	return slices.ContainsFunc(refusals, func(r refusal) bool { return p.isSeq(r.words[0], r.words[1:]...) })
}
