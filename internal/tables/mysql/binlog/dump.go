package binlog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/replication"
)

// A dump is a connection on which a server sends its log.
//
// go-mysql's BinlogSyncer is not used. It registers as a replica, and it ends with
// a KILL of its connection's number, which after a restart is someone else's.
type dump struct {
	// events is closed when the connection has failed, and err then says why.
	events chan []byte
	err    error
	cancel context.CancelFunc
}

// startDump asks for the log from a position on. The dump lives until ctx ends or it is closed.
func startDump(ctx context.Context, server *mysql.Server, from replication.LogPosition) (*dump, error) {
	ctx, cancel := context.WithCancel(ctx)
	conn, err := connect(ctx, server)
	if err == nil {
		err = requestLog(conn, from, heartbeatPeriod(server))
	}
	if err != nil {
		cancel()
		return nil, err
	}
	d := &dump{events: make(chan []byte, 4), cancel: cancel}
	go func() {
		defer close(d.events)
		d.err = d.receive(ctx, conn)
	}()
	return d, nil
}

func heartbeatPeriod(server *mysql.Server) time.Duration {
	if server.Timeout == 0 {
		return time.Second
	}
	return min(time.Second, server.Timeout/3)
}

// connect logs in as the server's other connections have. The connection is closed when ctx ends.
func connect(ctx context.Context, server *mysql.Server) (*client.Conn, error) {
	login := server.Login()
	if login.TLS != nil && login.AllowFallbackToPlaintext {
		cipher, err := server.Strings(ctx, mysql.SQL("SHOW SESSION STATUS LIKE 'Ssl_cipher'"))
		if err != nil {
			return nil, err
		}
		if len(cipher) > 0 && cipher[0][1] == "" {
			login.TLS = nil
		}
	}
	if login.TLS != nil && login.TLS.ServerName == "" {
		login.TLS.ServerName, _, _ = net.SplitHostPort(login.Addr) // a socket has no name
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: login.Timeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() }) // nothing is written that could be lost
		if network == "unix" || login.Passwd == "" {
			return conn, nil
		}
		return passwordGuard{conn, login.Passwd + "\x00"}, nil
	}
	return client.ConnectWithDialer(ctx, login.Net, login.Addr, login.User, login.Passwd, replication.FeedDatabase, dial, func(conn *client.Conn) error {
		conn.SetTLSConfig(login.TLS)
		conn.ReadTimeout, conn.WriteTimeout = server.Timeout, server.Timeout
		return conn.SetCollation("utf8mb4_general_ci") // which every server has
	})
}

// A passwordGuard lies below TLS. go-mysql would send the password in the clear to any server that asks for it.
type passwordGuard struct {
	net.Conn
	cleartext string
}

const packetHeaderSize = 4

func (g passwordGuard) Write(packet []byte) (int, error) {
	if len(packet) > packetHeaderSize && string(packet[packetHeaderSize:]) == g.cleartext {
		return 0, errors.New("the server asks for the password in the clear, without TLS")
	}
	return g.Conn.Write(packet)
}

func requestLog(conn *client.Conn, from replication.LogPosition, heartbeat time.Duration) error {
	// These say that we understand checksums and MariaDB's GTIDs. MySQL has renamed two of them.
	_, err := conn.Execute(fmt.Sprintf("SET @master_binlog_checksum='NONE', @source_binlog_checksum='NONE', @mariadb_slave_capability=4, "+
		"@master_heartbeat_period=%[1]d, @source_heartbeat_period=%[1]d", heartbeat.Nanoseconds()))
	if err != nil {
		return err
	}
	// A server throws out an earlier reader with the same id, so each connection draws its own.
	serverID := 1<<31 | rand.Uint32()
	const noFlags = 0
	packet := append(make([]byte, packetHeaderSize), protocol.COM_BINLOG_DUMP)
	packet = binary.LittleEndian.AppendUint32(packet, uint32(from.Offset))
	packet = binary.LittleEndian.AppendUint16(packet, noFlags)
	packet = binary.LittleEndian.AppendUint32(packet, serverID)
	conn.ResetSequence()
	return conn.WritePacket(append(packet, from.File...))
}

func (d *dump) receive(ctx context.Context, conn *client.Conn) error {
	for {
		packet, err := conn.ReadPacket()
		switch {
		case err != nil || len(packet) == 0:
			return errors.New("the connection was lost, or silent for longer than --timeout")
		case packet[0] == protocol.ERR_HEADER:
			return conn.HandleErrorPacket(packet)
		case packet[0] != protocol.OK_HEADER:
			return errors.New("the server has stopped sending its binary log")
		}
		select {
		case d.events <- packet[1:]:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// close returns when the connection is closed.
func (d *dump) close() {
	d.cancel()
	for range d.events { //nolint:revive // the receiver closes the channel as it ends
	}
}

// refusalOf returns the number of a server's error on a dump, or 0.
func refusalOf(err error) uint16 {
	if refusal, ok := errors.AsType[*protocol.MyError](err); ok {
		return refusal.Code
	}
	return 0
}
