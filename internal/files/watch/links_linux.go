package watch

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxSought is how many files may wait for a search. At half as many it starts without its pause.
	maxSought = 100_000
	// maxNames bounds the names that a search finds, and those that are remembered.
	maxNames = 200_000
	// A search rests so many times as long as it took. Files outside the roots seldom have a name inside.
	insideRatio, outsideRatio = 5, 200
)

// A need is why a file's names are wanted.
type need uint8

const (
	writtenInside need = 1 << iota
	writtenOutside
	isMapped
)

// links finds the names that a file has in the roots. No file system keeps a list of them, so that takes a walk,
// which runs beside the Watcher and serves many files at once.
type links struct {
	results chan searchResult
	running sync.WaitGroup

	known      map[inode][]string
	knownNames int
	// outdated says that names have come since the running search began, so that its result is not to be kept.
	outdated bool

	sought     map[inode]need
	needs      need
	overflowed bool
	// searched is what the running search looks for, and nil if none runs.
	searched map[inode]need
	took     time.Duration
	ended    time.Time
	// waiting are the calls of CatchUp for the next search, and served those for the running one.
	waiting, served []chan struct{}
}

type searchResult struct {
	wanted     map[inode]need
	names      map[inode][]string
	overflowed bool
	took       time.Duration
}

func newLinks() *links {
	return &links{results: make(chan searchResult, 1), known: map[inode][]string{}, sought: map[inode]need{}}
}

// close is for when the context of proceed has ended.
func (l *links) close() { l.running.Wait() }

// forgetFile is for when a file has got a new name, or its number has gone to a new file.
func (l *links) forgetFile(file inode) {
	delete(l.known, file)
	l.outdated = l.outdated || l.searched[file] != 0
}

// forget is for when any file may have got a new name.
func (l *links) forget() {
	if len(l.known) > 0 {
		l.known, l.knownNames = map[inode][]string{}, 0
	}
	l.outdated = true
}

// namesOf has a file searched for, unless its names are known.
func (l *links) namesOf(file inode, why need) (names []string, known bool) {
	names, known = l.known[file]
	for _, name := range names {
		var st unix.Stat_t
		known = known && unix.Lstat(name, &st) == nil && inodeOf(&st) == file
	}
	switch {
	case known:
	case len(l.sought) >= maxSought:
		l.overflowed = true
	default:
		l.sought[file] |= why
		l.needs |= why
	}
	return names, known
}

// await has done closed by proceed, once all that is sought by now has been found.
func (l *links) await(done chan struct{}) {
	if len(l.sought) > 0 {
		l.waiting = append(l.waiting, done)
	} else {
		l.served = append(l.served, done)
	}
}

// proceed starts a search if one is due. The result of the last must have been given to the Listener.
func (l *links) proceed(ctx context.Context, where *layout) {
	if l.searched != nil || ctx.Err() != nil {
		return
	}
	for _, done := range l.served {
		close(done)
	}
	l.served = nil
	pause := l.took * outsideRatio
	if l.needs&writtenInside != 0 {
		pause = l.took * insideRatio
	}
	pressing := len(l.waiting) > 0 || len(l.sought) >= maxSought/2
	if len(l.sought) == 0 || !pressing && time.Since(l.ended) < pause {
		return
	}
	result := searchResult{wanted: l.sought, overflowed: l.overflowed}
	l.sought, l.needs, l.overflowed = map[inode]need{}, 0, false
	l.served, l.waiting = l.waiting, nil
	l.searched, l.outdated = result.wanted, false
	l.running.Go(func() { l.results <- search(ctx, where, result) })
}

func search(ctx context.Context, where *layout, result searchResult) searchResult {
	began, count := time.Now(), 0
	result.names = map[inode][]string{}
	for top, a := range where.areas {
		if a.method != byFanotify && a.method != byInotify {
			continue
		}
		walk(ctx, where, []string{top}, visitor{file: func(name string, st *unix.Stat_t) bool {
			if file := inodeOf(st); result.wanted[file] != 0 {
				result.names[file] = append(result.names[file], name)
				count++
			}
			return count < maxNames
		}})
	}
	result.overflowed = result.overflowed || count >= maxNames
	result.took = time.Since(began)
	return result
}

func (l *links) finish(result searchResult) {
	l.searched, l.took, l.ended = nil, result.took, time.Now()
	if l.outdated || result.overflowed {
		return
	}
	for file := range result.wanted {
		if l.knownNames >= maxNames {
			l.forget()
		}
		l.known[file] = result.names[file]
		l.knownNames += 1 + len(result.names[file])
	}
}
