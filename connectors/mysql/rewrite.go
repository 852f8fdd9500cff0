package mysql

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/connectors/sqldb"
)

// alterIgnore finds the keyword that has ALTER TABLE drop or bend the rows that do not fit. The parser passes over it.
var alterIgnore = beginsWith(`alter ignore`)

// isStrict reads, from a statement's status variables, whether its sql_mode refuses values that do not fit.
// They begin with the flags and the mode, each after its code.
func isStrict(status []byte) bool {
	const strictModes = 1<<21 | 1<<22
	return len(status) >= 14 && status[0] == 0 && status[5] == 1 && binary.LittleEndian.Uint64(status[6:])&strictModes != 0
}

// changesRows reports whether a part of an ALTER TABLE may add, remove or change rows, none of which is logged.
func changesRows(spec *ast.AlterTableSpec, strict bool) bool {
	switch spec.Tp {
	case ast.AlterTableDropPartition, ast.AlterTableTruncatePartition, ast.AlterTableExchangePartition, ast.AlterTableReorganizePartition,
		ast.AlterTableImportTablespace, ast.AlterTableImportPartitionTablespace:
		return true
	}
	return slices.ContainsFunc(spec.Options, func(o *ast.TableOption) bool {
		return o.Tp == ast.TableOptionEngine && !strings.EqualFold(o.StrValue, "InnoDB") ||
			o.Tp == ast.TableOptionCharset && o.UintValue == ast.TableOptionCharsetWithConvertTo && !strict
	})
}

// keepsValues reports whether a column is sure to have the same values once MODIFY has given it a definition.
func keepsValues(was, is loggedColumn, definition *ast.ColumnDef, strict bool) bool {
	from, to := parseType(was.Type), parseType(is.Type)
	fills := func(o *ast.ColumnOption) bool {
		return o.Tp == ast.ColumnOptionGenerated || o.Tp == ast.ColumnOptionAutoIncrement || o.Tp == ast.ColumnOptionNotNull && to.name == "timestamp"
	}
	switch {
	case !strict || slices.ContainsFunc(definition.Options, fills):
		return false
	case was.Type == is.Type:
		return true
	case integerBits[to.name] > 0, slices.Contains([]string{"decimal", "datetime", "timestamp", "time"}, to.name):
		return sqldb.KeepsValues(was.column().Type, is.column().Type)
	case to.name == "varchar", to.name == "varbinary":
		return (from.name == to.name || "var"+from.name == to.name) && from.number(0) <= to.number(0)
	case strings.HasSuffix(to.name, "text"):
		return slices.Contains(texts[:slices.Index(texts, to.name)+1], from.name)
	case to.name == "enum":
		return from.name == to.name && !slices.ContainsFunc(from.arguments, func(label string) bool { return !slices.Contains(to.arguments, label) })
	}
	return false
}

// forget has the tables of a layout copied again. A position without their layout says so too.
func (s *stream) forget(l *layout) {
	for i := range s.Tables {
		if s.layouts[s.name(i)] == l {
			s.Stale[i], s.forgot = true, true
			s.to.Outdate(i)
		}
	}
	maps.DeleteFunc(s.layouts, func(_ string, other *layout) bool { return other == l })
}
