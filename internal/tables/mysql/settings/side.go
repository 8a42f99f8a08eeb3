package settings

import (
	"cmp"
	"net"
	"slices"
	"strings"
)

// TLS is what the flags say of it.
type TLS struct {
	Mode, CA, Cert, Key string
}

// A side is the settings that may differ between the source and the target, other than the account.
type side struct {
	client clientGroup
	// loginGroups are those of its login path, if it has one.
	loginGroups []string
	// shared are the flags for both sides, and own those for the target alone.
	shared, own TLS
	warn        func(string)
}

// fromLoginPath reports whether a key's value is that of the login path, and not of [client].
func (s side) fromLoginPath(key string) bool {
	return slices.Contains(s.loginGroups, s.client[key].Section)
}

// warnOfOverruledLogin tells where a login path is not followed. account and address are what is used.
func (s side) warnOfOverruledLogin(account, address string) {
	if user := s.client["user"].Value; s.fromLoginPath("user") && user != account {
		s.warn("the user " + user + " of login path " + s.client["user"].Section + " is ignored, since a flag or the config file names " + account)
	}
	host, _, err := net.SplitHostPort(address)
	if named := s.client["host"].Value; err == nil && s.fromLoginPath("host") && !strings.EqualFold(named, host) {
		s.warn("login path " + s.client["host"].Section + " is for the host " + named + ", and is used for " + host + ", which the operand names")
	}
}

// tlsFiles returns the authority, and our certificate with its key.
func (s side) tlsFiles() (authority, certificate, key string) {
	authority = cmp.Or(s.own.CA, s.shared.CA, s.client["ssl-ca"].Value)
	if s.own.Cert != "" || s.own.Key != "" { // a key suits only its own certificate
		return authority, s.own.Cert, s.own.Key
	}
	return authority, cmp.Or(s.shared.Cert, s.client["ssl-cert"].Value), cmp.Or(s.shared.Key, s.client["ssl-key"].Value)
}
