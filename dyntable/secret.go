package dyntable

import (
	"maps"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/redact"
	"streamsql/internal/sqlerr"
)

// resolve returns some options with the present values of its secrets, and
// what keeps those and its other passwords out of messages.
func (e *Engine) resolve(stored map[string]string) (options map[string]string, scrubber redact.Scrubber, _ error) {
	options = maps.Clone(stored)
	for key, value := range stored {
		name, named := catalog.SecretIn(value)
		if !named {
			scrubber.AddOption(key, value)
			continue
		}
		secret := e.Catalog().Secret(name)
		if secret == nil {
			return nil, scrubber, sqlerr.New(sqlerr.UndefinedObject, "secret %q does not exist", name)
		}
		options[key] = secret.Value
		scrubber.Add(secret.Value)
	}
	return options, scrubber, nil
}

// scrub returns the failure of a plan without the passwords of the outside tables that it reads and writes.
func (e *Engine) scrub(p *plan.Plan, err error) error {
	if err == nil {
		return nil
	}
	ids := relationsOf(nil, p)
	for _, output := range p.Outputs {
		ids = append(ids, output.Target)
	}
	for _, id := range ids {
		if r := e.Catalog().Relations[id]; r != nil && r.Kind == catalog.OutsideTable {
			_, scrubber, _ := e.resolve(r.Options) // A secret that is missing is in no message.
			err = scrubber.Error(err)
		}
	}
	return err
}
