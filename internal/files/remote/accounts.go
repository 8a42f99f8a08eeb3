package remote

import "context"

// OwnerName returns the name that a user, or else a group, has on this machine, or "".
func OwnerName(ctx context.Context, id uint32, group bool) string {
	return owner{ID: id, Group: group}.localName(ctx)
}

// OwnerID returns this machine's number for the name of another's user or group. If it lacks the name, the number stays.
func OwnerID(ctx context.Context, name string, id uint32, group bool) uint32 {
	if name == "" {
		return id
	}
	question := ownerQuestion{owner{ID: id, Group: group}, name}
	return question.answer(ctx).ID
}
