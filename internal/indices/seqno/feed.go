// Package seqno is the feed of a cluster's changes, read from each shard's sequence numbers.
//
// Every write takes a number. A search for the new numbers names what was created or updated. A delete
// leaves no hit, so the feed lists each document's number in an idlog.Log, and counts which of them are left.
package seqno

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/seqno/idlog"
)

const (
	// busyPause is the least time between two polls after a change, and idlePause when there has been none for a while.
	busyPause, idlePause = 80 * time.Millisecond, 400 * time.Millisecond
	// The target's pauses are longer. No change of the source waits for its feed, and its polls compete with apply's writes.
	// They can't be much longer, since a copy counts as done only once it is listed.
	busyTargetPause, idleTargetPause = 250 * time.Millisecond, 1500 * time.Millisecond
	// On a busy cluster, a poll of the target is followed by a pause of so many times its length.
	targetRestFactor = 3
	// layoutPause is the least time between two looks for new indices.
	layoutPause = 4 * time.Second
	// The statistics of many shards are work for the cluster, so each adds to the pauses.
	busyPauseOfShard, idlePauseOfShard = 300 * time.Microsecond, 3 * time.Millisecond
	// A look for new indices is followed by a pause of restFactor times its length.
	restFactor   = 30
	longestPause = 10 * time.Second
)

// ErrNoStatistics says that a cluster doesn't give its shards' statistics, at least not to this account.
var ErrNoStatistics = errors.New("it gives no statistics of shards, for which an account needs the monitor privilege on the indices")

// A Layout returns a side's units as they are now. It may tell changes of their definitions.
type Layout func(ctx context.Context, changes finder.Changes) ([]Unit, error)

// A Feed is a finder.Feed. What it knows outlasts a failure, so that it can be opened again.
type Feed struct {
	cluster *indices.Cluster
	side    finder.Side
	layout  Layout
	log     *idlog.Log

	// turn is held during a poll, and guards the rest.
	turn       chan struct{}
	changes    finder.Changes
	units      []Unit
	nextLayout time.Time
	// knowsUnits says that a unit which the log lacks has appeared since the first listing.
	knowsUnits bool
	// whyListed has the reason of each unit that is to be listed again.
	whyListed map[string]string
	// blind has the units that are not followed, with true if that is only while a shard is away.
	blind map[string]bool
}

// New returns a Feed that goes on from what the log has.
func New(cluster *indices.Cluster, side finder.Side, layout Layout, log *idlog.Log) *Feed {
	return &Feed{
		cluster: cluster, side: side, layout: layout, log: log,
		turn: make(chan struct{}, 1), knowsUnits: len(log.Units()) > 0, whyListed: map[string]string{},
	}
}

// Open lists the documents of the units that the log lacks, and gives the changes of the others.
func (f *Feed) Open(ctx context.Context, changes finder.Changes) error {
	f.turn <- struct{}{}
	f.changes, f.blind = changes, map[string]bool{}
	<-f.turn
	_, err := f.poll(ctx, true)
	return err
}

// Run implements finder.Feed.
func (f *Feed) Run(ctx context.Context) error {
	lastMove, busy, idle := time.Now(), busyPause, idlePause
	if f.side == finder.Target {
		busy, idle = busyTargetPause, idleTargetPause
	}
	var unreadSince map[string]time.Time
	for pause := busy; ; {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		began := time.Now()
		found, err := f.poll(ctx, false)
		if err != nil {
			return err
		}
		if found.back != "" {
			return fmt.Errorf("%s is back", found.back) // only a feed that is opened anew stops being blind to it
		}
		unreadSince, err = f.giveUpOnOverdue(found.unread, unreadSince)
		if err != nil {
			return err
		}
		if found.moved {
			lastMove = time.Now()
		}
		shards := len(found.taken)
		shortest, longest := busy+time.Duration(shards)*busyPauseOfShard, idle+time.Duration(shards)*idlePauseOfShard
		if f.side == finder.Target {
			shortest = max(shortest, targetRestFactor*time.Since(began))
		}
		// The pause grows with the time in which nothing has moved.
		pause = min(max(time.Since(lastMove)/2, shortest), longest, longestPause)
	}
}

