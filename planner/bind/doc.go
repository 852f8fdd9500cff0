// Package bind resolves the names and types of a statement, and makes a
// [logical.Query] of it. The rules, SQLSTATEs and messages are PostgreSQL's.
//
// Everything starts from a method of [Context]. An expression is bound once, over
// the columns of the FROM clause. Where it holds something that is not a scalar
// function of a row (an aggregate, a window function, a set-returning function or a
// subquery), a new column stands for that, and the node which defines the column is
// built when its place in the query is known.
//
// A stored view refers to other views by ID, so replacing a view changes those that
// read it. A SQL function is inlined where it is called, so whatever depends on a
// function must be bound again when that is replaced.
//
// # Limits
//
// Inlining can double a query with each line of SQL. A statement is refused, with
// SQLSTATE 54001, once views, functions and repeated operands have added 250,000
// expression nodes or 10,000 relational nodes to it, or when it nests more than
// 10,000 deep. A select list, a GROUP BY and a FROM clause have at most 1,664 entries.
// A query has at most 4,096 grouping sets, and as many aggregates and arguments of
// those. A type has at most 10,000 parts.
package bind
