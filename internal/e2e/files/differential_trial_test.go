//go:build linux

package files

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// A course is one way through the product.
type course struct {
	// place is local, push or pull.
	place string
	// finder and copier are the values of --engine.
	finder, copier string
}

// courses has each local one twice, since they cost little.
func courses() (all []course) {
	for _, place := range []string{"local", "push", "local", "pull"} {
		for _, engines := range [][2]string{{"walk", "native"}, {"rsync", "rsync"}, {"walk", "rsync"}, {"rsync", "native"}, {"auto", "auto"}} {
			all = append(all, course{place, engines[0], engines[1]})
		}
	}
	return all
}

// An option is one of rsync's, which both stages are given.
type option struct {
	word string
	// early puts it before the finder's "--".
	early bool
	// needsRsync says that the walker and the native copier may refuse it.
	needsRsync bool
}

// A trial is a job for both rsync and the pipeline.
type trial struct {
	course
	remoteBin bool // even for a stage that doesn't need it
	batchSize int
	deletes   bool
	options   []option
	operand   operand

	source, target tree.Tree // a nil target is a first copy
	// laterSource, if not nil, takes the source's place for the second pass.
	laterSource tree.Tree
	// basis is what --link-dest and its kin name.
	basis tree.Tree
}

// An operand is a way to name the source, which lies at up/src.
type operand struct {
	path     string
	relative bool   // -R
	top      string // where the source lands in the target
}

var plainOperand = operand{"up/src/", false, "."}

func (d dice) trial(r course) trial {
	tr := trial{course: r, remoteBin: d.oneIn(2), batchSize: oneOf(d, 1000, 1000, 4), deletes: !d.oneIn(5), source: d.tree()}
	tr.operand = oneOf(d, plainOperand, plainOperand, plainOperand, plainOperand, operand{"up/src", false, "src"},
		oneOf(d, operand{"./up/src", true, "up/src"}, operand{"./up/src/", true, "up/src"}, operand{"up/./src", true, "src"}))
	if !d.oneIn(8) {
		tr.target = d.drift(tr.source, 2)
	}
	if d.oneIn(2) {
		tr.laterSource = d.drift(tr.source, 4)
	}
	tr.options = d.options(tr.deletes, r.finder != "walk" || r.copier != "native")
	if tr.has("--link-dest") || tr.has("--copy-dest") || tr.has("--compare-dest") {
		tr.basis = d.drift(tr.source, 4)
	}
	tr.avoidKnownDepartures()
	return tr
}

// avoidKnownDepartures keeps a trial from the cases that docs/migrating.md lists.
func (tr *trial) avoidKnownDepartures() {
	if tr.has("--existing") && tr.target == nil && tr.operand != plainOperand {
		tr.target = tree.Tree{".": tr.source["."]}
	}
	if tr.has("--backup") {
		tr.drop("--delete-excluded")
	}
	matchesDot := func(o option) bool { return strings.Contains(o.word, "?") }
	if strings.HasPrefix(tr.operand.path, "./") && slices.ContainsFunc(tr.options, matchesDot) {
		tr.operand.path = tr.operand.path[2:]
	}
	if tr.has("--compare-dest") {
		tr.drop("-X")
	}
	passesOver := slices.ContainsFunc([]string{"-u", "--existing", "--ignore-existing", "--max-size", "--min-size", "--compare-dest"}, tr.has)
	if tr.has("-F") && passesOver {
		tr.settleFilterFiles()
	}
	if tr.has("--ignore-existing") {
		tr.removeLinksInTheWay()
	}
	if tr.has("-u") && tr.has("-H") {
		tr.removeFilesUnderLinks()
	}
	maps.DeleteFunc(tr.basis, func(name string, e tree.Entry) bool {
		have, inTarget := tr.target[name]
		mayBeRight := inTarget && have.Mode.IsRegular() && len(have.Content) == len(e.Content)
		return mayBeRight && e.Mode.IsRegular() && (tr.has("--link-dest") || tr.has("--compare-dest"))
	})
}

// settleFilterFiles gives the target the source's filter files, for a job that may never copy them.
func (tr *trial) settleFilterFiles() {
	tr.laterSource = nil
	for _, name := range pathsOfAll(tr.source, tr.target) {
		if path.Base(name) == filterFile && tr.target[path.Dir(name)].Mode.IsDir() {
			delete(tr.target, name)
			if entry, has := tr.source[name]; has {
				tr.target[name] = entry
			}
		}
	}
}

// removeLinksInTheWay removes each symbolic link whose place a directory is to take.
func (tr *trial) removeLinksInTheWay() {
	for _, earlier := range []tree.Tree{tr.target, tr.source} {
		maps.DeleteFunc(earlier, func(name string, e tree.Entry) bool {
			return e.Mode == fs.ModeSymlink && (tr.source[name].Mode.IsDir() || tr.laterSource[name].Mode.IsDir())
		})
	}
}

// removeFilesUnderLinks removes each other file whose place a hard link is to take.
func (tr *trial) removeFilesUnderLinks() {
	for _, earlier := range []tree.Tree{tr.target, tr.source} {
		maps.DeleteFunc(earlier, func(name string, e tree.Entry) bool {
			replacedBy := func(link tree.Entry) bool { return link.Inode != "" && link.Content != e.Content }
			return e.Mode.IsRegular() && (replacedBy(tr.source[name]) || replacedBy(tr.laterSource[name]))
		})
	}
}

func (tr *trial) drop(word string) {
	tr.options = slices.DeleteFunc(slices.Clone(tr.options), func(o option) bool { return o.word == word })
}

