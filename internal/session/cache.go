package session

import (
	"hash/maphash"

	"streamsql/parser/ast"
	"streamsql/parser/mysql"
)

// The bounds of a session's textCache.
const (
	maxCachedTexts    = 64
	maxCachedTextSize = 4 << 10
)

// parsed is a statement's tree, with what was last made of it.
type parsed struct {
	tree     ast.Statement
	compiled *compiled
}

// textCache keeps the statements of the query strings that a client sends again
// and again, which gives a client that prepares nothing the speed of one that does.
// A string is kept only when it comes a second time, so those that differ in their
// literals displace nothing.
type textCache struct {
	statements map[string][]*parsed
	seen       [2 * maxCachedTexts]uint64
	// dialect is the one in which they were read.
	dialect string
}

var textSeed = maphash.MakeSeed()

func (s *session) parse(text string) ([]*parsed, error) {
	dialect, initial := s.settings.Dialects()
	if s.texts.dialect != dialect {
		s.texts = textCache{dialect: dialect}
	}
	if list, ok := s.texts.statements[text]; ok {
		return list, nil
	}
	trees, err := mysql.ParseScript(text, dialect, initial)
	if err != nil {
		return nil, err
	}
	list := make([]*parsed, len(trees))
	for i, tree := range trees {
		list[i] = &parsed{tree: tree}
	}
	s.texts.offer(text, list)
	return list, nil
}

func (c *textCache) offer(text string, list []*parsed) {
	if len(text) > maxCachedTextSize {
		return
	}
	hash := maphash.String(textSeed, text)
	if slot := &c.seen[hash%uint64(len(c.seen))]; *slot != hash {
		*slot = hash
		return
	}
	if c.statements == nil || len(c.statements) == maxCachedTexts {
		c.statements = map[string][]*parsed{}
	}
	c.statements[text] = list
}
