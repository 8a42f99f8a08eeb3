package repair

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"syncpipe/internal/files"
)

func TestARenamedFileIsCopiedBeforeItsOldNameGoes(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("new"), target: treeOf("old")})
	r.expect([]string{"delete old", "create new"}, "make root", "copy new", "remove old", "set .")
	r.expectFailed()
}

func TestDirectoriesAreDeletedLastAndNotSet(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("a/"), target: treeOf("a/", "a/b/", "a/b/c/", "a/b/c/f", "z")})
	r.expect([]string{"delete a/b/", "delete a/b/c/", "delete a/b/c/f", "delete z"},
		"remove z", "remove a/b/c/f", "remove a/b/c", "remove a/b", "set . a")
	r.expectFailed()
}

func TestADeleteRemovesOnlyWhatItNames(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("other"), target: treeOf("dir/", "dir/unnamed")})
	r.expect([]string{"delete dir/", "delete gone", "delete ../outside", "delete ./"}, "set .")
	r.expectFailed("dir", "../outside", ".")
}

func TestAFileWaitsForTheDirectoryInItsWayToBeEmptied(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("x"), target: treeOf("x/", "x/sub/")})
	r.expect([]string{"update x type", "delete x/sub/"}, "make root", "remove x/sub", "copy x", "set . x")
	r.expectFailed()
}

func TestAPathThatIsBackInTheSourceIsCopied(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("back"), target: treeOf("back", "extra")})
	r.expect([]string{"delete back", "delete extra"}, "remove extra", "make root", "copy back", "set .")
	r.expectFailed()
}

func TestNothingIsDeletedBesideAnEmptySource(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf(), target: treeOf("a")})
	if err := r.round("delete a"); !errors.Is(err, files.ErrEmptySource) || len(r.copier.log) > 0 {
		t.Errorf("got %v after %q", err, r.copier.log)
	}
}

func TestAnUnreadablePlaceInTheSourceFailsOnlyItsOwnDelete(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("other"), target: treeOf("a", "b", "c", "d"), unreadable: "c"})
	r.expect([]string{"delete a", "delete b", "delete c", "delete d"}, "remove d", "remove b", "remove a", "set .")
	r.expectFailed("c")
}

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	cause := errors.New("injected")
	for name, c := range map[string]struct {
		failure Failure
		changes string
		failed  []string
	}{
		"a race, at once":             {Failure{cause, syscall.ENOENT, false}, "fail a,copy a,remove d", nil},
		"an unknown cause, at once":   {Failure{cause, 0, false}, "fail a,copy a,remove d", nil},
		"a closed directory, last":    {Failure{cause, syscall.EACCES, false}, "fail a,remove d,copy a", nil},
		"an unreadable source, never": {Failure{cause, syscall.EACCES, true}, "fail a,remove d", []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRun(t, &fakeCopier{source: treeOf("a"), target: treeOf("d/"), failures: map[string][]Failure{"a": {c.failure}}})
				r.expect([]string{"create a", "delete d/"}, strings.Split("make root,"+c.changes+",set .", ",")...)
				r.expectFailed(c.failed...)
			})
		})
	}
}

func TestAFullTargetEndsTheRun(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		r := newRun(t, &fakeCopier{source: treeOf("a"), target: treeOf(), failures: map[string][]Failure{"a": {{errno, errno, false}}}})
		if err := r.round("create a"); !errors.Is(err, ErrTargetFull) {
			t.Errorf("%v: got %v", errno, err)
		}
	}
}

func TestOnlyATransientErrorRepeatsACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lost := fakeError{transient: true}
		copier := &fakeCopier{source: treeOf("d/", "d/a"), target: treeOf("d/"), errors: map[string][]error{"Copy": {lost}, "SetDirs": {lost}}}
		r := newRun(t, copier)
		r.expect([]string{"create d/a"}, "make root", "copy d/a", "set . d")

		copier.errors["Copy"] = []error{fakeError{}}
		if err := r.round("update d/a size"); !errors.Is(err, fakeError{}) {
			t.Errorf("got %v after %q", err, copier.log)
		}
	})
}

func TestNothingOfTheTargetCrossesARound(t *testing.T) {
	copier := &fakeCopier{source: treeOf("a/", "a/f", "b/", "b/g"), target: treeOf("a/", "b/")}
	r := newRun(t, copier)
	r.expect([]string{"update a/f nanoseconds"}, "make root", "copy a/f", "set . a exactly")
	r.expect([]string{"create b/g"}, "make root", "copy b/g", "set . b")
	r.expect([]string{"update a/f size"}, "make root", "copy a/f", "set . a")
	r.expect(nil)

	copier.source = treeOf("b/", "b/g")
	r.expect([]string{"delete a/f", "delete a/"}, "remove a/f", "remove a", "set .")
	copier.source = treeOf("a/", "b/", "b/g")
	r.expect([]string{"create a/"}, "make root", "copy a", "set . a")
	r.expectFailed()
}

func TestOnlyVanishedPathsSuggestAWrongSourceUntilOneIsFound(t *testing.T) {
	r := newRun(t, &fakeCopier{source: treeOf("a"), target: treeOf()})
	if err := r.round("create gone"); err == nil || !strings.Contains(err.Error(), "none of the paths is in the source") {
		t.Errorf("got %v", err)
	}

	r = newRun(t, &fakeCopier{source: treeOf("a"), target: treeOf()})
	r.expect([]string{"create a"}, "make root", "copy a", "set .")
	r.expect([]string{"create gone"}, "make root", "set .")
}
