package expr

import (
	"hash/maphash"
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Compile prepares expressions for evaluation. Parts that are written alike are
// computed once for a batch, and those that read no column once in all, so the
// zone and parameters in env are those of this moment.
func Compile(exprs []*Expr, env *Env) (Evaluator, error) {
	p := &program{results: make([]*node, len(exprs)), values: make([]*changelog.Vector, len(exprs))}
	c := compiler{env: env.orDefault()}
	for i, e := range exprs {
		p.results[i] = c.node(&p.root, c.intern(e))
	}
	if c.err != nil {
		return nil, c.err
	}
	return p, nil
}

// term stands for all the expressions that are written alike.
type term struct {
	*Expr
	args     []*term
	function *Function
	id       uint64
	// cheap says that computing the term for all rows beats picking out those that need it.
	cheap bool
	// nodes compute the term, each in another scope.
	nodes []*node
}

type compiler struct {
	env    *Env
	byExpr map[*Expr]*term
	byHash map[uint64]*term
	terms  uint64
	err    error
}

var hashSeed = maphash.MakeSeed()

func (c *compiler) intern(e *Expr) *term {
	if t := c.byExpr[e]; t != nil {
		return t
	}
	if c.byHash == nil {
		c.byHash, c.byExpr = make(map[uint64]*term), make(map[*Expr]*term)
	}
	if e.Op == OpIn && slices.ContainsFunc(e.Args[1:], readsRow) {
		return c.intern(expandIn(e))
	}
	c.terms++
	t := &term{Expr: e, args: make([]*term, len(e.Args)), function: functionOf(e), id: c.terms}
	t.cheap = isCheap(e, t.function)
	const prime = 0x9e3779b97f4a7c15
	hash := maphash.Bytes(hashSeed, e.Value) ^ maphash.String(hashSeed, e.Name+string(e.Op))
	hash += uint64(e.Index)<<8 | uint64(e.Type.Kind)
	for i, arg := range e.Args {
		t.args[i] = c.intern(arg)
		t.cheap = t.cheap && t.args[i].cheap
		hash = hash*prime + t.args[i].id
	}
	if seen := c.byHash[hash]; seen != nil && sameNode(seen.Expr, e) && slices.Equal(seen.args, t.args) {
		t = seen
	} else if t.function == nil || t.function.Volatility != Volatile || e.Index != 0 {
		c.byHash[hash] = t
	}
	if len(e.Args) > 0 || e.Op == OpCall {
		c.byExpr[e] = t
	}
	return t
}

func readsRow(e *Expr) bool { return e.Op != OpConstant && e.Op != OpParam }

func isCheap(e *Expr, f *Function) bool {
	switch e.Op {
	case OpColumn, OpConstant, OpParam, OpAnd, OpOr, OpTry:
		return true
	case OpCall:
		return f != nil && f.Cheap
	case OpCast:
		from := e.Args[0].Type
		return Widens(from, e.Type) || from.Kind.IsInteger() && !castCanFail(from, e.Type) && e.Type.Kind.IsNumber()
	default:
		return false
	}
}

// node returns the node that has t's values for the rows of scope s.
func (c *compiler) node(s *scope, t *term) *node {
	if n := t.nodeIn(s); n != nil {
		return n
	}
	n := &node{scope: s}
	n.out.Type, n.value = t.Type, &n.out
	if s.parent != nil && readsRow(t.Expr) && (t.Op == OpColumn || t.computedAbove(s)) {
		n.importFrom(c.node(s.parent, t))
	} else if err := c.build(n, t); err != nil {
		if c.err == nil {
			c.err = err
		}
		n.setConstant(Null(t.Type).Vector())
	}
	t.nodes, s.nodes = append(t.nodes, n), append(s.nodes, n)
	return n
}

// nodeIn looks only at the last few nodes, which keeps a long CASE linear. A miss costs only a repeated computation.
func (t *term) nodeIn(s *scope) *node {
	const recent = 8
	for i, n := range slices.Backward(t.nodes) {
		if n.scope == s {
			return n
		}
		if i < len(t.nodes)-recent {
			break
		}
	}
	if len(t.nodes) > 0 && t.nodes[0].scope == s {
		return t.nodes[0]
	}
	return nil
}

func (t *term) computedAbove(s *scope) bool {
	for above := s.parent; above != nil && len(t.nodes) > 0; above = above.parent {
		if t.nodeIn(above) != nil {
			return true
		}
	}
	return false
}

func (c *compiler) build(n *node, t *term) error {
	switch t.Op {
	case OpColumn:
		n.run = func(int) { n.value = n.scope.input.Cols[t.Index] }
	case OpConstant:
		n.setConstant(t.Vector())
	case OpParam:
		v, err := c.param(t.Expr)
		if err != nil {
			return err
		}
		n.setConstant(v)
	case OpAnd, OpOr:
		n.junction(c.branches(n.scope, t.args), t.Op == OpOr)
	case OpCase:
		n.choose(c.branches(n.scope, t.args))
	case OpCoalesce:
		n.coalesce(c.branches(n.scope, t.args))
	case OpTry:
		arg := c.node(n.scope, t.args[0])
		n.run = func(int) { n.value = arg.value }
	default:
		return c.buildApplication(n, t)
	}
	return nil
}

func (c *compiler) param(e *Expr) (*changelog.Vector, error) {
	if e.Index >= len(c.env.Params) || c.env.Params[e.Index] == nil {
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", e.Index+1)
	}
	return c.env.Params[e.Index], nil
}

// buildApplication handles the forms that need all of their arguments.
func (c *compiler) buildApplication(n *node, t *term) error {
	terms := t.args
	if t.Op == OpIn {
		terms = terms[:1]
	}
	site := &Site{Env: c.env, Result: t.Type, Args: TypesOf(t.Args[:len(terms)]), Constants: make([]*changelog.Vector, len(terms))}
	args := make([]*node, len(terms))
	for i, arg := range terms {
		args[i] = c.node(n.scope, arg)
		site.Constants[i] = args[i].constant
	}
	if t.Op == OpCast && Widens(site.Args[0], t.Type) {
		n.relabel(args[0])
	} else {
		kernel, err := c.kernel(t, site)
		if err != nil {
			return err
		}
		n.apply(kernel, args, t.Op == OpCast || t.Op == OpField || t.Op == OpIn || t.Op == OpCall && !t.function.TakesNulls)
	}
	if !slices.Contains(site.Constants, nil) && (t.function == nil || t.function.Volatility <= Stable) {
		n.precompute(args)
	}
	return nil
}

func (c *compiler) kernel(t *term, site *Site) (Kernel, error) {
	switch t.Op {
	case OpCast:
		return castKernel(site.Args[0], t.Type, CastContext(t.Name), c.env.Location()), nil
	case OpIn:
		list := changelog.NewVector(site.Args[0])
		for _, item := range t.Args[1:] {
			if item.Op == OpConstant {
				list.ReadValue(item.Value)
				continue
			}
			v, err := c.param(item)
			if err != nil {
				return nil, err
			}
			list.AppendFrom(v, 0)
		}
		return inKernel(list, false), nil
	case OpArray, OpRow:
		return concatenateValues, nil
	case OpMap:
		return mapKernel(t.Type), nil
	case OpField:
		return fieldKernel(t.Index), nil
	default:
	}
	switch f := t.function; {
	case f == nil:
		return nil, ErrNoFunction(t.Name, site.Args, nil)
	case f.Kernel == nil:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "set-returning function %s is not allowed here", t.Name)
	case t.Op == OpCall:
		return f.Kernel(site), nil
	default:
		return quantifiedKernel(t.Op, f, site), nil
	}
}

// branches compiles arguments that not every row needs. The first is needed by all.
func (c *compiler) branches(s *scope, terms []*term) []branch {
	branches := make([]branch, len(terms))
	for i, t := range terms {
		if i == 0 || t.cheap || t.nodeIn(s) != nil {
			branches[i].result = c.node(s, t)
		} else {
			branches[i].scope = &scope{parent: s}
			branches[i].result = c.node(branches[i].scope, t)
		}
	}
	return branches
}
