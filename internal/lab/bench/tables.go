package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

const (
	tableSize   = 1_000_000
	tableMemory = 64 * megabyte
	// fewRows differ whatever the scale, as long as the table has that many.
	fewRows = 100
	// keyCost is how many times as long as an integer key another may take.
	keyCost    = 1.3
	keyCostAim = 1.1
	// keylessCost is the same for a table without a key.
	keylessCost = 3.0

	slowRoundTrip = 20 * time.Millisecond
	// slowBandwidth is 100 Mbit/s, in kilobytes a second.
	slowBandwidth = 100_000 / 8
)

var tableRows = []row{
	{name: "table-equal", memoryLimit: tableMemory, sharesPair: true, prepare: equalTable},
	{name: "table-100", memoryLimit: tableMemory, sentLimit: 4 * megabyte, sharesPair: true, prepare: besidePercona(few, 3.5, 5)},
	{name: "table-1pc", memoryLimit: tableMemory, sharesPair: true, prepare: besidePercona(func(rows int) int { return max(1, rows/100) }, 9, 12)},
	{name: "table-many", memoryLimit: tableMemory, sharesPair: true, prepare: manyTables},
	{name: "table-fill", memoryLimit: tableMemory, sharesPair: true, prepare: fillEmptyTable},
	{name: "table-fill-schema", memoryLimit: tableMemory, sharesPair: true, prepare: fillNewTable},
	{name: "table-chain", memoryLimit: chainMemory, prepare: chainedRows},
	{name: "table-text-key", memoryLimit: tableMemory, sharesPair: true, prepare: besideIntegerKey(textKey)},
	{name: "table-composite-key", memoryLimit: tableMemory, sharesPair: true, prepare: besideIntegerKey(compositeKey)},
	{name: "table-keyless", memoryLimit: tableMemory, sentLimit: 4 * megabyte, sharesPair: true, prepare: withoutKey},
	{name: "table-slow-link", memoryLimit: tableMemory, sharesPair: true, prepare: overSlowLink},
	{name: "scale-rows", memoryLimit: tableMemory, prepare: scaleRows},
	{name: "large-rows", memoryLimit: largeMemory, prepare: largeRows},
}

func few(rows int) int { return min(rows, fewRows) }

func besidePercona(differing func(rows int) int, speedup, aim float64) func(context.Context, *workspace) (contest, error) {
	return func(ctx context.Context, w *workspace) (contest, error) {
		p, err := w.sharedPair(ctx, integerKey)
		if err != nil {
			return contest{}, err
		}
		n := differing(p.rows)
		peer := percona(p.access, n)
		peer.speedup, peer.aim, peer.once = speedup, aim, n > fewRows
		return p.comparison(ctx, n, w.tblhash(p.access, integerKey), peer)
	}
}

// equalTable has two contests: with our default hash, and with the peer's.
func equalTable(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx, integerKey)
	if err != nil {
		return contest{}, err
	}
	ours, withCRC := w.tblhash(p.access, integerKey), w.tblhash(p.access, integerKey, "-H", "crc32")
	largeChunks := []string{"--chunk-size", "50000"} // once rows differ, neither larger nor smaller chunks help it
	trial, err := p.comparison(ctx, 1, ours, withCRC, percona(p.access, 1), percona(p.access, 1, largeChunks...))
	if err == nil {
		err = trial.tryAll(ctx)
	}
	if err != nil {
		return contest{}, err
	}
	usual, tuned := percona(p.access, 0), percona(p.access, 0, largeChunks...)
	usual.speedup, usual.aim = 2.8, 4
	tuned.speedup, tuned.aim = 1.9, 3
	c, err := p.comparison(ctx, 0, ours, usual, tuned)
	second := c
	tuned.speedup, tuned.aim = 0, 5
	second.work, second.ours, second.peers = c.work+", with `-H crc32`", withCRC, []contender{tuned}
	c.next = func() (contest, error) { return second, nil }
	return c, err
}

// tryAll has each contender do the work once, untimed. Silence is also the answer of a
// scan that looks at nothing, so one that is timed on equal data must first notice a difference.
func (c contest) tryAll(ctx context.Context) error {
	for _, who := range c.contenders() {
		if _, err := c.run(ctx, who); err != nil {
			return fmt.Errorf("%s: %w", who.name, err)
		}
	}
	return nil
}

