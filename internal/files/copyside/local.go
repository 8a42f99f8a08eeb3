package copyside

import (
	"context"
	"errors"
	"sync"

	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
)

// A Local is the Side on this machine.
type Local struct {
	Terms Terms
	// Throttle and Progress are those of a disk.LocalContent, for a side that has sources and the target.
	Throttle func(ctx context.Context, bytes int) error
	Progress func(bytes int64)

	mu    sync.Mutex
	trees map[repair.Extras]*trees
}

// trees are the operands under one set of options.
type trees struct {
	sources []*disk.Source
	target  *disk.Target
}

func (l *Local) treesFor(also repair.Extras) (*trees, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.trees[also]; known != nil {
		return known, nil
	}
	transfer := also.AddTo(l.Terms.Transfer)
	if transfer.ACLs && !tree.ReadsACLs {
		return nil, errors.New("the native copier has ACLs only on Linux; use --engine=rsync")
	}
	target, err := disk.NewTarget(l.Terms.Target, l.Terms.OwnsRoot, transfer)
	if err != nil {
		return nil, err
	}
	made := &trees{target: target}
	for _, operand := range l.Terms.Sources {
		made.sources = append(made.sources, disk.NewSource(operand.Base, operand.Top, transfer))
	}
	if l.trees == nil {
		l.trees = map[repair.Extras]*trees{}
	}
	l.trees[also] = made
	return made, nil
}

// Ask implements Side.
func (l *Local) Ask(ctx context.Context, r *Request) (*Answer, error) {
	t, err := l.treesFor(r.Also)
	if err != nil {
		return nil, err
	}
	if r.Op.OfSource() {
		return askSource(ctx, t.sources[r.From], r)
	}
	var content disk.Content
	switch {
	case r.Op == PutInline:
		content = disk.Content{Inline: true, Data: r.Payload}
	case r.Op == PutAssembled:
		content.Assembled = &r.Sum
	case r.Op == Put && len(t.sources) > 0:
		content.Local = &disk.LocalContent{Source: t.sources[r.From], Throttle: l.Throttle, Progress: l.Progress}
	}
	return askTarget(ctx, t.target, r, content)
}

func askSource(ctx context.Context, source *disk.Source, r *Request) (a *Answer, err error) {
	a = &Answer{}
	switch r.Op {
	case Describe:
		a.Found, err = source.Describe(ctx, r.Paths)
	case Respell:
		a.Names, err = source.Respell(ctx, r.Paths)
	case IsEmpty:
		a.Yes, err = source.IsEmpty()
	case SumFiles:
		a.Checksums, err = source.SumFiles(ctx, r.Files)
	case ReadFiles:
		a.Outcomes, a.Payload, err = source.ReadFiles(ctx, r.Files)
	case ReadRange:
		a.Outcomes = make([]disk.Outcome, 1)
		a.Patch, a.Payload, a.Outcomes[0] = source.ReadRange(r.Range, r.Payload)
	case NameOwners:
		for _, owner := range r.Owners {
			a.Names = append(a.Names, remote.OwnerName(ctx, owner.ID, owner.Group))
		}
	}
	return a, err
}

func askTarget(ctx context.Context, target *disk.Target, r *Request, content disk.Content) (a *Answer, err error) {
	a = &Answer{Outcomes: make([]disk.Outcome, 1)}
	switch r.Op {
	case MakeRoot:
		err = target.MakeRoot(r.Delivery.LoneFile)
	case Look:
		a.Sightings, err = target.Look(ctx, r.Paths)
	case ListsBoth:
		a.Yes, err = target.ListsBoth(r.Paths[0], r.Paths[1])
	case SumCopies:
		a.Checksums, err = target.SumCopies(ctx, r.Files, r.Delivery.LoneFile)
	case Remove:
		a.Outcomes, err = target.Remove(ctx, r.Removals)
	case SetDirs:
		err = target.SetDirs(ctx, &r.Delivery)
	case Put, PutInline, PutAssembled:
		a.Outcomes, err = target.Put(ctx, r.Delivery, content)
	case BeginRanges:
		a.Basis, a.Outcomes[0] = target.BeginRanges(r.Range)
	case HashRange:
		a.Payload, a.Outcomes[0] = target.HashRange(r.Range)
	case WriteRange:
		a.Outcomes[0] = target.WriteRange(r.Range, r.Patch, r.Payload)
	case AbandonRanges:
		target.AbandonRanges(r.Range)
	case NumberOwners:
		for i, owner := range r.Owners {
			a.IDs = append(a.IDs, remote.OwnerID(ctx, r.Names[i], owner.ID, owner.Group))
		}
	}
	return a, err
}
