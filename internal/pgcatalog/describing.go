package pgcatalog

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// describingFunctions spell out what the catalogs hold.
func describingFunctions() []function {
	plain := []string{"false"}
	return []function{
		{names: "format_type", params: "int8 int4", result: "text", pure: true, takesNulls: true, compute: formatType},
		{names: "pg_get_expr", params: "text int8 bool", result: "text", defaults: plain, pure: true,
			compute: func(_ *Session, a arguments) (string, error) { return a.text(0), nil }},
		{names: "pg_encoding_to_char", params: "int4", result: "name", pure: true,
			compute: func(_ *Session, a arguments) (string, error) {
				return choose(a.int(0) == utf8Encoding, "UTF8", ""), nil
			}},
		{names: "pg_char_to_encoding", params: "text", result: "int4", pure: true, compute: func(_ *Session, a arguments) (string, error) {
			return number(choose(strings.EqualFold(strings.ReplaceAll(a.text(0), "-", ""), "UTF8"), utf8Encoding, -1)), nil
		}},
		{names: "pg_size_bytes", params: "text", result: "int8", pure: true, compute: sizeInBytes},
		{names: "pg_size_pretty", params: "int8", result: "text", pure: true, compute: prettySize},
		{names: "pg_size_pretty", params: "numeric", result: "text", pure: true, compute: prettySize},

		{names: "pg_table_is_visible", params: "int8", result: "bool", compute: func(s *Session, a arguments) (string, error) {
			_, exists := s.objects().classes[a.oid(0)]
			return orNull(choose(exists, boolean(s.classIsVisible(a.oid(0))), ""))
		}},
		{names: "pg_type_is_visible", params: "int8", result: "bool", pure: true, compute: func(_ *Session, a arguments) (string, error) {
			return orNull(choose(typeByOID(a.oid(0)) != nil, "t", ""))
		}},
		{names: "pg_collation_is_visible", params: "int8", result: "bool", pure: true, compute: func(_ *Session, a arguments) (string, error) {
			return orNull(choose(slices.Contains([]catalog.ID{defaultCollation, cCollation, posixCollation}, a.oid(0)), "t", ""))
		}},
		{names: "pg_function_is_visible", params: "int8", result: "bool",
			compute: ofRoutine(func(s *Session, f *routine) string { return boolean(slices.Contains(s.path(), f.schema)) })},
		{names: "pg_get_function_arguments, pg_get_function_identity_arguments", params: "int8", result: "text",
			compute: ofRoutine(func(_ *Session, f *routine) string { return f.arguments() })},
		{names: "pg_get_function_result", params: "int8", result: "text",
			compute: ofRoutine(func(_ *Session, f *routine) string { return choose(f.returnsSet(), "SETOF ", "") + typeName(f.result) })},
		{names: "pg_get_functiondef", params: "int8", result: "text", compute: functionDefinitionOf},

		{names: "pg_get_userbyid", params: "int8", result: "name", compute: func(s *Session, a arguments) (string, error) {
			name := s.roleName(a.oid(0))
			return choose(name != "", name, "unknown (OID="+number(a.int(0))+")"), nil
		}},
		{names: "pg_get_constraintdef", params: "int8 bool", result: "text", defaults: plain, compute: func(s *Session, a arguments) (string, error) {
			if c := s.objects().constraintByID[a.oid(0)]; c != nil {
				return s.constraintDefinition(c), nil
			}
			return "", expr.ErrNull
		}},
		{names: "pg_get_indexdef", params: "int8 int4 bool", result: "text", defaults: []string{"0", "false"}, compute: indexDefinitionOf},
		{names: "pg_get_viewdef", params: "int8 bool", result: "text", defaults: plain, compute: viewDefinitionOf},
		{names: "pg_get_viewdef", params: "text bool", result: "text", defaults: plain, compute: viewDefinitionOf},
		{names: "pg_get_viewdef", params: "int8 int4", result: "text", compute: viewDefinitionOf},
		{names: "obj_description", params: "int8 text", result: "text", defaults: []string{""}, compute: objectDescription},
		{names: "col_description", params: "int8 int4", result: "text", compute: func(s *Session, a arguments) (string, error) {
			r, i := s.relationByID(a.oid(0)), a.int(1)-1
			if r == nil || i < 0 || i >= int64(len(r.Columns)) {
				return "", expr.ErrNull
			}
			return orNull(r.Columns[i].Comment)
		}},
		{names: "pg_relation_is_publishable", params: "regclass", result: "bool", pure: true, compute: always("f")},
		{names: "pg_tablespace_location", params: "int8", result: "text", pure: true, compute: always("")},

		// The server keeps neither sizes nor statistics of relations.
		null("pg_relation_size", "regclass text", "int8", "main"),
		null("pg_table_size, pg_indexes_size, pg_total_relation_size", "regclass", "int8"),
		null("pg_database_size, pg_tablespace_size, pg_stat_get_numscans, pg_stat_get_live_tuples", "int8", "int8"),
		null("pg_database_size, pg_tablespace_size", "text", "int8"),

		// These describe what cannot exist here.
		null("pg_get_partkeydef, pg_get_partition_constraintdef, pg_get_statisticsobjdef, pg_get_statisticsobjdef_columns, "+
			"pg_get_function_sqlbody", "int8", "text"),
		null("pg_get_triggerdef, pg_get_ruledef", "int8 bool", "text", "false"),
		null("shobj_description", "int8 text", "text"),
		null("pg_relation_filepath", "regclass", "text"),
		null("pg_operator_is_visible, pg_opclass_is_visible, pg_opfamily_is_visible, pg_conversion_is_visible, "+
			"pg_statistics_obj_is_visible, pg_ts_config_is_visible, pg_ts_dict_is_visible, pg_ts_parser_is_visible, "+
			"pg_ts_template_is_visible", "int8", "bool"),
	}
}

