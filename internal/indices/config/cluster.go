package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// A Cluster is an entry under "elastics".
type Cluster struct {
	Addresses      []*url.URL
	User, Password string
	warnings       []string
}

func readCluster(n node) (c Cluster, err error) {
	err = n.decode("a cluster", map[string]setter{"addresses": each(c.addAddress), "user": text(&c.User), "password": exactText(&c.Password)})
	if c.hasSeveralAccounts() {
		c.warnings = append(c.warnings, n.at+": the cluster has more than one account; the first in addresses is used for every node")
	}
	return c, err
}

func (c *Cluster) hasSeveralAccounts() bool {
	users, passwords := map[string]bool{c.User: true}, map[string]bool{c.Password: true}
	for _, address := range c.Addresses {
		password, _ := address.User.Password()
		users[address.User.Username()], passwords[password] = true, true
	}
	delete(users, "")
	delete(passwords, "")
	return len(users) > 1 || len(passwords) > 1
}

func (c *Cluster) addAddress(n node) error {
	address, err := indices.ParseAddress(n.text)
	if err != nil || strings.Contains(address.Path, ",") {
		return n.want("a list of URLs such as http://host:9200, with special characters in %XX form")
	}
	if len(c.Addresses) == maxAddresses {
		return n.want(fmt.Sprintf("at most %d addresses", maxAddresses))
	}
	if !slices.ContainsFunc(c.Addresses, func(u *url.URL) bool { return u.String() == address.String() }) {
		c.Addresses = append(c.Addresses, address)
	}
	return nil
}

func checkClusters(n node) error {
	if n.shape != mapping {
		return n.want("clusters, each under its name")
	}
	for _, entry := range n.children {
		if entry.shape != mapping {
			entry.key = "" // it may be a password that lost its indentation
		}
		if _, err := readCluster(entry); err != nil {
			return err
		}
	}
	return nil
}

// cluster reads the name of a cluster.
func (f *file) cluster(into *Cluster) setter {
	return func(n node) error {
		entry, known := f.clusters.find(strings.TrimSpace(n.text))
		if !known {
			return f.unknownClusterError(n)
		}
		c, err := readCluster(entry)
		switch {
		case err != nil:
			return err
		case len(c.Addresses) == 0:
			return entry.want("addresses")
		case c.Password != "" && c.User == "":
			return entry.want("a user with the password")
		}
		*into = c
		return nil
	}
}

func (f *file) unknownClusterError(n node) error {
	var names []string
	for _, entry := range f.clusters.children {
		names = append(names, entry.key)
	}
	all := cmp.Or(strings.Join(names, ", "), "none")
	mayHoldPassword := strings.ContainsAny(n.text, ":@")
	if n.shape != scalar || mayHoldPassword {
		return n.want("the name of a cluster; elastics has: " + all)
	}
	return fmt.Errorf("%s: %s: no cluster is named %q; elastics has: %s", n.at, n.key, n.text, all)
}
