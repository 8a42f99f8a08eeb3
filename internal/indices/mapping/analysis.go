package mapping

import (
	"strconv"
	"strings"
)

// renamedComponents are tokenizers and filters. All versions know the new names, and later ones lack the old.
var renamedComponents = map[string]string{"nGram": "ngram", "edgeNGram": "edge_ngram"}

// translateAnalysis says the same in the target's words, so that nothing is lost.
func (t *Translation) translateAnalysis() {
	for name, value := range t.settings.sortedMembers() {
		if !strings.HasPrefix(name, "analysis.") {
			continue
		}
		// As in analysis.tokenizer.mine.type, or analysis.analyzer.mine.filter.
		dot := strings.LastIndexByte(name, '.')
		component, key := name[:dot], name[dot+1:]
		switch key {
		case "filter":
			t.settings.set(name, t.translateFilters(value))
		case "type", "tokenizer":
			value = t.renameComponent(value)
			t.settings.set(name, value)
			if t.targetIsStricter() {
				t.raiseLimitsFor(component, value.text())
			}
		}
	}
}

func (t *Translation) targetIsStricter() bool {
	return t.to.StrictAnalysis() && !t.from.StrictAnalysis()
}

// translateFilters takes a list of token filters, which may be written as one string with commas.
func (t *Translation) translateFilters(filters *node) *node {
	if filters.scalar != nil {
		names := strings.FieldsFunc(filters.text(), func(r rune) bool { return r == ',' })
		filters = &node{}
		for _, name := range names {
			filters.items = append(filters.items, newText(strings.TrimSpace(name)))
		}
	}
	translated := &node{}
	for _, filter := range filters.items {
		if filter.text() == "standard" && t.targetIsStricter() {
			continue // that filter did nothing
		}
		translated.items = append(translated.items, t.renameComponent(filter))
	}
	return translated
}

// renameComponent returns the target's name for a built-in tokenizer or filter.
func (t *Translation) renameComponent(component *node) *node {
	name := component.text()
	definedByUser := t.settings.has("analysis.filter."+name+".type") || t.settings.has("analysis.tokenizer."+name+".type")
	switch {
	case renamedComponents[name] != "" && !definedByUser:
		return newText(renamedComponents[name])
	case name == "delimited_payload_filter" && t.targetIsStricter():
		return newText("delimited_payload")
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
		t.settings.set(setting, newText(strconv.Itoa(needed)))
	}
}
