package mysql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/connectors/sqldb"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// InnoDB carries out a foreign key's action below the layer that writes the log, so the rows that it changes are never logged.
var onCascade = option.Enum("scan.on-cascade", "What to do about a foreign key whose action changes replicated rows without logging them. `ignore` misses those changes.",
	"fail", "ignore").Default("fail")

const quotedName = "`(?:[^`]|``)*`"

// foreignKeyLine finds a foreign key in SHOW CREATE TABLE: its quoted name or else its bare one, its columns and its actions.
// Some releases of MariaDB do not double a backtick within a name. One in a column's makes the key unreadable, but is not passed over.
var foreignKeyLine = regexp.MustCompile(`(?m)^  CONSTRAINT (?:(` + quotedName + ")|`(.*?)`)" +
	`( FOREIGN KEY \((?:(?:` + quotedName + `|[, ])+\) REFERENCES (?:` + quotedName + `|[., (])+|.*)\))([A-Z ]*),?$`)

func ignoresCascades(r *sqldb.Remote) bool { return onCascade.Get(r.Declared.Options) == "ignore" }

// unloggedAction returns the action by which a foreign key on some columns changes what is replicated of a table, or "".
func unloggedAction(r *sqldb.Remote, reference *ast.ReferenceDef, columns ...*ast.ColumnName) string {
	if reference == nil || ignoresCascades(r) {
		return ""
	}
	replicated := slices.ContainsFunc(columns, func(c *ast.ColumnName) bool { return slices.Contains(r.Places, place(r.Columns, c.Name.O)) })
	writes := func(action ast.ReferOptionType) bool {
		return replicated && (action == ast.ReferOptionCascade || action == ast.ReferOptionSetNull)
	}
	if action := reference.OnDelete.ReferOpt; action == ast.ReferOptionCascade || writes(action) {
		return "ON DELETE " + action.String()
	}
	if action := reference.OnUpdate.ReferOpt; writes(action) {
		return "ON UPDATE " + action.String()
	}
	return ""
}

// cascadeFinder looks for such an action among the foreign keys that a statement defines.
type cascadeFinder struct {
	table  *sqldb.Remote
	action string
}

func (f *cascadeFinder) Enter(n ast.Node) (ast.Node, bool) {
	note := func(reference *ast.ReferenceDef, columns ...*ast.ColumnName) {
		if f.action == "" {
			f.action = unloggedAction(f.table, reference, columns...)
		}
	}
	switch n := n.(type) {
	case *ast.ColumnDef:
		for _, o := range n.Options {
			note(o.Refer, n.Name)
		}
	case *ast.Constraint:
		var columns []*ast.ColumnName
		for _, key := range n.Keys {
			if key.Column != nil {
				columns = append(columns, key.Column)
			}
		}
		note(n.Refer, columns...)
	}
	return n, false
}

func (f *cascadeFinder) Leave(n ast.Node) (ast.Node, bool) { return n, true }

func addedCascade(r *sqldb.Remote, statement ast.Node) string {
	f := &cascadeFinder{table: r}
	statement.Accept(f)
	return f.action
}

const ignoreCascade = "If that action never fires, or its changes may be missed, set 'scan.on-cascade' = 'ignore'."

// checkCascades refuses a table that a foreign key's action can change. It does not ask
// information_schema, which in MariaDB hides foreign keys from a user who can only read.
func checkCascades(ctx context.Context, conn *conn, r *sqldb.Remote) error {
	rows, err := sqldb.Strings(ctx, conn, "SHOW CREATE TABLE "+r.Quoted())
	if err != nil || ignoresCascades(r) {
		return err
	}
	for _, key := range foreignKeyLine.FindAllStringSubmatch(rows[0][1], -1) {
		name, actions := cmp.Or(key[1], r.Dialect.Quote(key[2])), key[4]
		if actions == "" {
			continue
		}
		plain := "CONSTRAINT " + name + key[3]
		statement, err := parse("ALTER TABLE t ADD " + plain + actions)
		if err != nil {
			return sqlerr.Unsupported("the foreign key %s of table %s", name, r.Quoted()).WithDetail("%v", err).WithHint(ignoreCascade)
		}
		if action := addedCascade(r, statement); action != "" {
			return r.Unfit(fmt.Sprintf("the rows that %s of its foreign key %s changes are not in the binary log", action, name),
				fmt.Sprintf("ALTER TABLE %s DROP FOREIGN KEY %s; ALTER TABLE %[1]s ADD %[3]s", r.Quoted(), name, plain)).
				WithDetail("Without the action, whoever changes a referenced row must change these rows first. %s", ignoreCascade)
		}
	}
	return nil
}