func besideIntegerKey(other layout) func(context.Context, *workspace) (contest, error) {
	return func(ctx context.Context, w *workspace) (contest, error) {
		p, err := w.sharedPair(ctx, integerKey, other)
		if err != nil {
			return contest{}, err
		}
		peer := w.tblhash(p.access, integerKey)
		peer.name, peer.speedup, peer.aim = "tblhash, integer key", 1/keyCost, 1/keyCostAim
		c, err := p.comparison(ctx, few(p.rows), w.tblhash(p.access, other), peer)
		c.work += ", by " + other.description
		return c, err
	}
}

func withoutKey(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx, integerKey, noKey)
	if err != nil {
		return contest{}, err
	}
	ours, peer := w.tblhash(p.access, noKey), w.tblhash(p.access, integerKey)
	peer.name, peer.speedup = "tblhash, integer key", 1/keylessCost
	c, err := p.comparison(ctx, few(p.rows), ours, peer)
	c.work += ", with " + noKey.description
	// A changed row is a create with the source's values, and a delete with the target's.
	c.ours.check = func(stdout []byte) error {
		var creates, deletes []byte
		for line := range bytes.Lines(stdout) {
			if bytes.Contains(line, []byte(`"op":"delete"`)) && wrongAmount.Match(line) {
				deletes = append(deletes, wrongAmount.ReplaceAll(line, nil)...)
			} else {
				creates = append(creates, line...)
			}
		}
		return errors.Join(c.check(creates), c.check(deletes))
	}
	return c, err
}

func overSlowLink(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx, integerKey)
	if err != nil {
		return contest{}, err
	}
	far, err := p.access.behindLinks(w, slowRoundTrip, slowBandwidth)
	if err != nil {
		return contest{}, err
	}
	c, err := p.comparison(ctx, few(p.rows), w.tblhash(far, integerKey))
	if err != nil {
		return contest{}, err
	}
	c.work += ", each server behind a link of 20 ms a round trip and 100 Mbit/s a connection"

	chunksOf := func(size string) contender {
		peer := percona(far, few(p.rows), "--chunk-size", size)
		peer.speedup, peer.aim, peer.once = 12, 25, true
		return peer
	}
	if w.headline { // the search below takes minutes, and this is what it has found
		c.peers = []contender{chunksOf("1000000")}
		return c, nil
	}
	// A trial is given up once it is slower than the best so far, hence the likely winners first.
	best := time.Hour
	for _, size := range []string{"100000", "1000000", "10000", "3000", "1000"} {
		peer := chunksOf(size)
		trial, cancel := context.WithTimeout(ctx, best)
		got, err := c.run(trial, peer)
		late := errors.Is(trial.Err(), context.DeadlineExceeded)
		cancel()
		switch {
		case late:
			_, _ = fmt.Fprintf(w.log, "%s is slower\n", peer.name)
		case err != nil:
			return contest{}, fmt.Errorf("%s: %w", peer.name, err)
		default:
			_, _ = fmt.Fprintf(w.log, "%s took %s\n", peer.name, seconds(got.took))
			best, c.peers = got.took, []contender{peer}
		}
	}
	return c, nil
}

// comparison makes n rows differ, and returns the contest to find them.
func (p *pair) comparison(ctx context.Context, n int, ours contender, peers ...contender) (contest, error) {
	planted, err := p.plant(ctx, n)
	return contest{
		work: fmt.Sprintf("compare %s rows of 200 B, %s differing", count(p.rows), count(n)),
		ours: ours, peers: peers,
		sent:  func() (int64, error) { return p.bytesSent(ctx) },
		check: func(stdout []byte) error { return namesExactly(stdout, planted) },
	}, err
}

var (
	labelPattern = regexp.MustCompile(`row-\d{8}`)
	wrongAmount  = regexp.MustCompile(`-\d+\.\d\d`)
	// oldValues is where an update tells what the target has.
	oldValues = regexp.MustCompile(`"old":\{[^}]*\}`)
)

// namesExactly checks that records or statements, one a line, carry just these sorted labels, and the source's values.
func namesExactly(stdout []byte, labels []string) error {
	stdout = oldValues.ReplaceAll(stdout, nil)
	if amount := wrongAmount.Find(stdout); amount != nil {
		return fmt.Errorf("printed the target's amount %s", amount)
	}
	var got []string
	for line := range bytes.Lines(stdout) {
		got = append(got, string(labelPattern.Find(line)))
	}
	if slices.Sort(got); !slices.Equal(got, labels) {
		return fmt.Errorf("printed %d lines that are not the %d planted rows: %.200q", len(got), len(labels), stdout)
	}
	return nil
}
