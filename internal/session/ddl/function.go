package ddl

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/bind"
)

const maxParameters = 100

func (d *draft) createFunction(s *ast.CreateFunction) (err error) {
	d.Tag = "CREATE FUNCTION"
	f := &catalog.Function{Name: s.Name.Name, Strict: s.Strict}
	if f.Parameters, err = parameters(s.Parameters); err != nil {
		return err
	}
	if f.Returns, err = bind.Type(s.Returns); err != nil {
		return err
	}
	f.Returns = expr.Unmodified(f.Returns)
	if err := d.Bind.Function(f, s.Body); err != nil {
		placed := *sqlerr.From(err)
		if s.BodyQuoted {
			placed.Position = 0 // It counts from the start of the string.
		}
		return &placed
	}
	at, err := d.placeFor("function", s.Name, s.Temporary, f.DependsOn)
	if err != nil {
		return err
	}
	if f.Schema, f.Temporary = at.schema, at.temporary; s.Definer {
		d.notice("SECURITY DEFINER has no effect here: function %q reads with the rights of its caller", f.Name)
	}
	old := d.overloadOf(f)
	switch {
	case old == nil:
		f.ID = d.catalog.NewID()
		d.catalog.Functions[f.ID] = f
		return nil
	case !s.OrReplace || s.IfNotExists:
		return d.skip(s.IfNotExists, sqlerr.New(sqlerr.DuplicateFunction, "function %q already exists with same argument types", f.Name))
	}
	return d.replaceFunction(f, old)
}

// parameters returns a function's parameters. As in PostgreSQL, their types have no modifiers.
func parameters(declared []ast.Parameter) (list []changelog.Column, err error) {
	if len(declared) > maxParameters {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "functions cannot have more than %d arguments", maxParameters)
	}
	for _, p := range declared {
		c := bind.Name(p.Name)
		switch c.Type, err = bind.Type(p.Type); {
		case err != nil:
			return nil, err
		case p.Default != nil:
			return nil, sqlerr.Unsupported("a default for a function's parameter").
				WithHint("Create a second function of that name without the parameter.").At(p.Default.Expr.Position())
		case c.Name != "" && slices.ContainsFunc(list, func(other changelog.Column) bool { return other.Name == c.Name }):
			return nil, sqlerr.New(sqlerr.InvalidFunctionDefinition, "parameter name %q used more than once", c.Name).At(p.Name.Position())
		}
		c.Type = expr.Unmodified(c.Type)
		list = append(list, c)
	}
	return list, nil
}

// overloadOf returns another function that has the schema, name and parameter types of f, or nil.
func (d *draft) overloadOf(f *catalog.Function) *catalog.Function {
	for _, other := range d.catalog.Functions {
		if other.ID != f.ID && other.Schema == f.Schema && other.Name == f.Name && other.Signature() == f.Signature() {
			return other
		}
	}
	return nil
}

func (d *draft) replaceFunction(f, old *catalog.Function) error {
	const dropFirst = "Use DROP FUNCTION %s first."
	if err := d.checkOwns(old.ID); err != nil {
		return err
	}
	if !f.Returns.Equal(old.Returns) {
		return sqlerr.New(sqlerr.InvalidFunctionDefinition, "cannot change return type of existing function").WithHint(dropFirst, old.Signature())
	}
	for i, p := range old.Parameters {
		if p.Name != "" && p.Name != f.Parameters[i].Name {
			return sqlerr.New(sqlerr.InvalidFunctionDefinition, "cannot change name of input parameter %q", p.Name).WithHint(dropFirst, old.Signature())
		}
	}
	if d.reaches(f.DependsOn, old.ID) {
		return sqlerr.Unsupported("the recursive function %s", f.Signature()).WithHint("A function is inlined. Use WITH RECURSIVE in its body.")
	}
	d.withinOld = map[catalog.ID]bool{}
	d.walkUses(old.DependsOn, func(id catalog.ID) bool {
		d.withinOld[id] = true
		return true
	})
	f.ID, f.Comment = old.ID, old.Comment
	if d.catalog.Functions[f.ID] = f; f.Strict == old.Strict && slices.Equal(f.Body.Tree, old.Body.Tree) {
		return nil
	}
	return d.rebindCallers(f)
}

func (d *draft) findFunction(o ast.Object) (*catalog.Function, error) {
	if _, err := d.schemasOf(o.Name); err != nil {
		return nil, err
	}
	found, err := d.Bind.Functions(o.Name)
	if err != nil {
		return nil, err
	}
	if o.Signature == nil {
		switch {
		case len(found) == 0:
			return nil, sqlerr.New(sqlerr.UndefinedFunction, "could not find a function named %q", o.Name)
		case slices.ContainsFunc(found, func(f *catalog.Function) bool { return f.Signature() != found[0].Signature() }):
			return nil, sqlerr.New(sqlerr.AmbiguousFunction, "function name %q is not unique", o.Name).
				WithHint("Specify the argument list to select the function unambiguously.")
		}
		return found[0], nil
	}
	wanted := catalog.Function{Name: o.Name.Name, Parameters: make([]changelog.Column, len(o.Signature))}
	for i, t := range o.Signature {
		if wanted.Parameters[i].Type, err = bind.Type(t); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(found, func(f *catalog.Function) bool { return f.Signature() == wanted.Signature() }); i >= 0 {
		return found[i], nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", wanted.Signature())
}
