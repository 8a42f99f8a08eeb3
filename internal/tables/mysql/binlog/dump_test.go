package binlog

import (
	"net"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"syncpipe/internal/tables/mysql/replication"
)

func TestPasswordIsNotSentInTheClear(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	defer far.Close()
	conn := client.Conn{Conn: packet.NewConn(passwordGuard{near, "secret\x00"})}
	// go-mysql answers mysql_clear_password with this call.
	err := conn.WriteAuthSwitchPacket([]byte("secret"), true)
	if err == nil || !strings.Contains(err.Error(), "in the clear") {
		t.Errorf("%s: got %v", protocol.AUTH_CLEAR_PASSWORD, err)
	}
}

func TestPositionAdvances(t *testing.T) {
	for _, c := range []struct {
		from     uint64
		eventEnd uint32
		want     uint64
	}{{100, 150, 150}, {100, 0, 100}, {500, 120, 500}, {1<<32 - 10, 30, 1<<32 + 30}} {
		position := replication.LogPosition{Offset: c.from}
		advance(&position, c.eventEnd)
		if position.Offset != c.want {
			t.Errorf("from %d by an event that ends at %d: got %d, want %d", c.from, c.eventEnd, position.Offset, c.want)
		}
	}
}
