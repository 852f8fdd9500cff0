package ddl

import (
	"maps"
	"slices"

	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (d *draft) createSecret(s *ast.CreateSecret) error {
	d.Tag = "CREATE SECRET"
	if s.Name.Schema != "" {
		return sqlerr.Unsupported("a schema in the name of a secret").
			WithHint("A secret belongs to the whole database. Leave the schema out.").At(s.Name.Position())
	}
	switch old := d.catalog.Secret(s.Name.Name); {
	case old == nil:
		id := d.catalog.NewID()
		d.catalog.Secrets[id] = &catalog.Secret{ID: id, Name: s.Name.Name, Value: s.Value}
	case s.OrReplace && !s.IfNotExists:
		d.setSecret(old, s.Value)
	default:
		return d.skip(s.IfNotExists, sqlerr.New(sqlerr.DuplicateObject, "secret %q already exists", old.Name))
	}
	return nil
}

func (d *draft) findSecret(name string) (*catalog.Secret, error) {
	switch secret := d.catalog.Secret(name); {
	case secret != nil && secret.Uncommitted:
		return nil, sqlerr.New(sqlerr.LockNotAvailable, "an open transaction of another session is creating secret %q", name)
	case secret != nil:
		return secret, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "secret %q does not exist", name).WithHint("SHOW SECRETS lists the secrets.")
}

func (d *draft) alterSecret(secret *catalog.Secret, action ast.AlterAction) error {
	set, ok := action.(*ast.SetSecret)
	if !ok {
		return unsuitable(action, "secret", secret.Name)
	}
	d.setSecret(secret, set.Value)
	return nil
}

func (d *draft) setSecret(old *catalog.Secret, value string) {
	if old.Value == value {
		return
	}
	d.catalog.Secrets[old.ID] = &catalog.Secret{ID: old.ID, Name: old.Name, Value: value}
	usage := d.usage()
	for _, table := range usage[old.ID] {
		for _, u := range usage[table.user.id] {
			if job := d.catalog.Jobs[u.user.id]; job != nil && !job.Bounded && !job.Paused {
				notice := sqlerr.Notice("job %q takes the new value of secret %q when it next connects", job.Name, old.Name)
				d.Notices = append(d.Notices, notice.WithHint("To make it connect now, pause and resume it."))
			}
		}
	}
}

// secretsOf returns the secrets that a table's options name.
func (d *draft) secretsOf(r *catalog.Relation) (uses []catalog.Dependency) {
	for value := range maps.Values(r.Options) {
		if name, named := catalog.SecretIn(value); named && d.catalog.Secret(name) != nil {
			uses = append(uses, catalog.Dependency{ID: d.catalog.Secret(name).ID})
		}
	}
	return mergeUses(uses)
}

// checkSecrets fails if a table names a secret that the draft lacks.
func (d *draft) checkSecrets(r *catalog.Relation) error {
	for _, value := range slices.Sorted(maps.Values(r.Options)) {
		if name, named := catalog.SecretIn(value); named {
			if _, err := d.findSecret(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func describeSecret(secret *catalog.Secret) string {
	return "secret " + keyword.QuoteIdent(secret.Name)
}
