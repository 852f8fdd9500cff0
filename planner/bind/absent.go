package bind

import (
	"slices"
	"strings"
)

// absence lists names that PostgreSQL or Flink has, and says what to use instead.
type absence struct{ names, hint string }

const (
	multiranges    = "int4multirange int8multirange nummultirange datemultirange tsmultirange tstzmultirange"
	multirangeHint = "Use an array of ranges."
	textSearchHint = "Match text with ILIKE or a regular expression."
	geometryHint   = "Use columns of double precision."
	xmlHint        = "Use text, or jsonb."
	networkHint    = "Use text."
	zonedTimeHint  = "Use time or timestamptz."
)

var absentTypes = []absence{
	{"serial serial4 bigserial serial8 smallserial serial2", "Use bigint, or uuid with DEFAULT gen_random_uuid()."},
	{"timetz", zonedTimeHint},
	{"bit varbit", "Use bytea or boolean."},
	{"money", "Use numeric."},
	{"record", "Use ROW<name type, …>."},
	{"xml", xmlHint},
	{"variant", "Use jsonb."},
	{"inet cidr macaddr macaddr8 pg_lsn", networkHint},
	{"tsvector tsquery regconfig", textSearchHint},
	{"point line lseg box path polygon circle", geometryHint},
	{multiranges, multirangeHint},
}

var absentFunctions = []absence{
	{multiranges + " multirange range_agg", multirangeHint},
	{"range_intersect_agg", "Build the range from max(lower(r)) and min(upper(r))."},
	{"to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline setweight " +
		"array_to_tsvector json_to_tsvector jsonb_to_tsvector", textSearchHint},
	{"point line lseg box path polygon circle area center", geometryHint},
	{"xpath xpath_exists xmlagg xmlcomment xmltext query_to_xml table_to_xml", xmlHint},
	{"inet cidr host hostmask netmask masklen set_masklen network broadcast family abbrev inet_merge inet_same_family", networkHint},
	{"enum_first enum_last enum_range", "Use text with a CHECK constraint, and array_position for an order."},
	{"timetz", zonedTimeHint},
	{"money cash_words", "Use numeric, and to_char."},
	{"setseed", "Use rand(seed)."},
	{"to_ascii", "Use translate, or normalize with regexp_replace."},
	{"unicode_assigned unicode_version icu_unicode_version", "Test characters with a regular expression."},
	{"pg_column_size", "Use octet_length of the value's text."},
	{"jsonb_populate_record_valid", "Use TRY_CAST on each field."},
	{"group_id", "Tell grouping sets apart with GROUPING(…)."},
	{"object_of object_update", "Use ROW(…), cast to ROW<name type, …>."},
	{"ml_predict ml_evaluate vector_search", "Look the result up in an outside table, with FOR SYSTEM_TIME AS OF."},
}

// refuseAbsent gives up if the list has the name of what is described as what.
func (p place) refuseAbsent(list []absence, what, name string) {
	for _, a := range list {
		if strings.Contains(a.names, name) && slices.Contains(strings.Fields(a.names), name) {
			p.refuse(what+" "+name, a.hint)
		}
	}
}
