package tables

import (
	"strings"

	"syncpipe/internal/wire"
)

// Triggers is what an account can know of a table's triggers.
type Triggers struct {
	Seen []Trigger
	// Hidden says that the table may have triggers which the account is not shown.
	Hidden bool
}

// A Trigger runs for each row of one kind of statement.
type Trigger struct {
	Name string
	// When is its timing and event, as "BEFORE INSERT".
	When string
	Op   wire.Op
}

// On returns those that a statement of this op fires.
func (t Triggers) On(op wire.Op) Triggers {
	fired := Triggers{Hidden: t.Hidden}
	for _, trigger := range t.Seen {
		if trigger.Op == op {
			fired.Seen = append(fired.Seen, trigger)
		}
	}
	return fired
}

// None reports whether there are sure to be no triggers.
func (t Triggers) None() bool { return len(t.Seen) == 0 && !t.Hidden }

// String lists those that are seen.
func (t Triggers) String() string {
	names := make([]string, len(t.Seen))
	for i, trigger := range t.Seen {
		names[i] = trigger.Name + " (" + trigger.When + ")"
	}
	return strings.Join(names, ", ")
}
