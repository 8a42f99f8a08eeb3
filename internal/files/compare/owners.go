package compare

import (
	"context"
	osuser "os/user"
	"strconv"
	"strings"
	"sync"

	"syncpipe/internal/child"
)

// An owner is a user or a group.
type owner struct {
	ID    uint32
	Group bool
}

// owners maps a source's users and groups to those of the target's machine as
// rsync does: by name, and by number if it is 0 or either side lacks the name.
type owners struct {
	ctx   context.Context //nolint:containedctx // it lasts as long as the connection
	conn  *conn
	known sync.Map // from owner to func() uint32
}

// translate may wait for the other side. A nil receiver stands for this machine.
func (m *owners) translate(o owner) uint32 {
	if m == nil || o.ID == 0 {
		return o.ID
	}
	get, found := m.known.Load(o)
	if !found {
		get, _ = m.known.LoadOrStore(o, sync.OnceValue(func() uint32 { return m.ask(o) }))
	}
	return get.(func() uint32)() //nolint:forcetypeassert // nothing else is stored
}

func (m *owners) ofEntry(e *entry) (uid, gid uint32) {
	return m.translate(owner{ID: e.uid}), m.translate(owner{ID: e.gid, Group: true})
}

func (m *owners) ask(o owner) uint32 {
	name := o.name(m.ctx)
	if name == "" {
		return o.ID
	}
	select {
	case a := <-m.conn.Ask(question{Owner: &ownerQuestion{o, name}}):
		return a.ID
	case <-m.ctx.Done():
		return o.ID // nothing is compared any more
	}
}

func (o owner) name(ctx context.Context) string {
	id := strconv.FormatUint(uint64(o.ID), 10)
	if o.Group {
		if g, err := osuser.LookupGroupId(id); err == nil {
			return g.Name
		}
	} else if u, err := osuser.LookupId(id); err == nil {
		return u.Username
	}
	name, _ := o.getent(ctx, id)
	return name
}

func (q *ownerQuestion) answer(ctx context.Context) answer {
	if id, err := strconv.ParseUint(q.number(ctx), 10, 32); err == nil {
		return answer{ID: uint32(id)}
	}
	return answer{ID: q.Owner.ID}
}

func (q *ownerQuestion) number(ctx context.Context) string {
	if q.Owner.Group {
		if g, err := osuser.LookupGroup(q.Name); err == nil {
			return g.Gid
		}
	} else if u, err := osuser.Lookup(q.Name); err == nil {
		return u.Uid
	}
	if _, err := strconv.Atoi(q.Name); err == nil {
		return "" // getent would take it for a number
	}
	_, id := q.Owner.getent(ctx, q.Name)
	return id
}

func (o owner) getent(ctx context.Context, key string) (name, id string) {
	database := "passwd"
	if o.Group {
		database = "group"
	}
	if fields := getent(ctx, database, key); len(fields) > 2 {
		return fields[0], fields[2]
	}
	return "", ""
}

// getent finds the accounts of LDAP and the like, which rsync sees. Without
// cgo, os/user reads only the files in /etc on Linux.
func getent(ctx context.Context, database, key string) []string {
	line, _ := child.Command(ctx, "getent", "--", database, key).Output() // it fails for an unknown key
	return strings.Split(string(line), ":")
}
