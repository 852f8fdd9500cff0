package mysql

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	tidbparser "github.com/pingcap/tidb/pkg/parser"
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
	"streamsql/parser"
	"streamsql/parser/ast"
)

// The setting that chooses the dialect, and its value for this one.
const (
	Setting = "sql_dialect"
	Dialect = "mysql"
)

// ParseScript reads statements that are separated by semicolons, beginning in the current
// dialect. A statement that sets the dialect, or resets it to initial, applies to those after it.
func ParseScript(text, current, initial string) ([]ast.Statement, error) {
	if err := parser.CheckEncoding(text); err != nil {
		return nil, err
	}
	switches := func(s ast.Statement) bool {
		current = dialectAfter(s, current, initial)
		return isMySQL(current)
	}
	return guard.Attempt(func() (list []ast.Statement) {
		for offset := 0; offset < len(text); {
			if !isMySQL(current) {
				part, next, err := parser.Part{Offset: offset, Last: switches}.Parse(text)
				check(err)
				list, offset = append(list, part...), next
				continue
			}
			x := scan(text, offset)
			if offset = x.next; len(x.words) > 0 {
				list = append(list, (&translator{text: text[:x.end], extent: x}).read())
				switches(list[len(list)-1])
			}
		}
		return list
	})
}

func isMySQL(dialect string) bool { return strings.EqualFold(dialect, Dialect) }

func dialectAfter(s ast.Statement, current, initial string) string {
	switch s := s.(type) {
	case *ast.Set:
		if s.Name == Setting {
			return append(slices.Clip(s.Values), initial)[0]
		}
	case *ast.Reset:
		if s.Name == Setting || s.Name == "" {
			return initial
		}
	case *ast.Discard:
		if s.What == "ALL" {
			return initial
		}
	}
	return current
}

// ParseQuery reads the Text of an [ast.SourceQuery].
func ParseQuery(text string) (*ast.Query, error) {
	return guard.Attempt(func() *ast.Query { return (&translator{text: text, extent: scan(text, 0)}).queryFrom(0).Query })
}

// ParseExpr reads the Text of an [ast.SourceExpr].
func ParseExpr(text string) (ast.Expr, error) {
	return guard.Attempt(func() ast.Expr {
		const head = "DO " // TiDB's grammar has no entry for an expression alone.
		t := &translator{text: head + text, extent: scan(head+text, 0)}
		statement := t.parse(0).(*tidb.DoStmt)
		t.base = -len(head)
		return t.expr(statement.Exprs[0])
	})
}

// RenameColumn returns the Text of an [ast.SourceExpr] with a column's new name. Such a
// text has every name in backticks, and no name but those of columns.
func RenameColumn(text, from, to string) string {
	quoted := func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	renamed, err := guard.Attempt(func() string {
		var out strings.Builder
		for start, token := range tokens(text, 0) {
			if strings.EqualFold(token, quoted(from)) && !strings.HasPrefix(text[start+len(token):], ".") {
				out.WriteString(quoted(to))
			} else {
				out.WriteString(token)
			}
		}
		return out.String()
	})
	if err != nil {
		return text
	}
	return renamed
}

// translator turns one statement into our tree.
type translator struct {
	// text ends where the statement does.
	text string
	extent
	// base is the offset of the part that TiDB's parser was given.
	base int
	// near is the place of the last expression, for the nodes that TiDB gives none.
	near          ast.Pos
	depth, params int
	// upserting is set within ON DUPLICATE KEY UPDATE.
	upserting bool
}

var parsers = sync.Pool{New: func() any { return tidbparser.New() }}

// parse has TiDB's parser read the text from an offset on.
func (t *translator) parse(offset int) tidb.StmtNode {
	t.base, t.near = offset, ast.Pos(offset+1)
	statements, err := t.run(t.text[offset:])
	if err != nil {
		t.reject(err)
	}
	if len(statements) != 1 {
		fail(t.near, sqlerr.SyntaxError, "syntax error: expected one statement")
	}
	return statements[0]
}

