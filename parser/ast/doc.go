// Package ast is the syntax tree of PostgreSQL's SQL, the streaming clauses and
// Flink's spellings.
//
// The tree is plain data that says what was written; nothing in it has been
// resolved or checked against the catalog. Readers must not change it, because a
// prepared statement is bound many times. Positions are 1-based byte offsets
// into the whole text that was parsed. An absent part is nil, or has an empty
// name. The parser bounds the height of the tree, so passes over it may recurse.
package ast
