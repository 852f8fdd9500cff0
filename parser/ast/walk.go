package ast

// Walk calls visit on e and, wherever visit returns true, on the expressions
// directly within. It does not enter subqueries. A nil e is not visited.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	w := walker(visit)
	switch e := e.(type) {
	case *Star:
		w.each(e.Of)
	case *FieldRef:
		w.each(e.Expr)
	case *Subscript:
		w.each(e.Expr, e.Index, e.Upper)
	case *Operator:
		w.each(e.Left, e.Right)
	case *And:
		w.each(e.Args...)
	case *Or:
		w.each(e.Args...)
	case *Not:
		w.each(e.Expr)
	case *Is:
		w.each(e.Expr)
	case *IsDistinct:
		w.each(e.Left, e.Right)
	case *Between:
		w.each(e.Expr, e.Low, e.High)
	case *In:
		w.each(e.Expr)
		w.each(e.List...)
	case *Quantified:
		w.each(e.Left, e.Array)
	case *Case:
		w.each(e.Operand)
		for _, when := range e.Whens {
			w.each(when.Condition, when.Result)
		}
		w.each(e.Else)
	case *Cast:
		w.each(e.Expr)
	case *Collate:
		w.each(e.Expr)
	case *Array:
		w.each(e.Elems...)
	case *Map:
		w.each(e.Keys...)
		w.each(e.Values...)
	case *Row:
		w.each(e.Fields...)
	case *GroupingSet:
		w.each(e.Items...)
	case *Call:
		w.each(e.Args...)
		w.aggregateClauses(e.OrderBy, e.Filter, e.Over)
	case *JSONQuery:
		w.each(e.Input, e.Path)
		for _, variable := range e.Passing {
			w.each(variable.Expr)
		}
		w.each(e.OnEmpty.Default, e.OnError.Default)
	case *JSONConstructor:
		w.each(e.Keys...)
		w.each(e.Values...)
		w.aggregateClauses(e.OrderBy, e.Filter, e.Over)
	}
}

type walker func(Expr) bool

func (w walker) each(exprs ...Expr) {
	for _, e := range exprs {
		Walk(e, w)
	}
}

func (w walker) order(items []OrderItem) {
	for _, item := range items {
		Walk(item.Expr, w)
	}
}

func (w walker) aggregateClauses(order []OrderItem, filter Expr, over *Window) {
	w.order(order)
	w.each(filter)
	if over == nil {
		return
	}
	w.each(over.PartitionBy...)
	w.order(over.OrderBy)
	if over.Frame != nil {
		w.each(over.Frame.Start.Offset, over.Frame.End.Offset)
	}
}
