// Package keyword knows which words PostgreSQL restricts, and so which names need quotes.
package keyword

import "strings"

// Class is the set of restrictions that PostgreSQL puts on a keyword.
type Class uint8

// The restrictions.
const (
	Reserved     Class = 1 << iota // a name only after AS or a dot
	FunctionOnly                   // may name a function or a type, not a column
	ColumnOnly                     // may name a column, not a function or a type
	NeedsAS                        // a result column's alias only after AS
)

var classes = classify(map[Class]string{
	Reserved: `all analyse analyze and any array as asc asymmetric both case cast check collate column
		constraint create current_catalog current_date current_role current_time current_timestamp
		current_user default deferrable desc distinct do else end except false fetch for foreign from
		grant group having in initially intersect into lateral leading limit localtime localtimestamp
		not null offset on only or order placing primary references returning select session_user some
		symmetric system_user table then to trailing true union unique user using variadic when where
		window with`,
	FunctionOnly: `authorization binary collation concurrently cross current_schema freeze full ilike inner
		is isnull join left like natural notnull outer overlaps right similar tablesample verbose`,
	ColumnOnly: `between bigint bit boolean char character coalesce dec decimal exists extract float
		greatest grouping inout int integer interval json json_array json_arrayagg json_exists
		json_object json_objectagg json_query json_scalar json_serialize json_table json_value least
		merge_action national nchar none normalize nullif numeric out overlay position precision real
		row setof smallint substring time timestamp treat trim values varchar xmlattributes xmlconcat
		xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`,
	NeedsAS: `array as char character create day except fetch filter for from grant group having hour
		intersect into isnull limit minute month notnull offset on order over overlaps precision
		returning second to union varying where window with within without year`,
})

// ClassOf returns the restrictions on a lower-case word.
func ClassOf(word string) Class { return classes[word] }

func classify(lists map[Class]string) map[string]Class {
	classes := make(map[string]Class)
	for class, words := range lists {
		for word := range strings.FieldsSeq(words) {
			classes[word] |= class
		}
	}
	return classes
}

// QuoteIdent returns name as it must be written to be read back unchanged: in
// double quotes only if it needs them, like PostgreSQL's quote_ident.
func QuoteIdent(name string) string {
	plain := name != "" && name[0] > '9' && classes[name]&^NeedsAS == 0
	for i := 0; plain && i < len(name); i++ {
		c := name[i]
		plain = 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_'
	}
	if plain {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
