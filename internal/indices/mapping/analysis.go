package mapping

import (
	"strconv"
	"strings"

	"syncpipe/internal/indices/jsontree"
)

// renamedComponents are tokenizers and filters. All versions know the new names, and later ones lack the old.
var renamedComponents = map[string]string{"nGram": "ngram", "edgeNGram": "edge_ngram"}

// translateAnalysis says the same in the target's words, so that nothing is lost.
func (t *Translation) translateAnalysis() {
	for name, value := range t.settings.SortedMembers() {
		if !strings.HasPrefix(name, "analysis.") {
			continue
		}
		// As in analysis.tokenizer.mine.type, or analysis.analyzer.mine.filter.
		dot := strings.LastIndexByte(name, '.')
		component, key := name[:dot], name[dot+1:]
		switch key {
		case "filter":
			t.settings.Set(name, t.translateFilters(value))
		case "type", "tokenizer":
			value = t.renameComponent(value)
			t.settings.Set(name, value)
			if t.targetIsStricter() {
				t.raiseLimitsFor(component, value.Text())
			}
		}
	}
}

func (t *Translation) targetIsStricter() bool {
	return t.to.StrictAnalysis() && !t.from.StrictAnalysis()
}

// translateFilters takes a list of token filters, which may be written as one string with commas.
func (t *Translation) translateFilters(filters *jsontree.Node) *jsontree.Node {
	if filters.Scalar != nil {
		names := strings.FieldsFunc(filters.Text(), func(r rune) bool { return r == ',' })
		filters = &jsontree.Node{}
		for _, name := range names {
			filters.Items = append(filters.Items, jsontree.NewText(strings.TrimSpace(name)))
		}
	}
	translated := &jsontree.Node{}
	for _, filter := range filters.Items {
		if filter.Text() == "standard" && t.targetIsStricter() {
			continue // that filter did nothing
		}
		translated.Items = append(translated.Items, t.renameComponent(filter))
	}
	return translated
}

// renameComponent returns the target's name for a built-in tokenizer or filter.
func (t *Translation) renameComponent(component *jsontree.Node) *jsontree.Node {
	name := component.Text()
	definedByUser := t.settings.Has("analysis.filter."+name+".type") || t.settings.Has("analysis.tokenizer."+name+".type")
	switch {
	case renamedComponents[name] != "" && !definedByUser:
		return jsontree.NewText(renamedComponents[name])
	case name == "delimited_payload_filter" && t.targetIsStricter():
		return jsontree.NewText("delimited_payload")
	}
	return component
}

// raiseLimitsFor allows the range of n-grams or shingles that a component has. The numbers are the servers' defaults.
func (t *Translation) raiseLimitsFor(component, componentType string) {
	switch componentType {
	case "ngram":
		difference := t.numberSetting(component+".max_gram", 2) - t.numberSetting(component+".min_gram", 1)
		t.raiseLimit("max_ngram_diff", 1, difference)
	case "shingle":
		difference := t.numberSetting(component+".max_shingle_size", 2) - t.numberSetting(component+".min_shingle_size", 2)
		t.raiseLimit("max_shingle_diff", 3, difference+1) // the single words count too
	}
}

func (t *Translation) raiseLimit(setting string, byDefault, needed int) {
	if needed > t.numberSetting(setting, byDefault) {
		t.settings.Set(setting, jsontree.NewText(strconv.Itoa(needed)))
	}
}
