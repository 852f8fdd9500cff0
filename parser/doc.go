// Package parser turns SQL text into the tree of package ast.
//
// The grammar is PostgreSQL's, with the streaming clauses, and with Flink's
// spellings wherever PostgreSQL gives them no other meaning. None of the added
// words is reserved: they are told from names by the tokens that follow.
//
// The parser descends recursively with a few tokens of lookahead and never
// backtracks, so its time and memory are linear in the text. Every error is a
// *sqlerr.Error with a position: 42601 for bad syntax, 0A000 for a statement or
// clause that PostgreSQL or Flink has and this server does not, and 54001 for a
// tree higher than MaxDepth.
package parser
