package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"syncpipe/internal/indices/jsontree"
)

// A Difference says how a target's mappings differ from a source's.
type Difference struct {
	// Updates are the bodies for _mapping that do what can be done, by type, or the only one under "".
	Updates map[string]*jsontree.Node
	// Changes say in words what the Updates do.
	Changes []string
	// Conflicts are the differences that only a new index can put right.
	Conflicts []string
	// OnlyInTarget are fields. No server can take one out of a mapping.
	OnlyInTarget []string
	// NewMultiFields are added by the Updates, and find nothing in the documents that are already there.
	NewMultiFields []string
	// Losses are where the target can't say what the source says, and is taken as equal.
	Losses []string

	sameServer bool
}

// replaceableRootKeys say only how future fields and searches are treated. The values are the servers' defaults.
var replaceableRootKeys = map[string]string{
	"_meta": `{}`, "dynamic": `"true"`, "dynamic_templates": `[]`, "date_detection": `true`, "numeric_detection": `false`,
	"dynamic_date_formats": `["strict_date_optional_time","yyyy/MM/dd HH:mm:ss||yyyy/MM/dd"]`,
}

// filledInByServers has, by field type, the parameters that only some versions print when they have the default.
var filledInByServers = map[string][]string{
	"dense_vector":       {"element_type", "index", "index_options", "similarity"},
	"join":               {"eager_global_ordinals"},
	"search_as_you_type": {"doc_values", "max_shingle_size"},
}

// CompareMappings takes two definitions that are both translated for the target.
func CompareMappings(source, target *Translation) Difference {
	d := Difference{Updates: map[string]*jsontree.Node{}, Losses: slices.Clone(source.mappingLosses), sameServer: source.from == target.from}
	sourceTypes, targetTypes := source.typeNames(), target.typeNames()
	for _, name := range sourceTypes {
		targetName := name
		if len(sourceTypes) == 1 && len(targetTypes) == 1 {
			targetName = targetTypes[0] // documents go to the target's only type, whatever it is called
		}
		update := d.compareRoot(source.types.Get(name), target.types.Get(targetName))
		if !update.IsEmpty() {
			d.Updates[targetName] = update
		}
	}
	return d
}

func (d *Difference) compareRoot(source, target *jsontree.Node) *jsontree.Node {
	if target == nil && !source.IsEmpty() {
		d.Changes = append(d.Changes, "a type's whole mapping is missing")
		return source
	}
	update := jsontree.NewObject()
	for _, key := range jsontree.KeysOfEither(source, target) {
		want, have := source.Get(key), target.Get(key)
		byDefault, replaceable := replaceableRootKeys[key]
		switch {
		case key == "properties":
			setUnlessEmpty(update, key, d.compareFields("", want, have, false))
		case key == "runtime" || key == "derived":
			setUnlessEmpty(update, key, d.compareComputedFields(key, want, have))
		case replaceable:
			defaultValue := &jsontree.Node{Scalar: []byte(byDefault)}
			if !sameValue(cmp.Or(want, defaultValue), cmp.Or(have, defaultValue)) {
				update.Set(key, cmp.Or(want, defaultValue))
				d.Changes = append(d.Changes, jsontree.Change(key, have, want))
			}
		default:
			d.Conflicts = append(d.Conflicts, jsontree.Differences(key, have, want)...)
		}
	}
	return update
}

// compareComputedFields is for fields that a script works out at each search. A null removes one.
func (d *Difference) compareComputedFields(key string, source, target *jsontree.Node) *jsontree.Node {
	update := jsontree.NewObject()
	for _, name := range jsontree.KeysOfEither(source, target) {
		if want, have := source.Get(name), target.Get(name); !want.Equal(have) {
			update.Set(name, want)
			d.Changes = append(d.Changes, jsontree.Change(key+" field "+name, have, want))
		}
	}
	return update
}

// compareFields takes the members of "properties" or "fields", and returns what to add there.
func (d *Difference) compareFields(prefix string, source, target *jsontree.Node, areMultiFields bool) *jsontree.Node {
	update := jsontree.NewObject()
	for _, name := range jsontree.KeysOfEither(source, target) {
		path, want, have := prefix+name, source.Get(name), target.Get(name)
		switch {
		case want == nil:
			d.OnlyInTarget = append(d.OnlyInTarget, path)
		case have == nil:
			update.Set(name, want)
			d.Changes = append(d.Changes, "field "+path+" is missing")
			if areMultiFields {
				d.NewMultiFields = append(d.NewMultiFields, path)
			}
		default:
			setUnlessEmpty(update, name, d.compareField(path, want, have))
		}
	}
	return update
}

func (d *Difference) compareField(path string, source, target *jsontree.Node) *jsontree.Node {
	wantType, haveType := typeOf(source), typeOf(target)
	switch {
	case wantType != haveType && nearestTypes[wantType] == haveType && !d.sameServer:
		d.Losses = append(d.Losses, fmt.Sprintf("field %s is %s in the target, in place of %s", path, haveType, wantType))
		return nil
	case wantType != haveType:
		d.Conflicts = append(d.Conflicts, fmt.Sprintf("field %s: %s -> %s", path, haveType, wantType))
		return nil
	}
	changes := jsontree.NewObject()
	for _, key := range jsontree.KeysOfEither(source, target) {
		want, have := source.Get(key), target.Get(key)
		filledIn := !d.sameServer && (want == nil || have == nil) && slices.Contains(filledInByServers[wantType], key)
		replaceable := want != nil && (key == "dynamic" || key == "meta" || (key == "value" && have == nil))
		switch {
		case key == "properties" || key == "fields":
			setUnlessEmpty(changes, key, d.compareFields(path+".", want, have, key == "fields"))
		case key == "type" || filledIn || sameValue(want, have):
			continue
		case replaceable:
			changes.Set(key, want)
			d.Changes = append(d.Changes, jsontree.Change(key+" of field "+path, have, want))
		default:
			d.Conflicts = append(d.Conflicts, jsontree.Change(key+" of field "+path, have, want))
		}
	}
	if changes.IsEmpty() {
		return nil
	}
	// A server reads a parameter that an update leaves out as a wish for its default.
	for key, have := range target.SortedMembers() {
		if key != "properties" && !changes.Has(key) {
			changes.Set(key, have)
		}
	}
	return changes
}

// typeOf knows that servers leave out the type of an object that has fields.
func typeOf(field *jsontree.Node) string { return cmp.Or(field.Get("type").Text(), "object") }

func setUnlessEmpty(object *jsontree.Node, key string, value *jsontree.Node) {
	if !value.IsEmpty() {
		object.Set(key, value)
	}
}

// DescribeOnlyInTarget words each of OnlyInTarget as a difference.
func (d *Difference) DescribeOnlyInTarget() []string {
	var phrases []string
	for _, path := range d.OnlyInTarget {
		phrases = append(phrases, "field "+path+" is only in the target")
	}
	return phrases
}
