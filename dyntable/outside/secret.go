package outside

import (
	"maps"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
)

// Resolve returns some options with the present values of its secrets, and
// what keeps those and its other passwords out of messages.
func (o *Opener) Resolve(stored map[string]string) (options map[string]string, scrubber redact.Scrubber, _ error) {
	options = maps.Clone(stored)
	for key, value := range stored {
		name, named := catalog.SecretIn(value)
		if !named {
			scrubber.AddOption(key, value)
			continue
		}
		secret := o.Catalog().Secret(name)
		if secret == nil {
			return nil, scrubber, sqlerr.New(sqlerr.UndefinedObject, "secret %q does not exist", name)
		}
		options[key] = secret.Value
		scrubber.Add(secret.Value)
	}
	return options, scrubber, nil
}

// Scrub returns the failure of a plan without the passwords of the outside tables that it reads and writes.
func (o *Opener) Scrub(p *plan.Plan, err error) error {
	if err == nil {
		return nil
	}
	for _, id := range p.Tables() {
		if r := o.Catalog().Relations[id]; r != nil && r.Kind == catalog.OutsideTable {
			_, scrubber, _ := o.Resolve(r.Options) // A secret that is missing is in no message.
			err = scrubber.Error(err)
		}
	}
	return err
}
