package mapping

import (
	"slices"

	"syncpipe/internal/indices/jsontree"
)

// sizingSettings fit an index to its cluster's hardware. A new index gets the source's, and they may differ afterwards.
var sizingSettings = []string{"auto_expand_replicas", "number_of_replicas", "number_of_routing_shards", "number_of_shards", "routing"}

// A SettingsDifference says how a target's settings differ from a source's, the acting settings apart.
type SettingsDifference struct {
	// Wanted has the source's value of each setting that differs, by its flat name. It is null where the source has none.
	Wanted *jsontree.Node
	// Changes say the same in words.
	Changes []string
	// OthersDiffer says that the sides also differ in settings that are not portable.
	OthersDiffer bool
}

// CompareSettings takes two definitions that are both translated for the target.
func CompareSettings(source, target *Translation, isStream bool) SettingsDifference {
	d := SettingsDifference{Wanted: jsontree.NewObject()}
	for _, name := range jsontree.KeysOfEither(source.settings, target.settings) {
		want, have := source.settings.Get(name), target.settings.Get(name)
		setByServer := (name == "hidden" && isStream) || (want == nil && under(name, "knn.derived_source"))
		if !under(name, sizingSettings...) && !setByServer && !sameValue(want, have) {
			d.Wanted.Set(name, want)
			d.Changes = append(d.Changes, jsontree.Change(name, have, want))
		}
	}
	d.OthersDiffer = slices.ContainsFunc(jsontree.KeysOfEither(source.leftOut, target.leftOut), func(name string) bool {
		comparedElsewhere := slices.Contains(ActingSettings, name) || under(name, sizingSettings...)
		return !comparedElsewhere && !sameValue(source.leftOut.Get(name), target.leftOut.Get(name))
	})
	return d
}

// sameValue takes true and "true" alike, and a list of one like its item, as servers do.
func sameValue(a, b *jsontree.Node) bool {
	isPlain := func(n *jsontree.Node) bool {
		return n != nil && !n.IsObject() && !slices.ContainsFunc(n.Items, (*jsontree.Node).IsObject)
	}
	if isPlain(a) && isPlain(b) {
		return slices.Equal(a.Texts(), b.Texts())
	}
	return a.Equal(b)
}
