package idlog

import (
	"errors"
	"math"
	"os"
)

const (
	// weighEvery is how much the journal grows between two measurements of its waste.
	weighEvery = 1 << 20
	// So much waste is borne on top of as much as is needed: bytes of the file, and chunks in memory.
	spareBytes, spareChunks = 64 << 20, 50_000
)

// Tidy writes the log anew if it is mostly waste. Earlier positions are then lost. No Span may be in use.
func (l *Log) Tidy() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if damage := l.damage; damage != nil {
		l.damage = nil
		return damage
	}
	if l.journal.size-l.weighedAt < weighEvery {
		return nil
	}
	l.weighedAt = l.journal.size
	var neededBytes, neededChunks, chunks int64
	for _, s := range l.byNumber {
		var live int64
		for _, c := range s.chunks {
			live += int64(c.live)
			neededBytes += int64(c.live) * int64(c.entryBytes)
		}
		neededChunks += live/chunkEntries + 1
		chunks += int64(len(s.chunks))
	}
	if l.journal.size < 2*neededBytes+spareBytes && chunks < 2*neededChunks+spareChunks {
		return nil
	}
	return l.compact()
}

func (l *Log) compact() error {
	newPath := ""
	if l.path != "" {
		newPath = l.path + ".new"
	}
	fresh, _, err := Open(newPath, "")
	if err != nil {
		return err
	}
	for _, s := range l.byNumber {
		if err = l.copyShard(s, fresh.contents); err != nil {
			break
		}
	}
	if err == nil && newPath != "" {
		err = os.Rename(newPath, l.path)
	}
	if err != nil {
		fresh.Close()
		if newPath != "" {
			err = errors.Join(err, os.Remove(newPath))
		}
		return err
	}
	l.Close()
	l.contents = fresh.contents
	return nil
}

func (c *contents) copyShard(s *shard, to *contents) error {
	if err := to.start(s.key, s.History); err != nil {
		return err
	}
	var entries []Entry
	for _, from := range s.chunks {
		if _, err := c.read(from, Span{To: math.MaxInt64}, func(raw rawEntry) { entries = append(entries, raw.entry()) }); err != nil {
			return err
		}
		if len(entries) < chunkEntries {
			continue
		}
		if err := to.append(s.key, entries[:chunkEntries]); err != nil {
			return err
		}
		entries = entries[chunkEntries:]
	}
	if err := to.append(s.key, entries); err != nil {
		return err
	}
	return to.write(header{Kind: kindChecked, Shard: to.shard(s.key).number, Last: s.Checked}, nil)
}
