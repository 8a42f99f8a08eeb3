package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A field is one definition in a mapping or a dynamic template.
type field struct {
	*node
	// label names it in messages, and name is its key in siblings.
	label, name string
	siblings    *node
	// multi marks a second way to index its parent.
	multi bool
}

func (f field) kind() string { return f.get("type").text() }

// eachField visits a field before those in it, and may change it.
func (p *plan) eachField(visit func(field)) {
	var descend func(path string, parent *node)
	descend = func(path string, parent *node) {
		for _, key := range []string{"properties", "fields"} {
			for name, n := range parent.get(key).all() {
				if n.isObject() {
					visit(field{n, path + name, name, parent.get(key), key == "fields"})
					descend(path+name+".", n)
				}
			}
		}
	}
	for _, mapping := range p.types.all() {
		descend("field ", mapping)
		for _, named := range mapping.get("dynamic_templates").list() {
			for name, template := range named.all() {
				if n := template.get("mapping"); n.isObject() {
					visit(field{node: n, label: "dynamic template " + name})
					descend("dynamic template "+name+": field ", n)
				}
			}
		}
	}
}

func (p *plan) renewField(f field) {
	for key := range f.all() {
		if !p.to.TakesInMapping(key) {
			p.dropParameter(f, key)
		}
	}
	switch kind := f.kind(); {
	case kind == "string":
		p.renewString(f)
	case kind == "flattened" && p.to.OpenSearch, kind == "flat_object" && !p.to.OpenSearch:
		p.retype(f, map[bool]string{true: "flat_object", false: "flattened"}[p.to.OpenSearch])
	case strings.HasPrefix(kind, "date") && f.get("format") != nil:
		f.members["format"] = newText(p.renewFormat(f.label, f.get("format").text()))
	}
	p.renewDynamic(f.label, f.node)
}

func (p *plan) dropParameter(f field, key string) {
	delete(f.members, key)
	p.lose("%s of %s is left out", key, f.label)
}

// renewString is for an index that Elasticsearch 5 took over from 2.
func (p *plan) renewString(f field) {
	index := f.get("index").text()
	delete(f.members, "index")
	if f.members["type"] = newText("text"); index == "no" || index == "not_analyzed" {
		f.members["type"] = newText("keyword")
	}
	if index == "no" {
		f.members["index"], f.members["doc_values"] = &node{scalar: []byte("false")}, &node{scalar: []byte("false")}
	}
	for _, key := range []string{"fielddata", "norms"} {
		if f.get(key).isObject() || key == "fielddata" && f.kind() == "keyword" && f.get(key) != nil {
			p.dropParameter(f, key)
		}
	}
}

// nearestTypes take all the values that the types they stand in for take.
var nearestTypes = map[string]string{
	"constant_keyword": "keyword", "counted_keyword": "keyword", "icu_collation_keyword": "keyword", "unsigned_long": "keyword",
	"version": "keyword", "wildcard": "keyword", "date_nanos": "date",
	"annotated_text": "text", "match_only_text": "text", "search_as_you_type": "text", "semantic_text": "text",
}

// keptParameters mean the same under a stand-in.
var keptParameters = map[string][]string{
	"keyword": {"copy_to", "fields", "ignore_above"},
	"text":    {"copy_to", "fields", "analyzer", "search_analyzer"},
	"date":    {"copy_to", "fields", "format", "ignore_malformed"},
}

// retype gives a field another type. With "" it is kept in _source alone, which
// is better than a type that the server guesses.
func (p *plan) retype(f field, kind string) {
	was := f.kind()
	if kind == "" && (f.multi || was == "alias") && f.siblings != nil {
		delete(f.siblings.members, f.name)
		p.lose("%s is left out: the target has no type %s", f.label, was)
		return
	}
	var dropped []string
	for key := range f.all() {
		if key != "type" && !slices.Contains(keptParameters[kind], key) {
			delete(f.members, key)
			dropped = append(dropped, key)
		}
	}
	if kind == "" {
		f.members["type"], f.members["enabled"] = newText("object"), &node{scalar: []byte("false")}
		p.lose("%s is stored but can't be searched: the target has no type %s", f.label, was)
		return
	}
	f.members["type"] = newText(kind)
	if p.lose("%s becomes %s: the target has no type %s", f.label, kind, was); len(dropped) > 0 {
		p.lose("%s of %s is left out", strings.Join(dropped, ", "), f.label)
	}
}

var (
	namedFormat = regexp.MustCompile(`^(basic|date|epoch|hour|ordinal|strict|t_?[tT]ime|time|week|year)[a-zA-Z_]*$`)
	capital     = regexp.MustCompile(`[A-Z]`)
	// Text in quotes is matched so that it is passed over.
	jodaLetter = regexp.MustCompile(`'[^']*'|Y|x|Z+`)
)

// renewFormat spells a date format for java.time, where Y is the year that a week belongs to.
func (p *plan) renewFormat(label, format string) string {
	parts := strings.Split(format, "||")
	for i, part := range parts {
		switch {
		case namedFormat.MatchString(part):
			parts[i] = capital.ReplaceAllStringFunc(part, func(letter string) string { return "_" + strings.ToLower(letter) })
		case p.from.JavaTime() == p.to.JavaTime() || strings.HasPrefix(format, "8"): // 6.8 read such a format with java.time
		case p.to.JavaTime():
			parts[i] = jodaLetter.ReplaceAllStringFunc(part, func(letters string) string {
				return cmp.Or(map[string]string{"Y": "y", "x": "Y", "Z": "XX", "ZZ": "XXX", "ZZZ": "VV"}[letters], letters)
			})
			p.lose("the date format %s of %s is now %s for java.time, which is stricter than Joda-Time", part, label, parts[i])
		default:
			p.lose("the date format %s of %s is now read by Joda-Time, where some letters mean something else", part, label)
		}
	}
	return strings.Join(parts, "||")
}
