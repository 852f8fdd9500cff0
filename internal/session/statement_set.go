package session

import (
	"streamsql/internal/sqlerr"
	"streamsql/parser"
)

// maxOpenSet is the size of the longest statement set that may come in pieces.
const maxOpenSet = 1 << 20

// parsePiece is parse for a client that splits a statement set at its semicolons, as psql and JDBC do.
// The pieces make no statement until the one with END.
func (s *session) parsePiece(text string) ([]*parsed, error) {
	before := s.openSet
	s.openSet = ""
	list, err := s.parse(before + text)
	switch {
	case err == nil:
		return list, nil
	case len(before)+len(text) <= maxOpenSet && parser.OpensStatementSet(before+text):
		if s.openSet = before + text + "\n"; before == "" {
			s.notice("the statement set will run at its END")
		}
		return nil, nil
	case before == "":
		return nil, err
	}
	placed := sqlerr.From(err).WithDetail("This was read as part of a statement set, which is now given up.")
	placed.Position = max(placed.Position-len(before), 0)
	return nil, placed
}