func (d dice) options(deletes, mayNeedRsync bool) (options []option) {
	draw := func(rarity int, words ...string) {
		if d.oneIn(rarity) {
			options = append(options, option{word: oneOf(d, words...), early: d.oneIn(2)})
		}
	}
	draw(2, "-A")
	draw(2, "-X")
	draw(2, "-H")
	draw(3, "-S")
	draw(4, "--numeric-ids")
	draw(4, "-c")
	draw(4, "-F")
	draw(8, "--max-size=1k", "--max-size=4")
	draw(8, "--min-size=1", "--min-size=1025")
	draw(8, "-u")
	draw(10, "--existing")
	draw(10, "--ignore-existing")
	draw(3, "--filter="+d.rule())
	draw(6, "--filter="+d.rule())
	// Rules count in their order, so they stand on one side of the "--".
	rulesEarly := d.oneIn(2)
	for i, o := range options {
		if o.word == "-F" || strings.HasPrefix(o.word, "--filter") {
			options[i].early = rulesEarly
		}
	}
	if deletes && d.oneIn(6) {
		options = append(options, option{word: "--delete-excluded"})
	}
	for _, words := range [][]string{
		{"--backup"}, {"--partial-dir=.partial"}, {"--link-dest=../basis", "--link-dest=../basis", "--copy-dest=../basis", "--compare-dest=../basis"},
	} {
		if mayNeedRsync && d.oneIn(7) {
			options = append(options, option{word: oneOf(d, words...), needsRsync: true})
		}
	}
	return options
}

func (tr trial) has(name string) bool {
	return slices.ContainsFunc(tr.options, func(o option) bool { return o.word == name || strings.HasPrefix(o.word, name+"=") })
}

func (tr trial) words(keep func(option) bool) (words []string) {
	for _, o := range tr.options {
		if keep(o) {
			words = append(words, "'"+o.word+"'")
		}
	}
	return words
}

func anyOption(option) bool { return true }

func wordIf(wanted bool, word string) []string {
	if wanted {
		return []string{word}
	}
	return nil
}

// rsyncLine is the command whose result counts as right.
func (tr trial) rsyncLine() string {
	// Only after the transfer does rsync go by the filter files that it has brought.
	deletion := "--delete"
	if tr.has("-F") {
		deletion = "--delete-after"
	}
	source := tr.operand.path
	if tr.place == "pull" { // under -R the spelling counts
		source = `"$WORK"/` + source
	}
	return strings.Join(slices.Concat([]string{"rsync -ai"}, wordIf(tr.deletes, deletion), wordIf(tr.operand.relative, "-R"),
		tr.words(anyOption), []string{source, "theirs/dst/"}), " ")
}

// pipeline is our command. It keeps the finder's records in the file plan. $RSH reaches the far side.
func (tr trial) pipeline() string {
	source, target := tr.operand.path, "ours/dst/"
	switch tr.place {
	case "push":
		target = lab.Loopback + `:"$WORK"/` + target
	case "pull":
		source = lab.Loopback + `:"$WORK"/` + source
	}
	stage := func(command, engine string, early, late []string) string {
		remote, ourOwn := tr.place != "local", engine == "walk" || engine == "native"
		if ourOwn && slices.ContainsFunc(tr.options, func(o option) bool { return o.needsRsync }) {
			engine = "auto"
		}
		return strings.Join(slices.Concat(
			[]string{command, "--allow-empty-source", "--engine=" + engine}, wordIf(remote, `-e "$RSH"`),
			wordIf(remote && (ourOwn || engine == "auto" && tr.remoteBin), `--remote-bin "$(command -v find-diff)"`),
			wordIf(tr.operand.relative, "-R"), early, []string{source, target}, wordIf(len(late) > 0, "--"), late,
		), " ")
	}
	return fmt.Sprintf("%s | tee plan | batch -n %d | %s",
		stage("find-diff", tr.finder, tr.words(func(o option) bool { return o.early }), tr.words(func(o option) bool { return !o.early })),
		tr.batchSize,
		stage("apply files", tr.copier, wordIf(tr.deletes, "--delete"), tr.words(anyOption)))
}

func (tr trial) String() string {
	text := fmt.Sprintf("%s\n%s\nup/src:%v", tr.rsyncLine(), tr.pipeline(), tr.source)
	for _, part := range []struct {
		title string
		tree  tree.Tree
	}{{"dst/" + tr.operand.top, tr.target}, {"basis/" + tr.operand.top, tr.basis}, {"up/src for the second pass", tr.laterSource}} {
		if part.tree != nil {
			text += fmt.Sprintf("\n%s:%v", part.title, part.tree)
		}
	}
	return text
}

// simplifications returns the changes that each take something out of a trial, the largest first.
func (tr trial) simplifications() []func(*trial) {
	changes := []func(*trial){
		func(tr *trial) { tr.place = "local" },
		func(tr *trial) { tr.laterSource = nil },
		func(tr *trial) { tr.operand = plainOperand },
		func(tr *trial) { tr.batchSize = 1000 },
	}
	for _, name := range pathsOfAll(tr.source, tr.target, tr.laterSource, tr.basis) {
		changes = append(changes, func(tr *trial) {
			tr.source, tr.target = without(tr.source, name), without(tr.target, name)
			tr.laterSource, tr.basis = without(tr.laterSource, name), without(tr.basis, name)
		})
	}
	for _, unwanted := range tr.options {
		changes = append(changes, func(tr *trial) { tr.drop(unwanted.word) })
	}
	return changes
}
