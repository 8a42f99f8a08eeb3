package repair

import (
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
)

func newCaseBlindCopier() *fakeCopier {
	return &fakeCopier{source: treeOf("Photo"), target: treeOf("photo"), caseBlind: true}
}

func TestARespelledFileIsCopiedThoughATryBreaksOff(t *testing.T) {
	for name, spoil := range map[string]func(*fakeCopier){
		"the answer to the delete is lost": func(c *fakeCopier) { c.errors = map[string][]error{"Remove": {fakeError{transient: true}}} },
		"the copy is cut off":              func(c *fakeCopier) { c.errors = map[string][]error{"Copy": {fakeError{transient: true}}} },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				copier := newCaseBlindCopier()
				spoil(copier)
				r := newRun(t, copier)
				r.expect([]string{"delete photo"}, "remove photo", "make root", "copy Photo", "set .")
				r.expectFailed()
			})
		})
	}
}

func TestARespelledFileThatIsNotCopiedFailsItsDelete(t *testing.T) {
	copier := newCaseBlindCopier()
	copier.failures = map[string][]Failure{"Photo": {{Err: errors.New("injected"), Errno: syscall.EIO}}}
	r := newRun(t, copier)
	r.expect([]string{"delete photo"}, "remove photo", "make root", "fail Photo", "set .")
	r.expectFailed("photo")
}
