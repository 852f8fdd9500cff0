package catalog

import (
	"fmt"
	"strings"

	"streamsql/changelog"
)

// Function is a scalar SQL function.
type Function struct {
	ID         ID
	Schema     string
	Name       string
	Parameters []changelog.Column
	Returns    changelog.Type
	Strict     bool `json:",omitempty"`
	Temporary  bool `json:",omitempty"`
	Body       Bound
	DependsOn  []Dependency `json:",omitempty"`
	Comment    string       `json:",omitempty"`
}

// Signature returns the name and the parameters' types, as in f(integer,text).
func (f *Function) Signature() string {
	types := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		types[i] = p.Type.Base().String()
	}
	return fmt.Sprintf("%s(%s)", f.Name, strings.Join(types, ","))
}
