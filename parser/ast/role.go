package ast

// In these statements a role's name may be public, current_user, current_role or session_user.

// CreateRole is CREATE ROLE, USER or GROUP. CREATE USER has the option login unless it says nologin.
type CreateRole struct {
	Source
	Name Ident
	// Options are words such as login and nosuperuser, or else password (which has no
	// value for NULL), "connection limit", "valid until", or the lists "in role", role and admin.
	Options []Option
}

// AlterRole is ALTER ROLE, USER or GROUP. It has Options as in CreateRole, or one of the other fields.
type AlterRole struct {
	Source
	Name    Ident
	Options []Option
	// To is the name after RENAME TO.
	To Ident
	// Setting is a *Set or a *Reset.
	Setting Statement
}

// DropRole is DROP ROLE, USER or GROUP.
type DropRole struct {
	Source
	Names    []Ident
	IfExists bool
}

// Grant is a GRANT or REVOKE of privileges.
type Grant struct {
	Source
	Revoke bool
	// Privileges is nil for ALL.
	Privileges []Ident
	// Kind is ObjectTable for a relation of any kind.
	Kind    ObjectKind
	Objects []Object
	// Schemas replace Objects in ON ALL ... IN SCHEMA.
	Schemas  []Ident
	Grantees []Ident
}

// GrantRole is a GRANT or REVOKE of membership. A REVOKE with Admin takes only the admin option.
type GrantRole struct {
	Source
	Revoke, Admin  bool
	Roles, Members []Ident
}

// DefaultPrivileges is ALTER DEFAULT PRIVILEGES. Its Grant has no Objects.
type DefaultPrivileges struct {
	Source
	Creators []Ident
	Grant    *Grant
}

// Owned is DROP OWNED or, with To, REASSIGN OWNED.
type Owned struct {
	Source
	Roles   []Ident
	To      Ident
	Cascade bool
}
