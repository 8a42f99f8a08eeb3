package nativecopier

import (
	"context"
	"slices"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// A copyCall is one call of Copy.
type copyCall struct {
	copier  *Copier
	request *repair.CopyRequest
	items   []disk.Item
	// outcomes has one for each item.
	outcomes []disk.Outcome
	// full is the outcome of a file that the target had no room for.
	full atomic.Pointer[disk.Outcome]
}

// Copy implements repair.Copier.
func (c *Copier) Copy(ctx context.Context, request repair.CopyRequest) (repair.CopyReport, error) {
	paths := make([]string, 0, len(request.Entries))
	for _, entry := range request.Entries {
		paths = append(paths, entry.Paths...)
	}
	found, err := c.describe(ctx, request.From, request.Also, paths)
	if err != nil {
		return repair.CopyReport{}, err
	}
	call := &copyCall{copier: c, request: &request}
	itemOf := call.makeItems(found)
	report := repair.CopyReport{ChangedDirs: changedDirs(paths, found)}
	for i := range found {
		noteLinks(&report, found[i].Outcome)
	}
	err = call.offer(ctx)
	for _, outcome := range call.outcomes {
		noteLinks(&report, outcome)
	}
	if err == nil {
		err = call.sendContents(ctx)
	}
	if err != nil {
		return report, err
	}
	report.Results = make([]repair.Result, len(request.Entries))
	next := 0 // of paths
	for i, entry := range request.Entries {
		worst := disk.Outcome{Status: repair.Missing}
		for range entry.Paths {
			outcome := found[next].Outcome
			if itemOf[next] != noItem {
				outcome = call.outcomes[itemOf[next]]
			}
			if slices.Index(byWeight, outcome.Status) > slices.Index(byWeight, worst.Status) {
				worst = outcome
			}
			next++
		}
		report.Results[i] = worst.Result()
	}
	return report, nil
}

func noteLinks(report *repair.CopyReport, outcome disk.Outcome) {
	if outcome.LinkInSource != "" {
		report.LinksInSource = append(report.LinksInSource, outcome.LinkInSource)
	}
	if outcome.LinkInTarget != "" {
		report.LinksInTarget = append(report.LinksInTarget, outcome.LinkInTarget)
	}
}

// byWeight orders the statuses. Of those of a record's paths, the last in this order is the record's.
var byWeight = []repair.Status{
	repair.Missing, repair.PassedOver, repair.Unchanged, repair.UnsupportedType, repair.Done, repair.DirNotEmpty, repair.Failed,
}

const noItem = -1

// makeItems makes an item of each file that is to be copied, and returns the
// index of each path's. The names of a record are linked only if they still are in the source.
func (call *copyCall) makeItems(found []disk.Found) (itemOf []int) {
	transfer := &call.copier.options.Transfer
	call.items = make([]disk.Item, 0, len(call.request.Entries))
	itemOf = make([]int, 0, len(found))
	linked := map[tree.Inode]int{}
	for _, entry := range call.request.Entries {
		if !transfer.HardLinks {
			clear(linked)
		}
		for i, path := range entry.Paths {
			f := &found[len(itemOf)]
			if f.Outcome.Status == repair.Done && isOutOfSize(transfer, &f.Entry) {
				f.Outcome.Status = repair.PassedOver
			}
			item, isLink := linked[f.Entry.Inode]
			switch {
			case f.Outcome.Status != repair.Done:
				item = noItem
			case isLink && f.Entry.Type() != wire.Dir && f.Entry.Mode == call.items[item].Entry.Mode:
				call.items[item].Paths = append(call.items[item].Paths, path)
			default:
				item = len(call.items)
				call.items = append(call.items, disk.Item{Paths: entry.Paths[i : i+1 : i+1], Entry: f.Entry, Followed: call.request.Following})
				if f.Entry.Links > 1 {
					linked[f.Entry.Inode] = item
				}
			}
			itemOf = append(itemOf, item)
		}
	}
	return itemOf
}

func isOutOfSize(transfer *files.Transfer, entry *disk.Entry) bool {
	tooLarge := transfer.MaxSize != nil && entry.Size > *transfer.MaxSize
	tooSmall := transfer.MinSize != nil && entry.Size < *transfer.MinSize
	return entry.Type() == wire.Regular && (tooLarge || tooSmall)
}

// changedDirs returns each path that is a directory, and the parent of each other.
func changedDirs(paths []string, found []disk.Found) []string {
	var dirs []string
	for i, path := range paths {
		if found[i].Entry.Type() != wire.Dir {
			path = files.Parent(path)
		}
		if len(dirs) == 0 || dirs[len(dirs)-1] != path {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// offer gives each item an outcome. On one machine that is all.
// Between two, it tells which files the target needs the content of.
func (call *copyCall) offer(ctx context.Context) error {
	c := call.copier
	if err := c.translateOwners(ctx, call.request.Also, call.items); err != nil {
		return err
	}
	for some := range slices.Chunk(call.items, c.entriesPerRequest(call.request.Also)) {
		if call.request.Checksum {
			if err := call.compareContents(ctx, some); err != nil {
				return err
			}
		}
		answer, err := c.target.Ask(ctx, call.put(copyside.Put, some))
		if err != nil {
			return err
		}
		call.outcomes = append(call.outcomes, answer.Outcomes...)
	}
	return nil
}

// newRequest returns a request with what all those of the call have in common.
func (call *copyCall) newRequest(op copyside.Op) *copyside.Request {
	return &copyside.Request{Op: op, From: call.request.From, Also: call.request.Also}
}

func (call *copyCall) put(op copyside.Op, items []disk.Item) *copyside.Request {
	request := call.newRequest(op)
	request.Delivery = disk.Delivery{
		Items: items, Checksum: call.request.Checksum, Nanoseconds: call.request.Nanoseconds, LoneFile: call.request.LoneFile,
	}
	return request
}
