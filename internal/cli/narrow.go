package cli

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
)

// checkNarrowing guards the flags tagged "narrows". Left empty by an unset
// variable, or overruled by a second one, they would widen what is deleted.
func checkNarrowing(ctx *kong.Context) error {
	var seen []*kong.Flag
	for _, p := range ctx.Path {
		if p.Flag == nil || p.Resolved || !p.Flag.Tag.Has("narrows") {
			continue
		}
		list, _ := reflect.TypeAssert[[]string](p.Flag.Target)
		isEmptyList := list != nil && len(list) == 0
		if p.Flag.Target.IsZero() || isEmptyList || slices.Contains(list, "") {
			return fmt.Errorf("--%s is empty; leave it out to take everything", p.Flag.Name)
		} else if list == nil && slices.Contains(seen, p.Flag) {
			return fmt.Errorf("--%s is given twice, and only one would count", p.Flag.Name)
		}
		seen = append(seen, p.Flag)
	}
	return nil
}
