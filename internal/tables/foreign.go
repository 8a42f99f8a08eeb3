package tables

import (
	"fmt"
	"slices"

	"syncpipe/internal/wire"
)

// A ForeignKey makes columns of Child refer to columns of Parent.
type ForeignKey struct {
	Child, Parent               Name
	ChildColumns, ParentColumns []string
	// Name is that of the constraint.
	Name string
	// OnDelete and OnUpdate are empty until ReadRules has found them.
	OnDelete, OnUpdate Rule
}

// A Rule is what a foreign key does to the children of a row that changes, as "SET NULL".
type Rule string

// Cascade deletes or updates the children with their parent.
const Cascade Rule = "CASCADE"

// Restricts reports whether the server is known to refuse the parent's change.
func (r Rule) Restricts() bool { return r == "RESTRICT" || r == "NO ACTION" }

// RuleFor returns the rule for a delete of the parent, or for any other change.
func (k *ForeignKey) RuleFor(op wire.Op) Rule {
	if op == wire.Delete {
		return k.OnDelete
	}
	return k.OnUpdate
}

func (k *ForeignKey) String() string {
	return fmt.Sprintf("%s %q to %s %q", k.Child, k.ChildColumns, k.Parent, k.ParentColumns)
}

// Relations holds foreign keys by the tables at either end, under folded names.
type Relations struct {
	All      []*ForeignKey
	From, To map[Name][]*ForeignKey
	depth    map[Name]int
}

// NewRelations takes foreign keys whose tables' names are folded.
func NewRelations(keys []*ForeignKey) *Relations {
	r := &Relations{All: keys, From: map[Name][]*ForeignKey{}, To: map[Name][]*ForeignKey{}, depth: map[Name]int{}}
	for _, key := range keys {
		r.From[key.Child] = append(r.From[key.Child], key)
		r.To[key.Parent] = append(r.To[key.Parent], key)
	}
	for _, key := range keys {
		r.measure(key.Child)
	}
	return r
}

// Agree reports whether two readings give a table the same foreign keys, at either end.
func (r *Relations) Agree(other *Relations, table Name) bool {
	same := func(a, b *ForeignKey) bool { return a.String() == b.String() }
	return slices.EqualFunc(r.From[table], other.From[table], same) && slices.EqualFunc(r.To[table], other.To[table], same)
}

// Descendants returns the tables that refer to one, directly or not.
func (r *Relations) Descendants(table Name) []Name {
	var found []Name
	seen := map[Name]bool{}
	for queue := []Name{table}; len(queue) > 0; queue = queue[1:] {
		for _, key := range r.To[queue[0]] {
			if !seen[key.Child] {
				seen[key.Child] = true
				found, queue = append(found, key.Child), append(queue, key.Child)
			}
		}
	}
	return found
}

// Depth is greater for a table than for those it refers to, except round a cycle.
func (r *Relations) Depth(table Name) int { return r.depth[table] }

func (r *Relations) measure(table Name) int {
	if depth, known := r.depth[table]; known {
		return depth
	}
	r.depth[table] = 0 // ends a cycle
	depth := 0
	for _, key := range r.From[table] {
		depth = max(depth, 1+r.measure(key.Parent))
	}
	r.depth[table] = depth
	return depth
}
