package indices

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"syncpipe/internal/certs"
	"syncpipe/internal/cli"
)

// Access says how to get into one cluster.
type Access struct {
	User     string       `short:"u" placeholder:"USER" help:"The account, for basic authentication."`
	Password cli.Password `short:"p" help:"Its password. With no word after it, ask."`
	APIKey   string       `name:"api-key" placeholder:"KEY" help:"An API key, encoded or as id:key."`
	Header   []string     `sep:"none" placeholder:"'NAME: VALUE'" help:"Send this header too."`
	SSLCA    string       `name:"ssl-ca" placeholder:"FILE" help:"The authority that signed the server's certificate."`
	SSLCert  string       `name:"ssl-cert" placeholder:"FILE" help:"Our certificate."`
	SSLKey   string       `name:"ssl-key" placeholder:"FILE" help:"Its key."`
	Insecure bool         `help:"Don't verify the server's certificate."`
}

// TargetAccess is Access under the flags for the target, which inherits nothing:
// one cluster's secrets are not sent to another.
type TargetAccess struct {
	User     string       `name:"target.user" placeholder:"USER" help:"As --user."`
	Password cli.Password `name:"target.password" placeholder:"PASSWORD" help:"As --password."`
	APIKey   string       `name:"target.api-key" placeholder:"KEY" help:"As --api-key."`
	Header   []string     `name:"target.header" sep:"none" placeholder:"'NAME: VALUE'" help:"As --header."`
	SSLCA    string       `name:"target.ssl-ca" placeholder:"FILE" help:"As --ssl-ca."`
	SSLCert  string       `name:"target.ssl-cert" placeholder:"FILE" help:"As --ssl-cert."`
	SSLKey   string       `name:"target.ssl-key" placeholder:"FILE" help:"As --ssl-key."`
	Insecure bool         `name:"target.insecure" help:"As --insecure."`
}

// Or fills what is not set from another Access.
func (a Access) Or(b Access) Access {
	return Access{
		cmp.Or(a.User, b.User), cmp.Or(a.Password, b.Password), cmp.Or(a.APIKey, b.APIKey), append(a.Header, b.Header...),
		cmp.Or(a.SSLCA, b.SSLCA), cmp.Or(a.SSLCert, b.SSLCert), cmp.Or(a.SSLKey, b.SSLKey), a.Insecure || b.Insecure,
	}
}

// LinkFlags hold for every cluster of a command.
type LinkFlags struct {
	Compress bool         `help:"Use gzip. It pays only on a slow link."`
	Timeout  cli.Duration `default:"5m" placeholder:"TIME" help:"Give up on a request after this long (default: ${default})."`
}

// An Endpoint is all that it takes to connect to a cluster.
type Endpoint struct {
	// Role is "source" or "target".
	Role string
	Place
	Access
	LinkFlags
	// FiledUser and FiledPassword are from a config file, and rank lowest.
	FiledUser, FiledPassword string
}

// header returns what every request carries, and takes the account out of the addresses.
func (e *Endpoint) header(ctx context.Context, env *cli.Env) (http.Header, error) {
	user, password := e.User, e.Password
	for _, u := range e.Addresses {
		text, given := u.User.Password()
		user, password, u.User = cmp.Or(user, u.User.Username()), cmp.Or(password, cli.Password{Text: text, Given: given}), nil
	}
	if user == "" && e.FiledUser == "" && password.Given {
		return nil, fmt.Errorf("there is a password for the %s, but no user", e.Role)
	}
	header, key := http.Header{}, e.APIKey
	if user == "" {
		key = cmp.Or(key, os.Getenv("SYNCPIPE_"+strings.ToUpper(e.Role)+"_API_KEY"))
	}
	switch user = cmp.Or(user, e.FiledUser); {
	case key != "":
		if strings.Contains(key, ":") {
			key = base64.StdEncoding.EncodeToString([]byte(key))
		}
		header.Set("Authorization", "ApiKey "+strings.TrimSpace(key))
	case user != "":
		if password = cmp.Or(password, cli.EnvPassword(e.Role)); !password.Given && user == e.FiledUser {
			password.Text = e.FiledPassword
		} else if password.Ask {
			var err error
			if password.Text, err = env.AskSecret(ctx, "password for "+user+" at "+e.Addresses[0].Host); err != nil {
				return nil, err
			}
		}
		(&http.Request{Header: header}).SetBasicAuth(user, password.Text)
	}
	for _, line := range e.Header {
		name, value, ok := strings.Cut(line, ":")
		if !ok || name == "" || strings.ContainsAny(name, " \t") || strings.ContainsAny(line, "\r\n") {
			return nil, errors.New("want a header as 'Name: value', on one line")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

const dialTimeout = 15 * time.Second

func (e *Endpoint) transport() (*http.Transport, error) {
	settings := &tls.Config{InsecureSkipVerify: e.Insecure}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig: settings, TLSHandshakeTimeout: dialTimeout,
		DisableCompression: !e.Compress, MaxIdleConnsPerHost: 64,
		// Shorter than a proxy's patience: a scroll can't be asked again on a stale connection.
		IdleConnTimeout: 4 * time.Second,
		WriteBufferSize: 64 << 10,
	}, certs.Load(settings, e.SSLCA, e.SSLCert, e.SSLKey)
}
