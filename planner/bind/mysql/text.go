package mysql

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

func concat(args []*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return toText(args[0])
	}
	half := len(args) / 2
	return call("||", concat(args[:half]), concat(args[half:]))
}

// trim takes the string, what to remove, and from which side.
func trim(args []*expr.Expr) *expr.Expr {
	args = append(args, []*expr.Expr{nil, expr.Text(" "), expr.Text("BOTH")}[len(args):]...)
	return call("mysql_trim", each(args, toText)...)
}

func like(args []*expr.Expr) *expr.Expr {
	if args = each(args, toText); len(args) == 3 {
		args[1] = call("like_escape", args[1], args[2])
	}
	return call("~~", args[0], args[1])
}

func hex(e *expr.Expr) *expr.Expr {
	if classOf(e.Type) <= approximate {
		return call("hex", toBits(e))
	}
	return call("upper", call("encode", toBytes(e), expr.Text("hex")))
}

// textOrBytes is for the functions that count or hash bytes.
func textOrBytes(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == changelog.Bytea {
		return e
	}
	return toText(e)
}

// padding makes the result NULL for an empty string, with which nothing can be filled.
func padding(e *expr.Expr) *expr.Expr { return call("nullif", toText(e), expr.Text("")) }

func init() {
	define("concat", 1, many, concat)
	define("concat_ws", 2, many, func(args []*expr.Expr) *expr.Expr { return call("concat_ws", each(args, toText)...) })
	define("elt", 2, many, func(args []*expr.Expr) *expr.Expr {
		return call("elt", append([]*expr.Expr{toInt(args[0])}, each(args[1:], toText)...)...)
	})
	define("like", 2, 3, like)
	alias("regexp_like", "regexp", 0, toText, toText)

	alias("length, octet_length", "octet_length", 0, textOrBytes)
	alias("bit_length", "bit_length", 0, textOrBytes)
	alias("char_length, character_length", "char_length", 0, toText)
	alias("md5", "md5", 0, textOrBytes)
	alias("sha, sha1", "sha1", 0, toText)
	alias("crc32", "crc32", 0, toBytes)
	unary("hex", hex)
	alias("ascii", "mysql_ascii", 0, toText)
	alias("uuid", "uuid", 0)

	alias("upper, ucase", "mysql_upper", 0, toText)
	alias("lower, lcase", "mysql_lower", 0, toText)
	alias("reverse", "reverse", 0, toText)
	alias("replace", "replace", 0, toText, toText, toText)
	alias("repeat", "repeat", 0, toText, toCount)
	unary("space", func(e *expr.Expr) *expr.Expr { return call("repeat", expr.Text(" "), toCount(e)) })
	length := func(e *expr.Expr) *expr.Expr { return call("mysql_length", toCount(e)) }
	alias("lpad", "lpad", 0, toText, length, padding)
	alias("rpad", "rpad", 0, toText, length, padding)
	define("trim", 1, 3, trim)
	alias("ltrim", "ltrim", 0, toText)
	alias("rtrim", "rtrim", 0, toText)

	alias("substring, substr, mid", "mysql_substring", 1, toText, toCount, toCount)
	binary("left", func(s, n *expr.Expr) *expr.Expr { return call("mysql_substring", toText(s), integer(1), toCount(n)) })
	binary("right", func(s, n *expr.Expr) *expr.Expr {
		return call("right", toText(s), call("mysql_greatest", toCount(n), integer(0)))
	})
	alias("substring_index", "mysql_substring_index", 0, toText, toText, toCount)
	alias("instr", "strpos", 0, toText, toText)
	alias("locate, position", "mysql_locate", 1, toText, toText, toCount)
	alias("find_in_set", "mysql_find_in_set", 0, toText, toText)
	alias("strcmp", "mysql_strcmp", 0, toText, toText)

	unary("cast as binary", toBytes)
	define("cast as char", 1, 2, func(args []*expr.Expr) *expr.Expr {
		if args[0].Type.Kind == changelog.Bytea {
			args[0] = call("convert_from", args[0], expr.Text("UTF8"))
		}
		if len(args) == 1 {
			return toText(args[0])
		}
		return call("left", toText(args[0]), toCount(args[1]))
	})
}
