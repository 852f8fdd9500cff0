package fit

import (
	"fmt"
	"slices"
	"strings"

	"streamsql/internal/catalog"
)

// ChangesRows reports whether a view's readers must be told of the conversion.
func (f *Fit) ChangesRows(view catalog.ID) bool {
	return f.Conversion != nil && f.Conversion.Differs && f.Conversion.From.ID == view
}

// Account says what a fit keeps. Lost names the input for whose sake it is lenient.
func (f *Fit) Account(isView bool, lost string) string {
	kept, dropped := f.stateful()
	text := fmt.Sprintf("Operators with state: %d kept, %d dropped.", kept, dropped)
	switch c := f.Conversion; {
	case !isView:
		text += " What it has written stays as it is."
	case c == nil:
		text += " Its rows stay as they are."
	case c.Base != nil:
		text += " Its rows are rebuilt from that state."
	default:
		text += " Its rows are rebuilt from those that it had."
	}
	if f.Lenient {
		text += fmt.Sprintf(" %q no longer holds all that was read, so earlier rows count as the old query took them.", lost)
	}
	if len(f.blank) > 0 {
		text += " They have NULL for " + strings.Join(f.blank, ", ") + "."
	}
	return text
}

// stateful counts the operators with state in the new plan, and those of the old that it lacks.
func (f *Fit) stateful() (kept, dropped int) {
	for id, n := range f.old.Nodes {
		switch {
		case !remembers(f.old, n):
		case slices.Contains(f.Nodes, id):
			kept++
		default:
			dropped++
		}
	}
	return kept, dropped
}

// DropsOutput reports whether an output of the old plan has no successor.
func (f *Fit) DropsOutput() bool {
	kept := slices.DeleteFunc(slices.Clone(f.Outputs), func(at int) bool { return at < 0 })
	return len(kept) < len(f.old.Outputs)
}

// Holds reports whether the fit is still good for a job that has come into some condition.
func (f *Fit) Holds(now Condition) bool {
	return (!f.needsWhole || now.Whole) && (!f.restates() || now.Resident)
}

func (f *Fit) restates() bool { return f.Conversion != nil && f.Conversion.Base != nil }
