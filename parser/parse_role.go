package parser

import (
	"slices"

	"streamsql/parser/ast"
)

// accessStatement reads the rest of a CREATE, ALTER or DROP of roles or of what they may do.
// For any other object it reads nothing, and returns nil.
func (p *parser) accessStatement(verb string) ast.Statement {
	switch {
	case verb == "alter" && p.acceptSeq("default", "privileges"):
		return p.defaultPrivileges()
	case verb == "drop" && p.acceptSeq("owned", "by"):
		return &ast.Owned{Roles: p.roles(), Cascade: p.cascade()}
	case p.isSeq("user", "mapping", "for"):
		p.refuse(p.pos(), "USER MAPPING", outsideHint)
	}
	switch noun := p.acceptAny("role", "user", "group"); {
	case noun == "":
		return nil
	case verb == "drop":
		return &ast.DropRole{IfExists: p.ifExists(), Names: p.roles()}
	case verb == "alter":
		return p.alterRole()
	default:
		s := &ast.CreateRole{Name: p.role(), Options: p.roleOptions()}
		if noun == "user" && !slices.ContainsFunc(s.Options, func(o ast.Option) bool { return o.Key == "login" || o.Key == "nologin" }) {
			s.Options = append(s.Options, ast.Option{Pos: s.Name.Pos, Key: "login"})
		}
		return s
	}
}

func (p *parser) role() ast.Ident {
	if p.is("current_user") || p.is("current_role") || p.is("session_user") {
		return p.label()
	}
	return p.ident()
}

func (p *parser) roles() []ast.Ident {
	return list(p, func(p *parser) ast.Ident {
		p.acceptNoise("group")
		return p.role()
	})
}

func (p *parser) roleOptions() (options []ast.Option) {
	p.sensitive = true
	for p.accept("with"); !p.atEnd(); {
		o := ast.Option{Pos: p.pos()}
		switch {
		case p.accept("password"), p.acceptSeq("encrypted", "password"):
			if o.Key, o.ValuePos = "password", p.pos(); !p.accept("null") {
				o.Kind, o.Value = ast.OptionString, p.str()
			}
		case p.acceptSeq("connection", "limit"):
			o.Key, o.Kind, o.ValuePos, o.Value = "connection limit", ast.OptionNumber, p.pos(), p.signedNumber()
		case p.acceptSeq("valid", "until"):
			o.Key, o.Kind, o.ValuePos, o.Value = "valid until", ast.OptionString, p.pos(), p.str()
		case p.acceptSeq("in", "role"), p.acceptSeq("in", "group"):
			o.Key, o.Kind, o.List = "in role", ast.OptionList, p.roles()
		case p.accept("role"), p.accept("user"):
			o.Key, o.Kind, o.List = "role", ast.OptionList, p.roles()
		case p.accept("admin"):
			o.Key, o.Kind, o.List = "admin", ast.OptionList, p.roles()
		default:
			o.Key = p.ident().Name
		}
		options = append(options, o)
	}
	return options
}

func (p *parser) alterRole() ast.Statement {
	if p.is("all") {
		p.refuse(p.pos(), "ALTER ROLE ALL", "Name each role.")
	}
	s := &ast.AlterRole{Name: p.role()}
	switch {
	case p.isSeq("in", "database"):
		p.refuse(p.pos(), "ALTER ROLE ... IN DATABASE", "There is one database. Leave the clause out.")
	case p.acceptSeq("rename", "to"):
		s.To = p.role()
	case p.is("set"):
		s.Setting = p.nested((*parser).set)
	case p.is("reset"):
		s.Setting = p.nested((*parser).reset)
	case p.isSeq("add", "user"), p.isSeq("drop", "user"):
		revoke := p.takeText() == "drop"
		p.next()
		return &ast.GrantRole{Revoke: revoke, Roles: []ast.Ident{s.Name}, Members: p.roles()}
	default:
		s.Options = p.roleOptions()
	}
	return s
}

func (p *parser) reassignOwned() ast.Statement {
	p.expect("reassign", "owned", "by")
	s := &ast.Owned{Roles: p.roles()}
	p.expect("to")
	s.To = p.role()
	return s
}

