package function

import (
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/jsonpath"
	"streamsql/internal/sqlerr"
)

func init() {
	register(jsonFamily, declarePathFunctions)
	register(jsonFamily, declareJSONQueries)
}

// pathQuery runs the path in a call's second argument on the document in its
// first, with the variables in its third. It keeps the last path compiled.
type pathQuery struct {
	text  string
	path  *jsonpath.Path
	items []jsonb.Value
}

func (q *pathQuery) compile(text string) (err *sqlerr.Error) {
	if q.path == nil || text != q.text {
		q.text = strings.Clone(text)
		q.path, err = jsonpath.Parse(q.text)
	}
	return err
}

func (q *pathQuery) run(args []*changelog.Vector, i int) (err *sqlerr.Error) {
	q.items = q.items[:0]
	if err := q.compile(args[1].Text(i)); err != nil {
		return err
	}
	if args[0].Type.Kind.IsText() {
		if err := jsonb.Validate(args[0].Bytes(i)); err != nil {
			return err
		}
	}
	q.items, err = q.path.Query(q.items, jsonb.Of(args[0].Bytes(i)), args[2].Bytes(i))
	return err
}

// runSilently is run for a call whose fourth argument says whether to ignore a document's errors.
func (q *pathQuery) runSilently(args []*changelog.Vector, i int) (ignored bool, err *sqlerr.Error) {
	if jsonb.Value(args[2].Bytes(i)).Kind() != jsonb.Object {
		return false, sqlerr.New(sqlerr.InvalidParameterValue, `"vars" argument is not an object`)
	}
	if err = q.run(args, i); err != nil && args[3].IsTrue(i) && jsonpath.Suppressible(err) {
		return true, nil
	}
	return false, err
}

// pathResult adds a function's result, given the items that were found, and whether an error was ignored.
type pathResult func(out *changelog.Vector, items []jsonb.Value, ignored, silent bool) *sqlerr.Error

func declarePathFunctions(f *family) {
	params := types{tJSONB.Type, tText.Type, tJSONB.Type, tBool.Type}
	signed := func(b body) body { return b.named("target", "path", "vars", "silent").defaults("{}", "false") }
	scalar := func(result changelog.Type, finish pathResult) body {
		return signed(rowwise(params, result, func(*expr.Site) rowFunc {
			var q pathQuery
			return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
				ignored, err := q.runSilently(args, i)
				if err != nil {
					return err
				}
				return finish(out, q.items, ignored, args[3].IsTrue(i))
			}
		}))
	}
	f.add("jsonb_path_exists, jsonb_path_exists_tz", "Whether a JSON path finds anything.", scalar(tBool.Type, pathExists))
	f.add("jsonb_path_match, jsonb_path_match_tz", "The result of a JSON path that is a predicate.", scalar(tBool.Type, pathMatch))
	f.add("jsonb_path_query_first, jsonb_path_query_first_tz", "The first item that a JSON path finds.", scalar(tJSONB.Type, pathFirst))
	f.add("jsonb_path_query_array, jsonb_path_query_array_tz", "The items that a JSON path finds, as an array.", scalar(tJSONB.Type, pathArray))
	f.add("jsonb_path_query, jsonb_path_query_tz", "The items that a JSON path finds.", signed(generated(params, tJSONB.Type, func(*expr.Site) expr.Generator {
		var q pathQuery
		return jsonGenerator(func(_ []jsonb.Value, args []*changelog.Vector, row int) ([]jsonb.Value, *sqlerr.Error) {
			_, err := q.runSilently(args, row)
			return q.items, err
		})
	})))
	for operator, name := range map[string]string{"@?": "jsonb_path_exists", "@@": "jsonb_path_match"} {
		f.add(operator, "The same as "+name+", but NULL if the document does not fit the path.",
			inlined(params[:2], tBool.Type, func(args []*expr.Expr) (*expr.Expr, error) {
				return expr.Call(name, args[0], args[1], expr.Literal("{}"), expr.Bool(true))
			}))
	}
}

func pathExists(out *changelog.Vector, items []jsonb.Value, ignored, _ bool) *sqlerr.Error {
	if ignored {
		return expr.ErrNull
	}
	out.AppendBool(len(items) > 0)
	return nil
}

func pathMatch(out *changelog.Vector, items []jsonb.Value, _, silent bool) *sqlerr.Error {
	switch single := len(items) == 1; {
	case single && items[0].Kind() == jsonb.Bool:
		out.AppendBool(items[0].IsTrue())
		return nil
	case single && items[0].Kind() == jsonb.Null || silent:
		return expr.ErrNull
	}
	return sqlerr.New(jsonpath.CodeSingleton, "single boolean result is expected")
}