func (t *translator) run(text string) ([]tidb.StmtNode, error) {
	defer func() {
		if recover() != nil { // TiDB's parser panics at some literals.
			fail(t.near, sqlerr.SyntaxError, "syntax error: the statement cannot be read")
		}
	}()
	p := parsers.Get().(*tidbparser.Parser)
	statements, _, err := p.ParseSQL(text)
	statements = slices.Clone(statements)
	p.Reset()
	parsers.Put(p)
	return statements, err
}

// syntaxError matches TiDB's message, which quotes the rest of the text, or its start and its length.
var syntaxError = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)"[^"]*?(?:\(total length (\d+)\))?$`)

func (t *translator) reject(err error) {
	match := syntaxError.FindStringSubmatch(err.Error())
	if match == nil {
		message := err.Error()
		if _, after, coded := strings.Cut(message, "]"); coded {
			message = after
		}
		fail(t.near, sqlerr.SyntaxError, "%s", strings.ToValidUTF8(message, "?"))
	}
	left := len(match[1])
	if match[2] != "" {
		left = number(match[2])
	}
	offset := max(len(t.text)-left, t.base)
	for offset < len(t.text) && isBlank(t.text[offset]) {
		offset++
	}
	if offset == len(t.text) {
		fail(ast.Pos(offset+1), sqlerr.SyntaxError, "syntax error at end of input")
	}
	end := tokenEnd(t.text, offset)
	const shown = 60
	fail(ast.Pos(offset+1), sqlerr.SyntaxError, `syntax error at or near "%s"`, strings.ToValidUTF8(t.text[offset:min(end, offset+shown)], ""))
}

func check(err error) {
	if err != nil {
		panic(guard.Abort{Err: err})
	}
}

func fail(at ast.Pos, code sqlerr.Code, format string, args ...any) {
	check(sqlerr.New(code, format, args...).At(int(at)))
}

func refuse(at ast.Pos, feature, hint string) {
	check(sqlerr.Unsupported("%s in the MySQL dialect", feature).WithHint("%s", hint).At(int(at)))
}

const (
	leaveOut    = "Leave it out."
	useNative   = "SET sql_dialect = 'postgres' gives the server's own grammar."
	useSubquery = "Choose the rows with WHERE and a subquery."
)

// refuseIf refuses a clause that is present. It is placed at its first word, if that follows the last expression.
func (t *translator) refuseIf(present bool, feature, hint string) {
	if present {
		first, _, _ := strings.Cut(feature, " ")
		refuse(t.find(first), feature, hint)
	}
}

// find returns the place of the next token that is the word, or else that of the last expression.
func (t *translator) find(word string) ast.Pos {
	const reach = 4096
	for start, token := range tokens(t.text, max(int(t.near)-1, 0)) {
		if start > int(t.near)+reach {
			break
		}
		if strings.EqualFold(strings.Trim(token, "`"), word) {
			return ast.Pos(start + 1)
		}
	}
	return t.near
}

func tooDeep(at ast.Pos) {
	check(sqlerr.New(sqlerr.StatementTooComplex, "statement is nested more than %d levels deep, or chains more than %d tokens", parser.MaxDepth, maxChain).
		WithHint("Split the statement, or write a long chain as an IN or VALUES list.").At(int(at)))
}

// descend enters levels of the tree, which the caller must leave with ascend.
func (t *translator) descend(levels int) {
	if t.depth += levels; t.depth > parser.MaxDepth {
		tooDeep(t.near)
	}
}

func (t *translator) ascend(levels int) { t.depth -= levels }

func each[A, B any](list []A, translate func(A) B) (result []B) {
	result = slices.Grow(result, len(list))
	for _, item := range list {
		result = append(result, translate(item))
	}
	return result
}