// always computes a constant.
func always(value string) func(*Session, arguments) (string, error) {
	return func(*Session, arguments) (string, error) { return value, nil }
}

// null declares a function whose result is always NULL.
func null(names, params, result string, defaults ...string) function {
	return function{
		names: names, params: params, result: result, defaults: defaults, pure: true,
		compute: func(*Session, arguments) (string, error) { return "", expr.ErrNull },
	}
}

func ofRoutine(describe func(*Session, *routine) string) func(*Session, arguments) (string, error) {
	return func(s *Session, a arguments) (string, error) {
		if f := s.routineByOID(a.oid(0)); f != nil {
			return describe(s, f), nil
		}
		return "", expr.ErrNull
	}
}

func formatType(_ *Session, a arguments) (string, error) {
	switch t := typeByOID(a.oid(0)); {
	case a.isNull(0):
		return "", expr.ErrNull
	case t == nil:
		return choose(a.int(0) == 0, "-", "???"), nil
	default:
		return t.format(int32(choose(a.isNull(1), -1, a.int(1))), !a.isNull(1)), nil
	}
}

func functionDefinitionOf(s *Session, a arguments) (string, error) {
	if f := s.routineByOID(a.oid(0)); f != nil && f.user != nil {
		return functionDefinition(f.user), nil
	}
	return "", expr.ErrNull
}

func indexDefinitionOf(s *Session, a arguments) (string, error) {
	switch i := s.objects().indexByID[a.oid(0)]; {
	case i == nil:
		return "", expr.ErrNull
	case a.int(1) != 0:
		return i.columnName(a.int(1)), nil
	default:
		return i.definition(qualified{i.of.Schema, i.of.Name}.shown(a.bool(2) && s.classIsVisible(i.of.ID))), nil
	}
}

func viewDefinitionOf(s *Session, a arguments) (string, error) {
	oid, err := classes.oid(s, a)
	if err != nil {
		return "", err
	}
	return orNull(viewDefinition(s.relationByID(oid)))
}

func objectDescription(s *Session, a arguments) (string, error) {
	oid, class, comment := a.oid(0), "pg_class", ""
	if r := s.relationByID(oid); r != nil {
		comment = r.Comment
	} else if f := s.routineByOID(oid); f != nil {
		class, comment = "pg_proc", f.comment()
	} else if i := s.objects().indexByID[oid]; i != nil {
		comment = i.Comment
	}
	return orNull(choose(a.text(1) == "" || a.text(1) == class, comment, ""))
}

var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

func sizeInBytes(_ *Session, a arguments) (string, error) {
	text := strings.TrimSpace(a.text(0))
	digits := text[:strings.LastIndexAny(text, "0123456789.")+1]
	unit := strings.TrimSpace(text[len(digits):])
	power := slices.IndexFunc(sizeUnits, func(known string) bool {
		return unit == "" || strings.EqualFold(unit, "B") || strings.EqualFold(unit, known)
	})
	size, ok := new(big.Float).SetPrec(128).SetString(digits)
	if !ok || power < 0 {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "invalid size: %q", text).WithHint("Valid units are %s.", strings.Join(sizeUnits, ", "))
	}
	size.SetMantExp(size, 10*power)
	if size.IsInf() || size.MantExp(nil) > 63 {
		return "", sqlerr.New(sqlerr.NumericValueOutOfRange, "bigint out of range")
	}
	whole, _ := size.Add(size, big.NewFloat(float64(size.Sign())/2)).Int(nil)
	return whole.String(), nil
}

// prettySize moves to the next unit once the number would be 10,240 or more.
func prettySize(_ *Session, a arguments) (string, error) {
	const limit = 10240
	exact := string(pgtext.Formatter(a.vectors[0].Type, nil)(nil, a.vectors[0], a.row))
	size, _ := strconv.ParseFloat(exact, 64) // It fails only with an infinity.
	if math.Abs(size) < limit {
		return exact + " " + sizeUnits[0], nil
	}
	units := sizeUnits
	for len(units) > 1 && math.Abs(math.Round(size)) >= limit {
		size, units = size/1024, units[1:]
	}
	return strconv.FormatFloat(math.Round(size), 'f', 0, 64) + " " + units[0], nil
}
