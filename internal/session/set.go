package session

import (
	"context"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/session/settings"
	"streamsql/parser/ast"
	"streamsql/pgwire"
)

// setting returns a setting as SHOW prints it, or one of the facts that functions
// such as current_user ask for.
func (s *session) setting(name string) (string, bool) {
	switch tx := s.tx; {
	case name == "current_user":
		return s.catalog().RoleName(s.settings.Current.ID), true
	case name == "session_user":
		return s.catalog().RoleName(s.settings.Session.ID), true
	case name == "current_database":
		return databaseName, true
	case name == "current_schema":
		schemas := s.catalog().Schemas
		for _, schema := range s.settings.SearchPath {
			if _, exists := schemas[schema]; exists {
				return schema, true
			}
		}
		return "", false
	case name == settings.Isolation && tx != nil:
		return string(tx.isolation), true
	case name == settings.ReadOnly && tx != nil:
		return settings.OnOff(tx.readOnly), true
	}
	return s.settings.Get(name)
}

func (s *session) set(tree *ast.Set) error {
	if len(tree.Values) == 0 {
		return s.settings.Reset(tree.Name, tree.Local)
	}
	value, err := settings.Join(tree.Name, tree.Values)
	if err != nil {
		return err
	}
	return s.assign(tree.Name, value, tree.Local)
}

func (s *session) assign(name, value string, local bool) error {
	if name == settings.Isolation || name == settings.ReadOnly {
		value, err := s.settings.Check(name, value)
		switch {
		case err != nil:
			return err
		case name == settings.Isolation:
			return s.tx.setModes(ast.TransactionModes{Isolation: ast.Isolation(value)})
		}
		on := value == settings.OnOff(true)
		return s.tx.setModes(ast.TransactionModes{ReadOnly: on, ReadWrite: !on})
	}
	effective, err := s.change(name, value, local)
	if err == nil && !effective {
		s.notice("setting %q has no effect here", name)
	}
	return err
}

// setConfig is the function set_config.
func (s *session) setConfig(name, value string, local bool) (string, error) {
	name = strings.ToLower(name)
	err := s.assign(name, value, local)
	value, _ = s.setting(name)
	return value, err
}

func (s *session) reset(name string) error {
	if name == "" {
		s.settings.ResetAll()
		return nil
	}
	return s.settings.Reset(name, false)
}

func (s *session) setTransaction(tree *ast.SetTransaction) error {
	modes := tree.Modes
	if !tree.Session {
		return s.tx.setModes(modes)
	}
	if modes.Isolation != "" {
		if err := s.assign(settings.DefaultIsolation, string(modes.Isolation), false); err != nil {
			return err
		}
	}
	if modes.ReadOnly || modes.ReadWrite {
		return s.assign(settings.DefaultReadOnly, settings.OnOff(modes.ReadOnly), false)
	}
	return nil
}

func (c *compiler) show(tree *ast.Show) (*compiled, error) {
	s := c.session
	if tree.Name == "" {
		return textResult("SHOW", []string{"name", "setting", "description"}, func(context.Context, call) (rows [][]string, _ error) {
			for _, name := range s.settings.Names() {
				value, _ := s.setting(name)
				rows = append(rows, []string{name, value, ""})
			}
			return rows, nil
		}), nil
	}
	return textResult("SHOW", []string{settings.Spelling(tree.Name)}, func(context.Context, call) ([][]string, error) {
		value, ok := s.setting(tree.Name)
		if !ok {
			return nil, settings.Unrecognized(tree.Name)
		}
		return [][]string{{value}}, nil
	}), nil
}

// textResult is a statement that returns a few rows of text.
func textResult(tag string, names []string, rows func(context.Context, call) ([][]string, error)) *compiled {
	columns := make([]changelog.Column, len(names))
	for i, name := range names {
		columns[i] = changelog.Column{Name: name, Type: changelog.Text.Type()}
	}
	return &compiled{Description: pgwire.Description{Columns: columns}, run: func(ctx context.Context, c call) (string, error) {
		list, err := rows(ctx, c)
		if err != nil {
			return "", err
		}
		b := changelog.NewBatch(changelog.TypesOf(columns))
		for _, row := range list {
			for i, value := range row {
				b.Cols[i].AppendText(value)
			}
			b.EndRow(1)
		}
		return tag, sendRows(c.results, columns, b)
	}}
}
