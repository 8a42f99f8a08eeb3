package backup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/backup/dumpfile"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/selection"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

const backingIndicesDoubt = "the documents were saved by backing index, and the data stream may have had others"

// A fileIndex is an index or a data stream of the file that the options choose.
type fileIndex struct {
	// number is its position among the chosen.
	number           int
	name, targetName string
	// definition is its first index record, under the target's name, or nil.
	definition *wire.Index
	types      []string
	multitype  bool
	// byBacking says that the file names backing indices in place of their stream.
	byBacking bool
	documents int64
}

// A choice applies the options to the names in a file, as they come up.
type choice struct {
	options selection.Options
	chooser *selection.Chooser
	caveats *caveats.Reporter
	// seenIDs has each of --ids, and whether a side has shown it. It is nil for all ids.
	seenIDs map[string]bool

	chosen   []*fileIndex
	byName   map[string]*fileIndex // nil for one that is left out
	byTarget map[string]*fileIndex
	// isPlain has the names that are like a backing index's, and that an index record says are not.
	isPlain map[string]bool
}

func newChoice(options compare.Options, tell *caveats.Reporter) (*choice, error) {
	c := &choice{options: options.Indices, caveats: tell, byName: map[string]*fileIndex{}, byTarget: map[string]*fileIndex{}, isPlain: map[string]bool{}}
	if c.options.TargetIndex != "" && len(c.options.Pairs) > 0 {
		return nil, errors.New("name the target's index either in its URL or with --pair")
	}
	if len(options.IDs) > 0 {
		c.seenIDs = map[string]bool{}
	}
	for _, id := range options.IDs {
		c.seenIDs[id] = false
	}
	ofFile := c.options
	ofFile.TargetIndex = ""
	// A name with a dot is in the file because someone has chosen it.
	ofFile.DotIndices = ofFile.DotIndices || ofFile.WholeCluster()
	var err error
	c.chooser, err = ofFile.Chooser()
	return c, err
}

// ofDocument returns the index of a document that is chosen, or else nil. It gives the record its name in the target.
func (c *choice) ofDocument(doc *wire.Doc) (*fileIndex, error) {
	index, err := c.of(doc.Index)
	if index == nil || !c.takesID(doc.ID) {
		return nil, err
	}
	if doc.Index != index.name {
		doc.Backing = doc.Index
	}
	doc.Index = index.targetName
	index.documents++
	index.multitype = index.multitype || doc.Multitype
	if doc.Type != "" && !slices.Contains(index.types, doc.Type) {
		index.types = append(index.types, doc.Type)
	}
	return index, nil
}

func (c *choice) takesID(id string) bool {
	_, isNamed := c.seenIDs[id]
	if isNamed {
		c.seenIDs[id] = true
	}
	return isNamed || c.seenIDs == nil
}

// define returns the index of an index record, or nil if that is left out or is defined already.
func (c *choice) define(record wire.Index) (*fileIndex, error) {
	if record.Plain {
		if stream := c.byName[indices.StreamOf(record.Index)]; stream != nil && stream.byBacking && !c.isPlain[record.Index] {
			return nil, fmt.Errorf("earlier lines may have been taken for the data stream %s; put the index record of %s first", stream.name, record.Index)
		}
		c.isPlain[record.Index] = true
	}
	index, err := c.of(record.Index)
	if index == nil || index.definition != nil {
		return nil, err
	}
	record.DataStream = record.DataStream || record.Index != index.name
	if index.targetName != index.name {
		record.AliasOf = ""
	}
	record.Index = index.targetName
	index.definition = &record
	return index, nil
}

// of takes a backing index for its data stream, since each cluster rolls over in its own time.
func (c *choice) of(nameInFile string) (*fileIndex, error) {
	name := cmp.Or(indices.StreamOf(nameInFile), nameInFile)
	if c.isPlain[nameInFile] {
		name = nameInFile
	}
	index, known := c.byName[name]
	if !known {
		var err error
		if index, err = c.choose(name); err != nil {
			return nil, err
		}
		c.byName[name] = index
	}
	if index != nil && name != nameInFile {
		index.byBacking = true
	}
	return index, nil
}

