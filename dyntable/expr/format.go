package expr

import (
	"fmt"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
)

// Format spells e for people, much as SQL does. columnName may be nil.
func Format(e *Expr, columnName func(index int) string) string {
	p := printer{columnName: columnName}
	p.expr(e)
	return p.String()
}

func (e *Expr) String() string { return Format(e, nil) }

type printer struct {
	strings.Builder
	columnName func(int) string
}

// print writes strings as they are, and an operand, in parentheses if it needs them, after each.
func (p *printer) print(before string, operand *Expr, after string) {
	p.WriteString(before)
	switch {
	case operand.Op == OpAnd, operand.Op == OpOr, operand.Op == OpIn, operand.Op == OpAny, operand.Op == OpAll,
		operand.Op == OpCall && IsOperator(operand.Name):
		p.list("(", []*Expr{operand}, ")")
	default:
		p.expr(operand)
	}
	p.WriteString(after)
}

func (p *printer) list(open string, args []*Expr, end string) {
	p.WriteString(open)
	for i, arg := range args {
		if i > 0 {
			p.WriteString(", ")
		}
		p.expr(arg)
	}
	p.WriteString(end)
}

func (p *printer) expr(e *Expr) {
	keyword := strings.ToUpper(string(e.Op))
	switch e.Op {
	case OpColumn:
		if p.columnName == nil {
			fmt.Fprintf(p, "#%d", e.Index)
		} else {
			p.WriteString(p.columnName(e.Index))
		}
	case OpConstant:
		p.constant(e)
	case OpParam:
		fmt.Fprintf(p, "$%d", e.Index+1)
	case OpCall:
		p.call(e)
	case OpCast:
		p.print("", e.Args[0], "::"+e.Type.String())
	case OpAnd, OpOr:
		p.junction(e, " "+keyword+" ")
	case OpCase:
		p.WriteString(keyword)
		for i := 0; i+1 < len(e.Args); i += 2 {
			p.list(" WHEN ", e.Args[i:i+1], " THEN ")
			p.expr(e.Args[i+1])
		}
		p.list(" ELSE ", e.Args[len(e.Args)-1:], " END")
	case OpIn:
		p.print("", e.Args[0], " IN ")
		p.list("(", e.Args[1:], ")")
	case OpAny, OpAll:
		p.print("", e.Args[0], " "+strings.ToUpper(e.Name)+" "+keyword)
		p.list(" (", e.Args[1:], ")")
	case OpArray, OpMap:
		p.list(keyword+"[", e.Args, "]")
	case OpField:
		p.list("(", e.Args, ")."+e.Args[0].Type.Fields[e.Index].Name)
	default:
		p.list(keyword+"(", e.Args, ")")
	}
}

func (p *printer) junction(e *Expr, separator string) {
	for i, arg := range e.Args {
		if i > 0 {
			p.WriteString(separator)
		}
		if arg.Op == OpAnd || arg.Op == OpOr {
			p.print("", arg, "")
		} else {
			p.expr(arg)
		}
	}
}

func (p *printer) call(e *Expr) {
	switch name := strings.ToUpper(e.Name); {
	case !IsOperator(e.Name) || len(e.Args) > 2:
		p.list(e.Name+"(", e.Args, ")")
	case len(e.Args) == 2:
		p.print("", e.Args[0], " "+name+" ")
		p.print("", e.Args[1], "")
	case strings.HasPrefix(name, "IS "):
		p.print("", e.Args[0], " "+name)
	case name == "NOT":
		p.print("NOT ", e.Args[0], "")
	default:
		p.print(name, e.Args[0], "")
	}
}

func (p *printer) constant(e *Expr) {
	kind := e.Type.Kind
	switch {
	case e.IsNull():
		p.WriteString("NULL")
		return
	case kind == changelog.Bool:
		fmt.Fprint(p, e.IsBool(true))
		return
	}
	text := string(pgtext.Formatter(Settled(e.Type), time.UTC)(nil, e.Vector(), 0))
	if kind.IsNumber() {
		p.WriteString(text)
		return
	}
	p.WriteString("'" + strings.ReplaceAll(text, "'", "''") + "'")
	if !kind.IsText() && kind != changelog.Unknown {
		p.WriteString("::" + e.Type.String())
	}
}