const grantOptionHint = "An object's owner grants its privileges. To share that, make a group the owner."

// privileges reads from GRANT or REVOKE up to ON, TO or FROM.
func (p *parser) privileges() (s *ast.Grant, admin bool) {
	s = &ast.Grant{Revoke: p.expectAny("grant", "revoke") == "revoke"}
	if p.isSeq("grant", "option", "for") {
		p.refuse(p.pos(), "GRANT OPTION FOR", grantOptionHint)
	}
	admin = s.Revoke && p.acceptSeq("admin", "option", "for")
	if p.accept("all") {
		p.accept("privileges")
	} else {
		s.Privileges = list(p, (*parser).label)
	}
	if p.is("(") {
		p.refuse(p.pos(), "a privilege on a column", "Grant it on a view that has only those columns.")
	}
	return s, admin
}

func (p *parser) grantees(revoke bool) []ast.Ident {
	if revoke {
		p.expect("from")
	} else {
		p.expect("to")
	}
	grantees := p.roles()
	switch {
	case p.isSeq("with", "grant", "option"):
		p.refuse(p.pos(), "WITH GRANT OPTION", grantOptionHint)
	case p.isSeq("granted", "by"):
		p.refuse(p.pos(), "GRANTED BY", grantOptionHint)
	case p.isSeq("with", "inherit"), p.isSeq("with", "set"):
		p.refuse(p.pos(), "an INHERIT or SET option of a membership", "Give the member the attribute INHERIT or NOINHERIT.")
	case revoke:
		p.cascade() // No grant depends on another.
	}
	return grantees
}

var (
	grantKinds = map[string]ast.ObjectKind{
		"table": ast.ObjectTable, "schema": ast.ObjectSchema, "database": ast.ObjectDatabase,
		"function": ast.ObjectFunction, "routine": ast.ObjectFunction, "sequence": ast.ObjectSequence,
	}
	pluralKinds = map[string]ast.ObjectKind{
		"tables": ast.ObjectTable, "schemas": ast.ObjectSchema, "functions": ast.ObjectFunction, "routines": ast.ObjectFunction,
		"sequences": ast.ObjectSequence,
	}
)

func (p *parser) pluralKind() ast.ObjectKind {
	kind, ok := pluralKinds[p.tok.key()]
	if !ok {
		p.unexpected()
	}
	p.next()
	return kind
}

func (p *parser) grant() ast.Statement {
	s, admin := p.privileges()
	if s.Privileges != nil && (admin || !p.is("on")) {
		members := p.grantees(s.Revoke)
		admin = admin || !s.Revoke && p.acceptSeq("with", "admin", "option")
		return &ast.GrantRole{Revoke: s.Revoke, Admin: admin, Roles: s.Privileges, Members: members}
	}
	if p.expect("on"); p.accept("all") {
		if p.is("schemas") {
			p.unexpected()
		}
		s.Kind = p.pluralKind()
		p.expect("in", "schema")
		s.Schemas = list(p, (*parser).ident)
	} else {
		if s.Kind = ast.ObjectTable; p.is("table") || p.peek(1).isName() {
			if s.Kind = grantKinds[p.tok.key()]; s.Kind == "" {
				p.refuseAny("a privilege on a ", refusedObjects)
			}
			p.next()
		}
		s.Objects = list(p, func(p *parser) ast.Object { return p.object(s.Kind) })
	}
	s.Grantees = p.grantees(s.Revoke)
	return s
}

func (p *parser) defaultPrivileges() ast.Statement {
	s := &ast.DefaultPrivileges{}
	var schemas []ast.Ident
	for !p.is("grant") && !p.is("revoke") {
		if p.acceptSeq("in", "schema") {
			schemas = append(schemas, list(p, (*parser).ident)...)
			continue
		}
		p.expect("for")
		p.expectAny("role", "user")
		s.Creators = append(s.Creators, p.roles()...)
	}
	s.Grant = p.nested(func(p *parser) ast.Statement {
		g, admin := p.privileges()
		if admin {
			p.unexpected()
		}
		p.expect("on")
		g.Kind, g.Schemas = p.pluralKind(), schemas
		g.Grantees = p.grantees(g.Revoke)
		return g
	}).(*ast.Grant)
	return s
}