func (c *choice) choose(name string) (*fileIndex, error) {
	targets := c.chooser.Targets(name)
	switch {
	case c.chooser.Excludes(name):
		c.caveats.Omit(caveats.Excluded, name)
		return nil, nil
	case len(targets) == 0 && name != dumpfile.Nameless:
		c.noteDotIndex(name)
		return nil, nil
	case len(targets) > 1:
		return nil, fmt.Errorf("%s would go to both %s and %s; read the file once for each", name, targets[0], targets[1])
	}
	targetName := cmp.Or(c.options.TargetIndex, strings.Join(targets, ""), name)
	if targetName == dumpfile.Nameless {
		return nil, fmt.Errorf("the file names no index for this document; name one with --pair %s=INDEX, or in the TARGET", dumpfile.Nameless)
	}
	if err := indices.CheckName(targetName); err != nil {
		return nil, err
	}
	if other := c.byTarget[targetName]; other != nil {
		return nil, fmt.Errorf("both %s and %s would go to %s", other.name, name, targetName)
	}
	index := &fileIndex{number: len(c.chosen), name: name, targetName: targetName}
	c.chosen = append(c.chosen, index)
	c.byTarget[targetName] = index
	return index, nil
}

// noteDotIndex tells of a name that is left out only because it starts with a dot.
func (c *choice) noteDotIndex(name string) {
	if chooses(selection.Options{Pairs: c.options.Pairs, Patterns: c.options.Patterns, DotIndices: true}, name) {
		c.caveats.Omit(caveats.DotIndices, name)
	}
}

// chooses reports whether some options take any of these names.
func chooses(options selection.Options, names ...string) bool {
	chooser, err := options.Chooser()
	return err == nil && slices.ContainsFunc(names, func(name string) bool { return len(chooser.Targets(name)) > 0 })
}

// checkAllMatched is for the file's end. A mistyped name would otherwise seem to have no differences.
func (c *choice) checkAllMatched() error {
	names := slices.Collect(maps.Keys(c.byName))
	for _, pair := range c.options.Pairs {
		if !chooses(selection.Options{Pairs: []string{pair}, DotIndices: c.options.DotIndices}, names...) {
			return fmt.Errorf("the file has no index for --pair %s", pair)
		}
	}
	for _, pattern := range c.options.Patterns {
		if !chooses(selection.Options{Patterns: []string{pattern}, DotIndices: c.options.DotIndices}, names...) {
			return fmt.Errorf("the file has no index that matches %q", pattern)
		}
	}
	if len(names) > 0 && len(c.chosen) == 0 {
		return errors.New("--exclude leaves out every index of the file")
	}
	return nil
}

// onlyInTarget returns those of the target's names that the options reach, and that nothing in the file goes to.
func (c *choice) onlyInTarget(names []string) ([]string, error) {
	backward := selection.Options{Patterns: c.options.Patterns, Excludes: c.options.Excludes, DotIndices: c.options.DotIndices}
	for _, pair := range c.options.Pairs {
		if from, to, _ := strings.Cut(pair, "="); strings.Contains(to, "*") {
			backward.Pairs = append(backward.Pairs, to+"="+from)
		}
	}
	if c.options.TargetIndex != "" || backward.WholeCluster() && len(c.options.Pairs) > 0 {
		return nil, nil
	}
	chooser, err := backward.Chooser()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		sources := chooser.Targets(name)
		return len(sources) == 0 || c.byTarget[name] != nil || c.chooser.Excludes(sources[0])
	}), nil
}

func (c *choice) hasBackingIndices() bool {
	return slices.ContainsFunc(c.chosen, func(index *fileIndex) bool { return index.byBacking })
}

func (c *choice) warnOfUnseenIDs(sink *finder.Sink) {
	var unseen int64
	for _, seen := range c.seenIDs {
		if !seen {
			unseen++
		}
	}
	if unseen > 0 {
		sink.Warn(report.Plural(unseen, "id", "ids") + " of those given matched no document; --ids takes commas between them, and no spaces")
	}
}
