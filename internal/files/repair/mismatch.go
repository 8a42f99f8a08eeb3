package repair

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

var (
	// findersAlone are the options that only a finder can honour.
	findersAlone = []string{"one-file-system", "prune-empty-dirs", "delete-excluded"}
	// carried are the finder's options that a record is enough for.
	carried = append([]string{"acls", "xattrs", "numeric-ids", "sparse", "hard-links"}, findersAlone...)
)

// falseReasons has, for options that change the copy, what a finder without them then keeps finding.
var falseReasons = map[string][]wire.Reason{
	"numeric-ids": {wire.WhyOwner, wire.WhyGroup},
	"chown":       {wire.WhyOwner, wire.WhyGroup},
	"usermap":     {wire.WhyOwner},
	"groupmap":    {wire.WhyGroup},
	"chmod":       {wire.WhyMode},
	"copy-links":  {wire.WhyType},
	"munge-links": {wire.WhyTarget},
}

// A mismatch warns, once for each option, where the records show that only one stage was given it.
type mismatch struct {
	job   *files.Job
	given []string
	// unkept has, for each attribute that apply leaves alone, the option that would keep it.
	unkept map[wire.Reason]string
	log    *slog.Logger
	warned sync.Map // by option
}

func newMismatch(options Options) *mismatch {
	m := &mismatch{job: options.Job, given: options.Asked.Shaping(), unkept: map[wire.Reason]string{}, log: options.Log}
	addUnless := func(isKept bool, reason wire.Reason, option string) {
		if !isKept {
			m.unkept[reason] = option
		}
	}
	transfer := options.Asked.Transfer
	addUnless(transfer.Times, wire.WhyMtime, "times")
	addUnless(transfer.Perms || options.Asked.Options.Has("executability"), wire.WhyMode, "perms")
	addUnless(transfer.Owner || slices.Contains(m.given, "chown") || slices.Contains(m.given, "usermap"), wire.WhyOwner, "owner")
	addUnless(transfer.Group || slices.Contains(m.given, "chown") || slices.Contains(m.given, "groupmap"), wire.WhyGroup, "group")
	return m
}

// check takes a task that copies.
func (m *mismatch) check(task *task) {
	record := task.record
	for _, option := range record.With {
		if rsyncopts.Shapes(option) && !slices.Contains(carried, option) && !slices.Contains(m.given, option) {
			m.warn(option, fmt.Sprintf("the finder was given --%s and apply was not, so the copy won't be what it asks for; give both the same rsync options", option))
		}
	}
	for _, reason := range record.Why {
		if option := m.unkept[reason]; option != "" {
			m.warn(option, fmt.Sprintf("apply copies without --%s, so the finder will report %s again and again; give both the same rsync options", option, task.path()))
		}
	}
	for _, option := range m.given {
		if _, warned := m.warned.Load(option); !warned && !slices.Contains(record.With, option) {
			m.checkUnknownToFinder(option, task)
		}
	}
}

func (m *mismatch) checkUnknownToFinder(option string, task *task) {
	record := task.record
	isFalse := func(reason wire.Reason) bool { return slices.Contains(falseReasons[option], reason) }
	switch {
	case option == "hard-links" && record.Type == "":
		m.warn(option, "a bare path doesn't name its hard links, so -H keeps only those within one batch; use the records of find-diff -H")
	case option == "hard-links" && m.mayHaveOtherNames(task):
		m.warn(option, "the finder was not given -H, so the records don't name hard links, and they become separate files; run again with find-diff -H to join them")
	case slices.Contains(findersAlone, option) && record.Type != "":
		m.warn(option, fmt.Sprintf("--%s holds only if the finder is given it, and it was not; give both the same rsync options", option))
	case option == "numeric-ids" && !m.job.Remote():
		// On one machine, names and numbers agree.
	case slices.ContainsFunc(record.Why, isFalse):
		m.warn(option, fmt.Sprintf("apply was given --%s and the finder was not, so it may report %s again and again; give both the same rsync options", option, task.path()))
	}
}

// mayHaveOtherNames reports whether the source's file may have hard links that the record doesn't name.
func (m *mismatch) mayHaveOtherNames(task *task) bool {
	if task.record.Type != wire.Regular || len(task.paths) > 1 {
		return false
	}
	source := m.job.Sources[task.record.From]
	if source.Remote() {
		return true
	}
	entry, err := tree.Lstat(source.Base.Join(task.path()).Path)
	return err == nil && entry.Links > 1
}

func (m *mismatch) warn(option, message string) {
	if _, warned := m.warned.LoadOrStore(option, true); !warned {
		m.log.Warn(message)
	}
}
