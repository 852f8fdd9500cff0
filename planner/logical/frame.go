package logical

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// CheckFrameOffset fails for a NULL or negative offset of a frame's start, which is end 0, or of its end.
func CheckFrameOffset(offset *changelog.Vector, unit string, end int) error {
	which := [...]string{"starting", "ending"}[end]
	if offset.IsNull(0) {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	}
	test, err := expr.Call("<", expr.Constant(offset, 0), expr.Literal("0"))
	if err != nil {
		return err
	}
	switch negative, err := expr.Value(test, &expr.Env{}); {
	case err != nil || !negative.IsTrue(0):
		return err
	case unit == "range":
		return sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
	}
	return sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
}
