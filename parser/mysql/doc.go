// Package mysql reads MySQL's SQL, with TiDB's parser, into the tree of package ast.
//
// The translation is an allow-list: a construct that it does not name is refused
// with 0A000. What depends on types is left to the binder. Operators, functions
// and casts become an [ast.Call] that is marked MySQL, and each condition is
// wrapped in the call "condition".
//
// Statements that hold no expression, such as SET, BEGIN and DROP, are read by the
// main grammar. So is the head of CREATE MATERIALIZED VIEW. Each parser is given
// a part of the text as it was written.
package mysql
