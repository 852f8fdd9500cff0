package expr

import "streamsql/internal/sqlerr"

// Compile prepares expressions for evaluation.
func Compile(exprs []*Expr, env *Env) (Evaluator, error) { return nil, sqlerr.Unsupported("evaluation") }
