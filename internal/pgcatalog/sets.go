package pgcatalog

import (
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
)

// setFunctions are the catalog functions that return sets.
func setFunctions() []function {
	return []function{
		{names: "pg_get_keywords", result: "word text, catcode char, barelabel bool, catdesc text, baredesc text", pure: true,
			generator: listed(keywordRows)},
		{names: "pg_options_to_table", params: "text[]", result: "option_name text, option_value text", pure: true,
			generator: listed(optionRows)},
		{names: "_pg_expandarray", params: "anyarray", result: "x text, n int4", pure: true, generator: listed(numberedElements),
			resultFor: func(args []*expr.Expr) changelog.Type {
				return changelog.RowOf(changelog.Column{Name: "x", Type: args[0].Type.Elem()}, changelog.Column{Name: "n", Type: changelog.Int4.Type()})
			}},
		{names: "aclexplode", params: "aclitem[]", result: "grantor oid, grantee oid, privilege_type text, is_grantable bool", generator: explodeACL},
		// No relation is a partition, and there are no extensions.
		{names: "pg_available_extensions", result: "name name, default_version text, comment text", pure: true, generator: noRows},
		{names: "pg_partition_ancestors", params: "regclass", result: "regclass", pure: true, generator: noRows},
	}
}

// listed makes a generator of a function that appends all the rows of a call to the result's columns.
func listed(fill func(a arguments, columns []*changelog.Vector)) func(*expr.Site) expr.Generator {
	return func(site *expr.Site) expr.Generator {
		rows, next := changelog.NewBatch(changelog.TypesOf(site.Result.Fields)), 0
		return expr.Generator{
			Open: func(args []*changelog.Vector, row int) *sqlerr.Error {
				rows.Reset()
				next = 0
				fill(arguments{args, row}, rows.Cols)
				return nil
			},
			Next: func(out []*changelog.Vector) bool {
				if next == rows.Cols[0].Len() {
					return false
				}
				for i, column := range rows.Cols {
					out[i].AppendFrom(column, next)
				}
				next++
				return true
			},
		}
	}
}

func noRows(*expr.Site) expr.Generator {
	return expr.Generator{
		Open: func([]*changelog.Vector, int) *sqlerr.Error { return nil },
		Next: func([]*changelog.Vector) bool { return false },
	}
}

func keywordRows(_ arguments, columns []*changelog.Vector) {
	descriptions := map[byte]string{
		'R': "reserved", 'T': "reserved (can be function or type name)",
		'C': "unreserved (cannot be function or type name)", 'U': "unreserved",
	}
	for _, k := range keyword.All() {
		columns[0].AppendText(k.Word)
		columns[1].AppendText(string(k.Category))
		columns[2].AppendBool(k.BareLabel)
		columns[3].AppendText(descriptions[k.Category])
		columns[4].AppendText(choose(k.BareLabel, "can be bare label", "requires AS"))
	}
}

func optionRows(a arguments, columns []*changelog.Vector) {
	options := a.elements(0)
	for i := range options.Len() {
		if options.IsNull(i) {
			continue
		}
		name, value, hasValue := strings.Cut(options.Text(i), "=")
		if columns[0].AppendText(name); hasValue {
			columns[1].AppendText(value)
		} else {
			columns[1].AppendNull()
		}
	}
}

func numberedElements(a arguments, columns []*changelog.Vector) {
	columns[0].AppendAll(a.elements(0))
	for n := range columns[0].Len() {
		columns[1].AppendInt(int64(n + 1))
	}
}
