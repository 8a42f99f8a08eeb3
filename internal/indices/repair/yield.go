package repair

import (
	"regexp"
	"strings"
)

// How servers say that they don't know a part of a definition.
var (
	unknownSetting   = regexp.MustCompile(`unknown setting \[index\.([^\]]+)\]`)
	unknownType      = regexp.MustCompile(`(?i)(?:no handler for type|no mapper found for type|the mapper type) \[([^\]]+)\]`)
	unknownParameter = regexp.MustCompile(`unknown parameter \[([^\]]+)\] on mapper \[.*?\] of type \[([^\]]+)\]`)
	leftInField      = regexp.MustCompile(`Mapping definition for \[(.+?)\] has unsupported parameters: +\[(\S+) :`)
	leftInRoot       = regexp.MustCompile(`Root mapping definition has unsupported parameters: +\[(\S+) :`)
)

// yield gives up the part that a server's refusal names, and reports whether
// there was one. What a server knows depends on its plugins and its licence,
// so no table of versions can tell.
func (p *plan) yield(refusal string) bool {
	before := p.body()
	if m := unknownSetting.FindStringSubmatch(refusal); m != nil && p.settings.get(m[1]) != nil {
		p.lose("the setting index.%s (%s) is left out", m[1], p.settings.get(m[1]))
		delete(p.settings.members, m[1])
	}
	if m := leftInRoot.FindStringSubmatch(refusal); m != nil && m[1] != "properties" {
		for _, mapping := range p.types.all() {
			// Fields under it show that the definition names a type, and would all be lost.
			if part := mapping.get(m[1]); part != nil && part.get("properties") == nil {
				delete(mapping.members, m[1])
				p.lose("%s in the mapping is left out", m[1])
			}
		}
	}
	kind, parameter, left := unknownType.FindStringSubmatch(refusal), unknownParameter.FindStringSubmatch(refusal), leftInField.FindStringSubmatch(refusal)
	p.eachField(func(f field) {
		switch {
		case kind != nil && f.kind() == kind[1]:
			p.retype(f, nearestTypes[kind[1]])
		case parameter != nil && f.kind() == parameter[2] && f.get(parameter[1]) != nil:
			p.dropParameter(f, parameter[1])
		case left != nil && (f.name == left[1] || strings.HasSuffix(f.name, "."+left[1])) && f.get(left[2]) != nil:
			p.dropParameter(f, left[2])
		}
	})
	return p.body() != before
}
