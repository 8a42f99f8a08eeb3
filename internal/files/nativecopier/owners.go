package nativecopier

import (
	"context"
	"sync"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
)

// An ownerMap holds the target machine's numbers for the source's users and groups.
type ownerMap struct {
	mu    sync.Mutex
	known map[disk.Owner]uint32
}

// translateOwners gives items the target machine's numbers. Like rsync it goes
// by name, and keeps the number if that is 0 or either machine lacks the name.
func (c *Copier) translateOwners(ctx context.Context, also repair.Extras, items []disk.Item) error {
	if c.far == nil || also.AddTo(c.options.Transfer).NumericIDs {
		return nil
	}
	c.owners.mu.Lock()
	defer c.owners.mu.Unlock()
	if c.owners.known == nil {
		c.owners.known = map[disk.Owner]uint32{{}: 0, {Group: true}: 0}
	}
	known := c.owners.known
	var unknown []disk.Owner
	listed := map[disk.Owner]bool{}
	for i := range items {
		items[i].Entry.MapOwners(func(owner disk.Owner) uint32 {
			if _, isKnown := known[owner]; !isKnown && !listed[owner] {
				listed[owner] = true
				unknown = append(unknown, owner)
			}
			return owner.ID
		})
	}
	if err := c.learnOwners(ctx, unknown); err != nil {
		return err
	}
	for i := range items {
		items[i].Entry.MapOwners(func(owner disk.Owner) uint32 { return known[owner] })
	}
	return nil
}

func (c *Copier) learnOwners(ctx context.Context, owners []disk.Owner) error {
	if len(owners) == 0 {
		return nil
	}
	named, err := c.source.Ask(ctx, &copyside.Request{Op: copyside.NameOwners, Owners: owners})
	if err != nil {
		return err
	}
	numbered, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.NumberOwners, Owners: owners, Names: named.Names})
	if err != nil {
		return err
	}
	for i, owner := range owners {
		c.owners.known[owner] = numbered.IDs[i]
	}
	return nil
}
