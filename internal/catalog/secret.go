package catalog

import "strings"

// Secret is a value for options that is never shown. It belongs to the database, not to a schema.
type Secret struct {
	ID    ID
	Name  string
	Value string
	// Uncommitted marks one whose creation an open transaction can still undo.
	Uncommitted bool `json:",omitempty"`
}

// secretMark begins an option's value that names a secret. No SQL string can hold it.
const secretMark = "\x00"

// SecretOption returns the value of an option that is given as SECRET name.
func SecretOption(name string) string { return secretMark + name }

// SecretIn returns the secret that an option's value names, if it names one.
func SecretIn(value string) (name string, ok bool) { return strings.CutPrefix(value, secretMark) }

// Secret returns the secret of that name, or nil.
func (c *Catalog) Secret(name string) *Secret {
	for _, s := range c.Secrets {
		if s.Name == name {
			return s
		}
	}
	return nil
}
