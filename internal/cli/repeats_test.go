package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLikeness(t *testing.T) {
	for _, c := range []struct {
		a, b string
		like bool
	}{
		{"index logs is only in the target, and is left as it is", "index mail is only in the target, and is left as it is", true},
		{"shop.a is being written to", "shop.b is being written to", true},
		{"cannot read a/my old tax papers: permission denied", "cannot read a/b: permission denied", true},
		{"my old tax papers: cannot write the file: disk full", "notes: cannot write the file: disk full", true},
		{"cannot read a/b: permission denied", "cannot read a/b: no such file or directory", false},
		{"--rsh has no effect: neither side is remote", "--timeout has no effect: neither side is remote", false},
		{"index logs: field labels is left out", "index logs: runtime in the mapping is left out", false},
		{"the source's logs was written to during the scan", "the target's logs was written to during the scan", false},
		{"cannot read a/b in the source: permission denied", "cannot read a/b in the target: permission denied", false},
		{"view a is replaced, and its definer is kept", "view b is replaced, and its definer is not kept", false},
		{"shop.a is empty in the source", "shop.a is being written to", false},
	} {
		if got := wordingOf(c.a).like(wordingOf(c.b)); got != c.like {
			t.Errorf("%q and %q: got %t", c.a, c.b, got)
		}
	}
}

func TestRepeatsAreCountedWhileARunGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		filter := &repeatFilter{listed: 2, tell: func(message string) { told = append(told, message) }}
		for i := range 1000 {
			filter.add("the target is away", false)
			filter.add(fmt.Sprintf("skipping the socket a/%d", i), false)
		}
		time.Sleep(countEvery + time.Second)
		filter.add("the target is away", false)
		filter.flush()
		filter.flush()
		want := []string{
			"the target is away", "skipping the socket a/0", "skipping the socket a/1", "skipping the socket a/2",
			"999 more times: the target is away", "997 more like this (-v shows each): skipping the socket a/999",
			"once more: the target is away",
		}
		if !slices.Equal(told, want) {
			t.Errorf("got %q", told)
		}
	})
}

func TestAForgottenKindIsCountedFirst(t *testing.T) {
	counts := 0
	filter := &repeatFilter{listed: 2, tell: func(message string) {
		if strings.HasPrefix(message, "once more") {
			counts++
		}
	}}
	for i := range 3 * maxKinds {
		filter.add(fmt.Sprintf("--flag%d is odd", i), false)
		filter.add(fmt.Sprintf("--flag%d is odd", i), false)
	}
	filter.flush()
	if len(filter.kinds) != maxKinds || counts != 3*maxKinds {
		t.Errorf("it holds %d kinds, and told %d counts", len(filter.kinds), counts)
	}
}

func TestALimitHoldsForAllKindsTogether(t *testing.T) {
	var told []string
	filter := &repeatFilter{limit: 2, tell: func(message string) { told = append(told, message) }}
	for _, message := range []string{"a", "b", "c", "d", "e"} {
		filter.add(message, message == "e")
	}
	filter.flush()
	if want := []string{"a", "b", "2 more of other kinds (-v shows each)"}; !slices.Equal(told, want) {
		t.Errorf("got %q", told)
	}
}

func TestAFewMoreAreToldOneByOne(t *testing.T) {
	var told []string
	filter := &repeatFilter{listed: 2, tell: func(message string) { told = append(told, message) }}
	for _, n := range []int{1, 2, 3, 4, 5, 5} {
		filter.add(fmt.Sprintf("f%d is lost", n), false)
	}
	filter.flush()
	if want := []string{"f1 is lost", "f2 is lost", "f3 is lost", "f4 is lost", "2 times: f5 is lost"}; !slices.Equal(told, want) {
		t.Errorf("got %q", told)
	}
}
