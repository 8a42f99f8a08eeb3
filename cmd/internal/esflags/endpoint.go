package esflags

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/config"
)

// An Endpoint is all that the user has said about one cluster.
type Endpoint struct {
	// Role is "source" or "target".
	Role    string
	Operand indices.Operand
	Access  Access
	Link    Link
	// FromFile is the cluster's entry in the config file, which ranks lowest.
	FromFile config.Cluster
}

// SetOperand reads SOURCE or TARGET, which may have been left out.
func (e *Endpoint) SetOperand(text string) error {
	if text == "" {
		return nil
	}
	operand, err := indices.ParseOperand(text)
	if err != nil {
		return fmt.Errorf("the %s: %w", e.Role, err)
	}
	e.Operand = operand
	return nil
}

// Given reports whether an operand or the config file names a cluster.
func (e *Endpoint) Given() bool { return len(e.addresses()) > 0 }

func (e *Endpoint) addresses() []*url.URL {
	if len(e.Operand.Addresses) > 0 {
		return e.Operand.Addresses
	}
	return e.FromFile.Addresses
}

// Rules says which flags of its Access have no effect on this cluster. prefix is "" or "target.".
func (e *Endpoint) Rules(prefix string) []cli.Rule {
	usesTLS := slices.ContainsFunc(e.addresses(), func(u *url.URL) bool { return u.Scheme == "https" })
	return []cli.Rule{
		{Flags: prefixed(prefix, "ssl-ca ssl-cert ssl-key insecure"), When: !usesTLS, Why: "the " + e.Role + "'s URL is not https, so nothing is encrypted"},
		{Flags: prefixed(prefix, "ssl-ca"), When: e.Access.Insecure, Why: "the " + e.Role + "'s certificate is not verified under --" + prefix + "insecure"},
		{Flags: prefixed(prefix, "user password"), When: e.Access.APIKey != "", Why: "the API key is sent to the " + e.Role + " instead"},
	}
}

// Connect asks for the password first, if the flags say so.
func (e *Endpoint) Connect(ctx context.Context, env *cli.Env) (*indices.Cluster, error) {
	if len(e.Access.Header) == 0 {
		lines := os.Getenv(cli.SecretVariable(e.Role, "HEADERS"))
		e.Access.Header = strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' || r == '\r' })
	}
	signing, err := e.signing()
	if err != nil {
		return nil, err
	}
	var credentials indices.Credentials
	if signing == nil {
		credentials, err = e.credentials(ctx, env)
	} else {
		err = e.prepareSigning()
	}
	if err != nil {
		return nil, err
	}
	return indices.Connect(ctx, indices.Options{
		Role:        e.Role,
		Addresses:   e.addresses(),
		Credentials: credentials,
		AWS:         signing,
		Headers:     e.Access.Header,
		CAFile:      e.Access.SSLCA,
		CertFile:    e.Access.SSLCert,
		KeyFile:     e.Access.SSLKey,
		Insecure:    e.Access.Insecure,
		Compress:    e.Link.Compress,
		Timeout:     time.Duration(e.Link.Timeout),
	}, env.Log)
}

// credentials chooses among the flags, the URLs, the environment and the config file, in that order.
func (e *Endpoint) credentials(ctx context.Context, env *cli.Env) (indices.Credentials, error) {
	typedUser, password := e.accountInFlagsOrURLs()
	user := cmp.Or(typedUser, e.FromFile.User)
	if user == "" && password.Given {
		return indices.Credentials{}, fmt.Errorf("there is a password for the %s, but no user", e.Role)
	}
	key := e.Access.APIKey
	if key == "" && typedUser == "" {
		key = os.Getenv(cli.SecretVariable(e.Role, "API_KEY"))
	}
	if key != "" || user == "" {
		return indices.Credentials{APIKey: key}, nil
	}

	password = cmp.Or(password, cli.EnvPassword(e.Role))
	switch {
	case password.Ask:
		typed, err := env.AskSecret(ctx, "password for "+user+" at "+e.addresses()[0].Host)
		return indices.Credentials{User: user, Password: typed}, err
	case !password.Given && user == e.FromFile.User:
		return indices.Credentials{User: user, Password: e.FromFile.Password}, nil
	}
	return indices.Credentials{User: user, Password: password.Text}, nil
}

func (e *Endpoint) accountInFlagsOrURLs() (string, cli.Password) {
	user, password := e.Access.User, e.Access.Password
	for _, address := range e.addresses() {
		text, given := address.User.Password()
		user = cmp.Or(user, address.User.Username())
		password = cmp.Or(password, cli.Password{Text: text, Given: given})
	}
	return user, password
}
