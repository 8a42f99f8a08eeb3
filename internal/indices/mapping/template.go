package mapping

import (
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// TranslateTemplate fits the "settings" and "mappings" of a template, in place, to a server
// of another version or vendor, and returns the losses. Unlike an index, a template keeps its
// pipelines, policy and allocation: they are for the indices that the target is yet to make.
func TranslateTemplate(template *jsontree.Node, from, to indices.Dialect) ([]string, error) {
	t := &Translation{from: from, to: to, settings: FlatSettings(template.Get("settings"))}
	if from != to {
		for name := range t.settings.SortedMembers() {
			if IsOtherVendors(name, to) || (under(name, "knn") && !to.OpenSearch) || name == "mapping.single_type" {
				t.dropSetting(name)
			}
		}
		t.translateAnalysis()
	}
	if from != to && !template.Get("mappings").IsEmpty() {
		if err := t.translateMappings(template.Get("mappings")); err != nil {
			return nil, err
		}
		template.Set("mappings", t.mappings())
	}
	// Versions differ in how they nest the settings, so one spelling is needed for a comparison.
	settings := jsontree.NewObject()
	for name, value := range t.settings.SortedMembers() {
		settings.Set("index."+name, value)
	}
	template.Remove("settings")
	setUnlessEmpty(template, "settings", settings)
	return t.losses, nil
}
