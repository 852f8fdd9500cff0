// Package expr is typed scalar expressions: how they are built, analysed and
// computed over batches.
//
// [Call], [Cast] and the other builders check types by PostgreSQL's rules and
// return an [Expr], which is plain data. [Compile] turns expressions into an
// [Evaluator] of typed loops. A row that cannot be computed is reported as a
// [RowError] and never affects the other rows of its batch.
//
// Functions and operators are not built in. Package function adds them with [Register].
package expr
