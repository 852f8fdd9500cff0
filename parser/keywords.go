package parser

import (
	"maps"
	"slices"
)

// Keyword is a word that cannot stand everywhere that a name can, as pg_get_keywords describes it.
type Keyword struct {
	Word string
	// Category is 'R' for reserved, 'T' if it may name a function or a type, 'C' if it
	// may name a column, and 'U' if it may name anything.
	Category byte
	// BareLabel says that it may be a result column's alias without AS.
	BareLabel bool
}

// Keywords lists the restricted words, in order.
func Keywords() (keywords []Keyword) {
	categories := map[wordClass]byte{reserved: 'R', functionOnly: 'T', columnOnly: 'C', 0: 'U'}
	for _, word := range slices.Sorted(maps.Keys(wordClasses)) {
		class := wordClasses[word]
		keywords = append(keywords, Keyword{word, categories[class&^needsAS], class&needsAS == 0})
	}
	return keywords
}
