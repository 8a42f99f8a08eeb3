package cli

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// examplesShown is how many different messages of one kind are told before the rest are counted.
	examplesShown = 3
	// maxKinds bounds the memory. Past it, the kind that has been quiet for longest is summed up and forgotten.
	maxKinds = 200
	// countEvery is how long a count waits in a run that goes on for days.
	countEvery = 10 * time.Minute
)

// A kind is the messages that differ only in names and figures.
type kind struct {
	wording wording
	shown   []string
	// held counts those since the last count, and last is the latest.
	held int64
	last string
	// few has each of them, until there are too many different ones.
	few     []heldMessage
	tooMany bool
}

// A heldMessage is one message that has been held back so many times.
type heldMessage struct {
	message string
	times   int64
}

func (k *kind) hold(message string, listed int) {
	k.held++
	k.last = message
	i := slices.IndexFunc(k.few, func(r heldMessage) bool { return r.message == message })
	switch {
	case i >= 0:
		k.few[i].times++
	case len(k.few) < listed:
		k.few = append(k.few, heldMessage{message, 1})
	default:
		k.tooMany = true
	}
}

// A repeatFilter tells the first messages of each kind, and counts the rest.
type repeatFilter struct {
	tell func(message string)
	// limit, if not 0, is how many messages are told between two counts, of all kinds together.
	limit int
	// listed is how many different messages of a kind are still told one by one, in place of a count.
	listed int

	mu    sync.Mutex
	kinds []*kind // the most recent is last
	told  int
	// others counts the messages of kinds that began past the limit.
	others int64
	timer  *time.Timer // runs while something is held
}

// add tells a message or counts it. One that has a count elsewhere is told or dropped.
func (f *repeatFilter) add(message string, countedElsewhere bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	k := f.kindOf(message)
	pastLimit := f.limit > 0 && f.told >= f.limit
	switch {
	case !pastLimit && len(k.shown) < examplesShown && !slices.Contains(k.shown, message):
		k.shown = append(k.shown, message)
		f.told++
		f.tell(message)
	case countedElsewhere:
	case len(k.shown) == 0:
		f.others++
	default:
		k.hold(message, f.listed)
	}
	if f.timer == nil {
		f.timer = time.AfterFunc(countEvery, f.flush)
	}
}

func (f *repeatFilter) kindOf(message string) *kind {
	found := &kind{wording: wordingOf(message)}
	for i, k := range slices.Backward(f.kinds) {
		if slices.Contains(k.shown, message) || k.wording.like(found.wording) {
			found = k
			f.kinds = slices.Delete(f.kinds, i, i+1)
			break
		}
	}
	if len(f.kinds) == maxKinds {
		f.tellCount(f.kinds[0])
		f.kinds = slices.Delete(f.kinds, 0, 1)
	}
	f.kinds = append(f.kinds, found)
	return found
}

// flush tells the count of all that has been held back.
func (f *repeatFilter) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
	for _, k := range f.kinds {
		f.tellCount(k)
	}
	if f.others > 0 {
		f.tell(humanize.Comma(f.others) + " more of other kinds (-v shows each)")
	}
	f.told, f.others = 0, 0
}

func (f *repeatFilter) tellCount(k *kind) {
	if k.tooMany {
		f.tell(fmt.Sprintf("%s more like this (-v shows each): %s", humanize.Comma(k.held), k.last))
	} else {
		for _, r := range k.few {
			f.tell(r.text(slices.Contains(k.shown, r.message)))
		}
	}
	k.held, k.few, k.tooMany = 0, nil, false
}

func (r heldMessage) text(toldBefore bool) string {
	switch {
	case toldBefore && r.times == 1:
		return "once more: " + r.message
	case toldBefore:
		return humanize.Comma(r.times) + " more times: " + r.message
	case r.times == 1:
		return r.message
	}
	return humanize.Comma(r.times) + " times: " + r.message
}