func pathFirst(out *changelog.Vector, items []jsonb.Value, _, _ bool) *sqlerr.Error {
	if len(items) == 0 {
		return expr.ErrNull
	}
	out.AppendBytes(items[0])
	return nil
}

func pathArray(out *changelog.Vector, items []jsonb.Value, _, _ bool) *sqlerr.Error {
	return appendWrapped(out, items)
}

// appendWrapped adds the array of the items, which may nest more deeply than any of them.
func appendWrapped(out *changelog.Vector, items []jsonb.Value) *sqlerr.Error {
	size := 0
	for _, item := range items {
		if size += len(item); size > changelog.MaxValueBytes {
			return changelog.ErrTooLarge
		}
	}
	return out.AppendGrown(jsonb.AppendCanonical(out.Data, jsonb.AppendArray(make([]byte, 0, size+2*len(items)+2), items)))
}

// The arguments of the SQL/JSON query functions that follow the document, the path and the variables.
const (
	argOnEmpty = 3 + iota
	argOnError
	argWrapper
)

var (
	errNoItem    = sqlerr.New("22035", "no SQL/JSON item found for specified path")
	errManyItems = sqlerr.New("22034", "JSON path expression must return single item")
	errNotScalar = sqlerr.New("2203F", "JSON path expression in JSON_VALUE must return single scalar item")
)

// declareJSONQueries declares JSON_VALUE and its kin. A behavior is "null" or
// "error", or for JSON_EXISTS "false", "true", "unknown" or "error".
func declareJSONQueries(f *family) {
	text := tText.Type
	for _, doc := range (types{tJSONB.Type, tJSON.Type, text}) {
		f.add("json_value", "The scalar that a JSON path finds, as text.",
			jsonQuery(types{doc, text, tJSONB.Type, text, text}, text, scalarItem).defaults("{}", "null", "null"))
		f.add("json_query", "The value that a JSON path finds, wrapped in an array as asked.",
			jsonQuery(types{doc, text, tJSONB.Type, text, text, text}, tJSONB.Type, wrappedItems).defaults("{}", "null", "null", "without"))
		f.add("json_exists", "Whether a JSON path finds anything.",
			rowwise(types{doc, text, tJSONB.Type, text}, tBool.Type, jsonExists).defaults("{}", "false"))
	}
}

// itemsResult adds the result for the items that a path found, of which there is at least one.
type itemsResult func(out *changelog.Vector, items []jsonb.Value, args []*changelog.Vector, i int) *sqlerr.Error

func jsonQuery(params types, result changelog.Type, finish itemsResult) body {
	return rowwise(params, result, func(*expr.Site) rowFunc {
		var q pathQuery
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			behavior, err := argOnError, q.run(args, i)
			if err == nil && len(q.items) == 0 {
				behavior, err = argOnEmpty, errNoItem
			} else if err == nil {
				err = finish(out, q.items, args, i)
			}
			if err != nil && jsonpath.Suppressible(err) && args[behavior].Text(i) != "error" {
				return expr.ErrNull
			}
			return err
		}
	})
}

func scalarItem(out *changelog.Vector, items []jsonb.Value, _ []*changelog.Vector, _ int) *sqlerr.Error {
	switch {
	case len(items) > 1:
		return errManyItems
	case !items[0].IsScalar():
		return errNotScalar
	case items[0].Kind() == jsonb.Null:
		return expr.ErrNull
	}
	out.AppendBytes(items[0].Text())
	return nil
}

func wrappedItems(out *changelog.Vector, items []jsonb.Value, args []*changelog.Vector, i int) *sqlerr.Error {
	switch wrapper := args[argWrapper].Text(i); {
	case wrapper == "unconditional" || wrapper == "conditional" && len(items) > 1:
		return appendWrapped(out, items)
	case len(items) > 1:
		return errManyItems
	}
	return out.AppendGrown(jsonb.AppendCanonical(out.Data, items[0]))
}

func jsonExists(*expr.Site) rowFunc {
	var q pathQuery
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		switch err, onError := q.run(args, i), args[3].Text(i); {
		case err == nil:
			out.AppendBool(len(q.items) > 0)
		case onError == "error" || !jsonpath.Suppressible(err):
			return err
		case onError == "unknown":
			return expr.ErrNull
		default:
			out.AppendBool(onError == "true")
		}
		return nil
	}
}
