package function

import (
	"fmt"
	"runtime"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// PostgresVersion is the release of PostgreSQL whose behaviour the functions follow.
const PostgresVersion = "18.0"

func init() {
	register("System information", func(f *family) {
		f.add("version", "The PostgreSQL release that the server follows, and its platform.", func0(tText, func() string {
			return fmt.Sprintf("PostgreSQL %s (streamsqld) on %s-%s, compiled by %s, 64-bit", PostgresVersion, runtime.GOARCH, runtime.GOOS, runtime.Version())
		}))
		f.add("getdatabaseencoding, pg_client_encoding", "Always UTF8.", func0(spanCodec(changelog.Identifier.Type()), func() string { return "UTF8" }))
		f.add("pg_typeof, typeof", "The name of a value's type.", inlined(types{expr.AnyType}, changelog.RegType.Type(), func(args []*expr.Expr) (*expr.Expr, error) {
			name := changelog.NewVector(changelog.RegType.Type())
			name.AppendText(expr.TypeName(args[0].Type))
			return expr.Constant(name, 0), nil
		}))
		f.add("current_setting", "A setting of the session. With true, one that does not exist is NULL.", perSite(func(s *expr.Site) body {
			return try2(tText, tBool, tText, func(name string, missingOK bool) (string, *sqlerr.Error) { return setting(s.Env, name, missingOK) })
		}).defaults("false").ofSession())
		f.add("current_schema", "The first schema of the search path that exists.", sessionFact("current_schema"))
		f.add("current_database, current_catalog", "The name of the database.", sessionFact("current_database"))
		f.add("current_user, current_role, user", "The name of the role whose rights apply.", sessionFact("current_user"))
		f.add("session_user", "The name of the user that logged in.", sessionFact("session_user"))
	})
}

func setting(env *expr.Env, name string, missingOK bool) (string, *sqlerr.Error) {
	if env.Setting == nil {
		return "", sqlerr.Unsupported(`reading "%s" in a continuous query`, name).WithHint("Write its value as a literal.")
	}
	value, ok := env.Setting(name)
	if !ok && !missingOK {
		return "", sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
	}
	return orNull(value, ok)
}

func sessionFact(name string) body {
	return rowwise(nil, tText.Type, func(s *expr.Site) rowFunc {
		return func(out *changelog.Vector, _ []*changelog.Vector, _ int) *sqlerr.Error {
			value, err := setting(s.Env, name, true)
			out.AppendText(value)
			return err
		}
	}).ofSession()
}
