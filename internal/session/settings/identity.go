package settings

import "streamsql/internal/catalog"

// The settings that say who a session is. The session checks a change, and makes it with [State.Assume].
const (
	Role                 = "role"
	SessionAuthorization = "session_authorization"
	isSuperuser          = "is_superuser"
	// NoRole is the value of Role while the session user is the current one.
	NoRole = "none"
)

// User is a role as it was when a session took it on.
type User struct {
	ID        catalog.ID
	Name      string
	Superuser bool
}

// Identity is who a session is.
type Identity struct {
	// Session is the user that logged in, unless SET SESSION AUTHORIZATION has named another.
	// Current is the one whose rights apply.
	Session, Current User
}

// Assume changes who the session is, if local then only until [State.Commit].
func (s *State) Assume(who Identity, local bool) {
	as := func(v *Values) *Values {
		next := *v
		next.Identity = who
		return &next
	}
	if s.Values = as(s.Values); !local {
		s.lasting = as(s.lasting)
	}
}

// resetIdentity resets a setting that is a part of the identity, and reports whether it is one.
func (s *State) resetIdentity(name string, local bool) bool {
	switch {
	case name == SessionAuthorization, name == Role && s.Session.ID == s.initial.Session.ID:
		s.Assume(s.initial.Identity, local)
	case name == Role:
		s.Assume(Identity{s.Session, s.Session}, local)
	default:
		return false
	}
	return true
}

func (who Identity) get(name string) (value string, ok bool) {
	switch {
	case name == SessionAuthorization:
		return who.Session.Name, true
	case name == Role && who.Current.ID != who.Session.ID:
		return who.Current.Name, true
	case name == isSuperuser:
		return OnOff(who.Current.Superuser), true
	}
	return "", false
}
