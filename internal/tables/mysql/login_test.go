package mysql

import (
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/lab"
)

// A cleartextServer stands for one with an IAM or PAM account, which the lab can't have.
// It asks for the password itself, and refuses the login with what it was sent.
type cleartextServer struct {
	tls *tls.Config
	// brokenTLS offers TLS, and hangs up on the handshake.
	brokenTLS bool
}

func readPacket(conn net.Conn) (payload []byte, sequence byte) {
	var header [4]byte
	_, _ = io.ReadFull(conn, header[:]) // a client that has left reads as an empty packet
	payload = make([]byte, binary.LittleEndian.Uint32(header[:])&0xffffff)
	_, _ = io.ReadFull(conn, payload)
	return payload, header[3]
}

func writePacket(conn net.Conn, sequence byte, payload string) {
	_, _ = conn.Write(append([]byte{byte(len(payload)), 0, 0, sequence}, payload...)) // the client may have left
}

func (s cleartextServer) serve(conn net.Conn) {
	defer conn.Close()
	const sslRequestLength = 32
	capabilities := "\x01\x82" // protocol 4.1
	if s.tls != nil || s.brokenTLS {
		capabilities = "\x01\x8a"
	}
	writePacket(conn, 0, "\x0a8.0.0\x00\x01\x00\x00\x0012345678\x00"+capabilities+"\x2d\x02\x00\x08\x00\x15"+
		strings.Repeat("\x00", 10)+"123456789012\x00mysql_native_password\x00")
	response, sequence := readPacket(conn)
	if len(response) == sslRequestLength {
		if s.brokenTLS {
			return
		}
		conn = tls.Server(conn, s.tls)
		_, sequence = readPacket(conn)
	}
	writePacket(conn, sequence+1, "\xfemysql_clear_password\x00")
	password, sequence := readPacket(conn)
	writePacket(conn, sequence+1, "\xff\x15\x04#28000received "+strings.TrimSuffix(string(password), "\x00"))
}

func (s cleartextServer) listen(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.serve(conn)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close() // ends the loop
		serving.Wait()
	})
	return listener.Addr().String()
}

// serverCertificate also moves to a scratch folder.
func serverCertificate(t *testing.T) tls.Certificate {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := lab.WriteCertificates("tls"); err != nil {
		t.Fatal(err)
	}
	certificate, err := tls.LoadX509KeyPair(filepath.Join("tls", "server.pem"), filepath.Join("tls", "server-key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	return certificate
}

// Under TLS 1.2, a client's certificate is refused within the handshake, as our versions are by an old server.
func TestARefusedCertificateIsNotBlamedOnOldTLS(t *testing.T) {
	server := cleartextServer{tls: &tls.Config{
		Certificates: []tls.Certificate{serverCertificate(t)}, MaxVersion: tls.VersionTLS12, ClientAuth: tls.RequireAnyClientCert,
	}}
	for _, preferred := range []bool{false, true} {
		config := mysqldriver.NewConfig()
		config.Net, config.Addr = "tcp", server.listen(t, "tcp", "127.0.0.1:0")
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{InsecureSkipVerify: true}, preferred
		if _, err := Connect(t.Context(), "target", Config{Driver: config, Warn: func(string) {}}, 1); err == nil || !strings.Contains(err.Error(), "remote error: tls:") {
			t.Errorf("preferred %t: got %v, want the server's alert", preferred, err)
		}
	}
}

func TestClearTextPasswordsTravelOnlyInPrivate(t *testing.T) {
	secure := cleartextServer{tls: &tls.Config{Certificates: []tls.Certificate{serverCertificate(t)}}}
	const sent, refused = "received token", "clear text (as for IAM, LDAP or PAM), and this connection has no TLS"
	for name, c := range map[string]struct {
		server              cleartextServer
		network, mode, want string
	}{
		"preferred":               {secure, "tcp", "preferred", sent},
		"required":                {secure, "tcp", "required", sent},
		"socket":                  {cleartextServer{}, "unix", "disabled", sent},
		"disabled":                {secure, "tcp", "disabled", refused},
		"preferred, not offered":  {cleartextServer{}, "tcp", "preferred", refused},
		"preferred, no handshake": {cleartextServer{brokenTLS: true}, "tcp", "preferred", refused},
		"required, no handshake":  {cleartextServer{brokenTLS: true}, "tcp", "required", "the TLS handshake failed"},
	} {
		t.Run(name, func(t *testing.T) {
			config := mysqldriver.NewConfig()
			config.User, config.Passwd, config.Net = "iam", "token", c.network
			config.Addr = c.server.listen(t, c.network, map[string]string{"tcp": "127.0.0.1:0", "unix": "./socket"}[c.network])
			if c.mode != "disabled" {
				config.TLS, config.AllowFallbackToPlaintext = &tls.Config{InsecureSkipVerify: true}, c.mode == "preferred"
			}
			if _, err := Connect(t.Context(), "target", Config{Driver: config, Warn: func(string) {}}, 1); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
