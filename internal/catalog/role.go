package catalog

import "slices"

// The roles that always exist, with PostgreSQL's OIDs.
const (
	// Public stands for every role in a grant.
	Public ID = 0
	// FirstRole is the superuser that a new server has. It owns whatever has no other owner.
	FirstRole     ID = 10
	Monitor       ID = 3373
	ReadAllStats  ID = 3375
	SignalBackend ID = 4200
	Checkpointer  ID = 4544
	ReadAllData   ID = 6181
	WriteAllData  ID = 6182
)

// FirstRoleName is the name of [FirstRole].
const FirstRoleName = "streamsql"

// Role is a user or a group of users.
type Role struct {
	ID                                      ID
	Name                                    string
	Superuser, Login, CreateRole, NoInherit bool `json:",omitempty"`
	// Verifier checks the password, in PostgreSQL's form for SCRAM-SHA-256. It is empty if there is none.
	Verifier string `json:",omitempty"`
	// ValidUntil is when the password expires, in microseconds.
	ValidUntil      *int64 `json:",omitempty"`
	ConnectionLimit *int   `json:",omitempty"`
	// Settings are the defaults of its sessions.
	Settings map[string]string `json:",omitempty"`
	MemberOf []Membership      `json:",omitempty"`
	// Defaults say who may use the objects that it creates.
	Defaults []DefaultGrants `json:",omitempty"`
}

// Membership puts a role into another. With Admin it may put others there too.
type Membership struct {
	Role  ID
	Admin bool `json:",omitempty"`
}

// DefaultGrants are what ALTER DEFAULT PRIVILEGES has set. Those for one schema
// add to those for all, which have the Schema 0 and replace the class's own.
type DefaultGrants struct {
	Class  Class
	Schema ID
	Grants Grants
}

func builtInRoles() map[ID]*Role {
	roles := map[ID]*Role{}
	for _, r := range []*Role{
		{ID: FirstRole, Name: FirstRoleName, Superuser: true, Login: true, CreateRole: true},
		{ID: Monitor, Name: "pg_monitor", MemberOf: []Membership{{Role: ReadAllStats}}},
		{ID: ReadAllStats, Name: "pg_read_all_stats"},
		{ID: SignalBackend, Name: "pg_signal_backend"},
		{ID: Checkpointer, Name: "pg_checkpoint"},
		{ID: ReadAllData, Name: "pg_read_all_data"},
		{ID: WriteAllData, Name: "pg_write_all_data"},
	} {
		roles[r.ID] = r
	}
	return roles
}

// Role returns the role of that name, or nil.
func (c *Catalog) Role(name string) *Role {
	for _, r := range c.Roles {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// RoleName is empty if there is no such role.
func (c *Catalog) RoleName(id ID) string {
	if r := c.Roles[id]; r != nil {
		return r.Name
	}
	return ""
}

// IsMember reports whether a role is another, or is in it, even through others.
func (c *Catalog) IsMember(member, of ID) bool { return slices.Contains(c.groups(member, false), of) }

// groups returns a role and those that it is in. With inherited, it stops at any that does not inherit.
func (c *Catalog) groups(role ID, inherited bool) []ID {
	found := []ID{role}
	for i := 0; i < len(found); i++ {
		r := c.Roles[found[i]]
		if r == nil || inherited && r.NoInherit {
			continue
		}
		for _, m := range r.MemberOf {
			if !slices.Contains(found, m.Role) {
				found = append(found, m.Role)
			}
		}
	}
	return found
}
