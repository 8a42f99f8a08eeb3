package remote

import (
	"context"
	"os/user"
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

// An ownerMap gives the target machine's numbers for a source's users and
// groups. Like rsync it goes by name, and keeps the number if that is 0 or either machine lacks the name.
type ownerMap struct {
	ctx   context.Context //nolint:containedctx // it lasts as long as the connection
	conn  *conn
	known sync.Map // from an owner to a func() uint32, which asks the other machine once
}

func newOwnerMap(ctx context.Context, conn *conn) *ownerMap { return &ownerMap{ctx: ctx, conn: conn} }

// translateBoth may wait for the other machine.
func (m *ownerMap) translateBoth(uid, gid uint32) (targetUID, targetGID uint32) {
	return m.translate(owner{ID: uid}), m.translate(owner{ID: gid, Group: true})
}

func (m *ownerMap) translate(o owner) uint32 {
	if o.ID == 0 {
		return 0
	}
	get, found := m.known.Load(o)
	if !found {
		get, _ = m.known.LoadOrStore(o, sync.OnceValue(func() uint32 { return m.ask(o) }))
	}
	return get.(func() uint32)() //nolint:forcetypeassert // nothing else is stored
}

func (m *ownerMap) ask(o owner) uint32 {
	name := o.localName(m.ctx)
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

// localName returns the owner's name on this machine, or "".
func (o owner) localName(ctx context.Context) string {
	id := strconv.FormatUint(uint64(o.ID), 10)
	if o.Group {
		if g, err := user.LookupGroupId(id); err == nil {
			return g.Name
		}
	} else if u, err := user.LookupId(id); err == nil {
		return u.Username
	}
	name, _ := o.getent(ctx, id)
	return name
}

func (q *ownerQuestion) answer(ctx context.Context) answer {
	id, err := strconv.ParseUint(q.localID(ctx), 10, 32)
	if err != nil {
		return answer{ID: q.Owner.ID}
	}
	return answer{ID: uint32(id)}
}

// localID returns the number that the name has on this machine, or "".
func (q *ownerQuestion) localID(ctx context.Context) string {
	if q.Owner.Group {
		if g, err := user.LookupGroup(q.Name); err == nil {
			return g.Gid
		}
	} else if u, err := user.Lookup(q.Name); err == nil {
		return u.Uid
	}
	if _, err := strconv.Atoi(q.Name); err == nil {
		return "" // getent would take the name for a number
	}
	_, id := q.Owner.getent(ctx, q.Name)
	return id
}

// getent looks up a name or a number among the users, or the groups if o is one.
func (o owner) getent(ctx context.Context, key string) (name, id string) {
	database := "passwd"
	if o.Group {
		database = "group"
	}
	fields := getent(ctx, database, key)
	if len(fields) <= idField {
		return "", ""
	}
	return fields[nameField], fields[idField]
}

// Fields of a line of passwd(5). A line of group(5) has the first two in the same places.
const (
	nameField = 0
	idField   = 2
	homeField = 5
)

// getent finds the accounts of LDAP and the like, which rsync sees. Without
// cgo, os/user reads only the files in /etc on Linux.
func getent(ctx context.Context, database, key string) []string {
	line, _ := child.Command(ctx, "getent", "--", database, key).Output() // it fails for an unknown key
	return strings.Split(string(line), ":")
}