// giveUpOnOverdue keeps a unit from going unread in silence. It takes and returns since when each has been so.
func (f *Feed) giveUpOnOverdue(unread []string, before map[string]time.Time) (map[string]time.Time, error) {
	since := map[string]time.Time{}
	var overdue []string
	for _, unit := range unread {
		since[unit] = cmp.Or(before[unit], time.Now())
		if time.Since(since[unit]) > f.cluster.Timeout() {
			overdue = append(overdue, unit)
		}
	}
	if len(overdue) == 0 {
		return since, nil
	}
	return since, f.giveUpOn(overdue, errShardAway)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// CatchUp implements finder.Feed. It waits for shards that are away, and for writes that have not reached every copy.
func (f *Feed) CatchUp(ctx context.Context) error {
	deadline := time.Now().Add(f.cluster.Timeout())
	wanted := map[idlog.Key]int64{}
	for {
		found, err := f.poll(ctx, true)
		if err != nil {
			return err
		}
		behind := found.unread
		for key, taken := range found.taken {
			if _, seen := wanted[key]; !seen {
				wanted[key] = taken
			}
			if progress, _ := f.log.Progress(key); progress.Checked < min(wanted[key], taken) {
				behind = append(behind, key.Unit)
			}
		}
		if len(behind) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return f.giveUpOn(behind, errShardAway)
		}
		if err := sleep(ctx, busyPause); err != nil {
			return err
		}
	}
}

var errShardAway = errors.New("it is closed, or a shard is not available or is behind")

// giveUpOn leaves some units to comparisons, so that the others aren't held up.
func (f *Feed) giveUpOn(units []string, why error) error {
	f.turn <- struct{}{}
	defer func() { <-f.turn }()
	for _, unit := range f.units {
		if !slices.Contains(units, unit.Name) {
			continue
		}
		if err := f.goBlind(unit, why); err != nil {
			return err
		}
	}
	return nil
}

func (f *Feed) goBlind(unit Unit, why error) error {
	f.blind[unit.Name] = errors.Is(why, errShardAway)
	f.changes.Blind(finder.Item{Unit: unit.Name}, fmt.Sprintf("%s: %s can't be followed, so it is compared whole each time: %v", f.cluster.Label, unit.Path, why))
	return f.listAgain(unit.Name, "")
}

// Abandon leaves a unit to comparisons, for a reason that a comparison has found.
func (f *Feed) Abandon(unit string, why error) error {
	return f.giveUpOn([]string{unit}, why)
}

// findings are what one poll has seen.
type findings struct {
	moved bool
	// taken has each shard's highest number.
	taken map[idlog.Key]int64
	// unread are the units that must wait for the next poll.
	unread []string
	// back is a unit that was given up on, and can be followed again.
	back string
}

// poll gives what has changed since the last one. A thorough one also looks for new indices, and recounts what a query matches.
func (f *Feed) poll(ctx context.Context, thorough bool) (found findings, err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return found, context.Cause(ctx)
	}
	stats, err := f.survey(ctx, thorough)
	if err != nil {
		return found, err
	}
	before := f.log.Position()
	found.taken = map[idlog.Key]int64{}
	var refusal error // of one index, which must not hold up those after it
	for _, unit := range f.units {
		err := f.pollUnit(ctx, unit, stats, thorough, &found)
		if err != nil && indices.Status(err) == 0 {
			return found, err
		}
		refusal = cmp.Or(refusal, err)
		// A closed index is not worth waiting for.
		if unit.Index != nil && slices.Contains(found.unread, unit.Name) && f.cluster.IsClosed(ctx, unit.Index) {
			if err := f.goBlind(unit, errShardAway); err != nil {
				return found, err
			}
		}
	}
	f.knowsUnits = true
	if err := f.tidy(); err != nil {
		return found, err
	}
	position := f.log.Position()
	f.changes.Reached(position)
	found.moved = position != before
	return found, refusal
}

