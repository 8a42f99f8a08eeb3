package mapping

import (
	"regexp"
	"strings"
)

// How servers say that they don't know a part of a definition.
var (
	unknownSetting     = regexp.MustCompile(`unknown setting \[index\.([^\]]+)\]`)
	serverlessSettings = regexp.MustCompile(`Settings \[([^\]]+)\] are not available when running in serverless mode`)
	unknownType        = regexp.MustCompile(`(?i)(?:no handler for type|no mapper found for type|the mapper type) \[([^\]]+)\]`)
	unknownParameter   = regexp.MustCompile(`unknown parameter \[([^\]]+)\] on mapper \[.*?\] of type \[([^\]]+)\]`)
	unsupportedInField = regexp.MustCompile(`Mapping definition for \[(.+?)\] has unsupported parameters: +\[(\S+) :`)
	unsupportedInRoot  = regexp.MustCompile(`Root mapping definition has unsupported parameters: +\[(\S+) :`)
)

// DropRefused gives up the part that a server's refusal of Body names, and
// reports whether there was one. What a server knows depends on its plugins
// and its licence, so no table of versions can tell beforehand.
func (t *Translation) DropRefused(refusal string) bool {
	before := t.Body()
	if match := unknownSetting.FindStringSubmatch(refusal); match != nil {
		t.dropSetting(match[1])
	}
	if match := serverlessSettings.FindStringSubmatch(refusal); match != nil {
		for name := range strings.SplitSeq(match[1], ",") {
			t.dropSetting(strings.TrimPrefix(strings.TrimSpace(name), "index."))
		}
	}
	if match := unsupportedInRoot.FindStringSubmatch(refusal); match != nil {
		t.dropFromRoot(match[1])
	}
	if match := unknownType.FindStringSubmatch(refusal); match != nil {
		t.replaceType(match[1])
	}
	if match := unknownParameter.FindStringSubmatch(refusal); match != nil {
		parameter, fieldType := match[1], match[2]
		t.dropParameterWhere(parameter, func(f field) bool { return f.fieldType() == fieldType })
	}
	if match := unsupportedInField.FindStringSubmatch(refusal); match != nil {
		name, parameter := match[1], match[2]
		// Of a name with dots, the server quotes only the last step.
		t.dropParameterWhere(parameter, func(f field) bool { return f.name == name || strings.HasSuffix(f.name, "."+name) })
	}
	return t.Body() != before
}

func (t *Translation) dropSetting(name string) {
	if t.settings.Has(name) {
		t.noteLoss("%s", settingLoss(name, t.settings.Get(name)))
		t.settings.Remove(name)
	}
}

// dropFromRoot never drops fields. A key with fields under it is the name of a
// type, in a definition that doesn't say which server it is from.
func (t *Translation) dropFromRoot(key string) {
	for _, mapping := range t.types.SortedMembers() {
		holdsFields := key == "properties" || mapping.Get(key).Has("properties")
		if mapping.Has(key) && !holdsFields {
			mapping.Remove(key)
			t.noteLoss("%s in the mapping is left out", key)
		}
	}
}

func (t *Translation) replaceType(unknown string) {
	t.eachField(func(f field) {
		if f.fieldType() != unknown {
			return
		}
		if nearest, exists := nearestTypes[unknown]; exists {
			t.replaceLackingType(f, nearest)
		} else {
			t.stopIndexing(f)
		}
	})
}

func (t *Translation) dropParameterWhere(parameter string, isMeant func(field) bool) {
	t.eachField(func(f field) {
		if isMeant(f) && f.parameters.Has(parameter) {
			t.dropParameter(f, parameter)
		}
	})
}
