package keyword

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

// All lists the restricted words, in order.
func All() (keywords []Keyword) {
	categories := map[Class]byte{Reserved: 'R', FunctionOnly: 'T', ColumnOnly: 'C', 0: 'U'}
	for _, word := range slices.Sorted(maps.Keys(classes)) {
		class := classes[word]
		keywords = append(keywords, Keyword{word, categories[class&^NeedsAS], class&NeedsAS == 0})
	}
	return keywords
}
