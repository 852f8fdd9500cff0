// Package settings holds what SET changes and SHOW prints.
//
// A [State] is a small value whose copies are independent, so a transaction or a
// savepoint remembers the settings by keeping one.
package settings

import (
	"maps"
	"slices"
	"strings"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
	"streamsql/parser/mysql"
)

// Values is one version of every setting. It is never changed.
type Values struct {
	// text has the settings that were given a value, by lower-case name.
	text map[string]string

	// The other fields are the settings that every statement needs, parsed.
	DefaultIsolation                                                       string
	DefaultReadOnly                                                        bool
	Zone                                                                   *time.Location
	SearchPath                                                             []string
	StatementTimeout                                                       time.Duration
	LockTimeout, TransactionTimeout, IdleTimeout, IdleInTransactionTimeout time.Duration
	MaxQueryMemory                                                         int64
	Identity
}

// State is a session's settings.
type State struct {
	// Values are those in force.
	*Values
	// lasting leaves out SET LOCAL. initial is what RESET goes back to.
	lasting, initial *Values
}

// New returns the default settings, for a session of a user.
func New(user User) State {
	defaults := &Values{
		text: map[string]string{}, Identity: Identity{user, user},
		Zone: time.UTC, DefaultIsolation: byName[DefaultIsolation].value, SearchPath: []string{"public"},
	}
	return State{Values: defaults, lasting: defaults, initial: defaults}
}

// Begin makes the present values those that RESET goes back to.
func (s *State) Begin() { s.initial = s.Values }

// Set changes a setting, if local then only until [State.Commit]. It reports
// whether the setting has any effect here.
func (s *State) Set(name, value string, local bool) (effective bool, err error) {
	if strings.EqualFold(name, flinkTimeZone) {
		value = javaZone(value)
	}
	name = canonical(name)
	d, err := changeable(name)
	if err != nil {
		return false, err
	}
	if value, err = d.check(d.name, value); err != nil {
		return false, err
	}
	s.assign(name, value, local)
	return !d.inert || value == d.value && value != "", nil
}

// Reset gives a setting the value that it had when the session began.
func (s *State) Reset(name string, local bool) error {
	name = canonical(name)
	if _, err := changeable(name); err != nil || s.resetIdentity(name, local) {
		return err
	}
	value, _ := s.initial.Get(name)
	s.assign(name, value, local)
	return nil
}

// ResetAll resets every setting but who the session is.
func (s *State) ResetAll() {
	now, lasting := s.Identity, s.lasting.Identity
	if s.Discard(); now != s.Identity || lasting != s.Identity {
		s.Assume(lasting, false)
		s.Assume(now, true)
	}
}

// Discard resets every setting.
func (s *State) Discard() { s.Values, s.lasting = s.initial, s.initial }

// Dialects returns the dialect in force, and the one that RESET goes back to. The default may be empty.
func (s *State) Dialects() (current, initial string) {
	return s.text[mysql.Setting], s.initial.text[mysql.Setting]
}

// Commit ends the effect of SET LOCAL.
func (s *State) Commit() { s.Values = s.lasting }

func (s *State) assign(name, value string, local bool) {
	s.Values = s.with(name, value)
	if !local {
		s.lasting = s.lasting.with(name, value)
	}
}

// with returns a copy of v with one checked value changed.
func (v *Values) with(name, value string) *Values {
	next := *v
	next.text = maps.Clone(v.text)
	next.text[name] = value
	switch name {
	case timeZone:
		next.Zone, _ = datetime.Zone(value)
	case searchPath:
		next.SearchPath, _ = splitNames(value)
	case DefaultIsolation:
		next.DefaultIsolation = value
	case DefaultReadOnly:
		next.DefaultReadOnly = value == OnOff(true)
	case statementTimeout:
		next.StatementTimeout, _ = option.ParseDuration(value)
	case lockTimeout:
		next.LockTimeout, _ = option.ParseDuration(value)
	case transactionTimeout:
		next.TransactionTimeout, _ = option.ParseDuration(value)
	case idleTimeout:
		next.IdleTimeout, _ = option.ParseDuration(value)
	case idleInTransaction:
		next.IdleInTransactionTimeout, _ = option.ParseDuration(value)
	case MaxQueryMemory:
		next.MaxQueryMemory, _ = option.ParseSize(value)
	}
	return &next
}

// Get returns a setting as SHOW prints it.
func (v *Values) Get(name string) (value string, ok bool) {
	name = canonical(name)
	if value, ok = v.get(name); ok {
		return value, true
	}
	if value, ok = v.text[name]; ok {
		return value, true
	}
	d, ok := byName[name]
	return d.value, ok
}

// PlansAs reports whether a statement means the same under both versions.
func (v *Values) PlansAs(o *Values) bool {
	return v == o || v.Zone == o.Zone && v.Current.ID == o.Current.ID && slices.Equal(v.SearchPath, o.SearchPath)
}

// Shows reports whether client_min_messages lets a message of the severity through.
func (v *Values) Shows(severity string) bool {
	least, _ := v.Get(clientMinMessages)
	return slices.Index(messageLevels, strings.ToLower(severity)) >= slices.Index(messageLevels, least)
}

// Report calls report for each setting that clients are told of and whose value
// is not that in before, which may be nil.
func (v *Values) Report(before *Values, report func(name, value string)) {
	for _, d := range definitions {
		if !d.reported {
			continue
		}
		value, _ := v.Get(d.name)
		if before != nil {
			if old, _ := before.Get(d.name); old == value {
				continue
			}
		}
		report(d.name, value)
	}
}

// Names returns the name of every setting that has a value, in order.
func (v *Values) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(byName)), slices.Collect(maps.Keys(v.text)))
	slices.Sort(names)
	names = slices.Compact(names)
	for i, name := range names {
		names[i] = Spelling(name)
	}
	return names
}

// Spelling returns a setting's name as SHOW heads its column.
func Spelling(name string) string {
	if d, ok := byName[name]; ok {
		return d.name
	}
	return name
}

// Unrecognized is the error for a name that is no setting.
func Unrecognized(name string) error {
	err := sqlerr.New(sqlerr.UndefinedObject, "unrecognized configuration parameter %q", name)
	if nearest, near := option.Nearest(name, slices.Sorted(maps.Keys(byName))); near {
		return err.WithHint("Did you mean %q?", nearest)
	}
	return err
}