const listDamaged = "has a damaged list of ids"

func (f *Feed) tidy() error {
	err := f.log.Tidy()
	if !errors.Is(err, idlog.ErrDamaged) {
		return err
	}
	for _, unit := range f.log.Units() {
		if err := f.listAgain(unit, listDamaged); err != nil {
			return err
		}
	}
	return err
}

func (f *Feed) pollUnit(ctx context.Context, unit Unit, stats map[string]indices.IndexStats, thorough bool, found *findings) error {
	whileAway, isBlind := f.blind[unit.Name]
	if isBlind {
		if whileAway && unit.isWhole(stats) {
			found.back = unit.Path
		}
		return nil
	}
	if why := unit.whyUnfit(); why != nil {
		return f.goBlind(unit, why)
	}
	if !unit.isWhole(stats) {
		found.unread = append(found.unread, unit.Name)
		return nil
	}
	err := f.follow(ctx, unit, stats)
	if err == nil && thorough && unit.Query != "" {
		err = f.recount(ctx, unit, stats)
	}
	switch status := indices.Status(err); {
	case errors.Is(err, errUnaccounted):
		err = f.listAgain(unit.Name, "shows documents that its sequence numbers don't account for")
	case errors.Is(err, idlog.ErrDamaged):
		err = f.listAgain(unit.Name, listDamaged)
	case status == http.StatusNotFound || indices.IsClosed(err): // since the statistics were read
		err = nil
	case status == http.StatusForbidden || status == http.StatusBadRequest || errors.Is(err, errMiscounted):
		return f.goBlind(unit, err)
	case err == nil:
		for _, index := range unit.concrete() {
			for number, shard := range stats[index.Name].Shards {
				found.taken[idlog.Key{Unit: unit.Name, Index: stats[index.Name].UUID, Shard: number}] = shard.MaxSeqNo
			}
		}
		return nil
	}
	found.unread = append(found.unread, unit.Name)
	return err
}

// survey brings the units up to date, and returns their statistics.
func (f *Feed) survey(ctx context.Context, thorough bool) (map[string]indices.IndexStats, error) {
	readsLayout := thorough || time.Now().After(f.nextLayout)
	if readsLayout {
		if err := f.readLayout(ctx); err != nil {
			return nil, err
		}
	}
	var paths []string
	uuids := map[string]string{}
	for _, unit := range f.units {
		paths = append(paths, unit.Path)
		for _, index := range unit.concrete() {
			uuids[index.Name] = index.UUID()
		}
	}
	stats, err := f.cluster.Stats(ctx, paths)
	if status := indices.Status(err); status != 0 && status != http.StatusUnauthorized && !indices.Transient(err) {
		return nil, fmt.Errorf("%w: %w", ErrNoStatistics, err)
	}
	if err != nil || readsLayout {
		return stats, err
	}
	asExpected := len(stats) == len(uuids)
	for name, index := range stats {
		asExpected = asExpected && uuids[name] == index.UUID
	}
	if asExpected {
		return stats, nil
	}
	return f.survey(ctx, true)
}

func (f *Feed) readLayout(ctx context.Context) error {
	began := time.Now()
	units, err := f.layout(ctx, f.changes)
	if err != nil {
		return err
	}
	f.units, f.nextLayout = units, time.Now().Add(min(max(layoutPause, restFactor*time.Since(began)), longestPause))
	reached := map[string]bool{}
	for _, unit := range units {
		reached[unit.Name] = true
	}
	for _, name := range f.log.Units() {
		if reached[name] {
			continue
		}
		if err := f.listAgain(name, "is back"); err != nil {
			return err
		}
		f.changes.Gap(name, "") // the comparison tells what is left of it
	}
	return nil
}
