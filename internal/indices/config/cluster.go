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
	addresses      []*url.URL
	user, password string
	warnings       []string
}

// Fill gives an endpoint the account, and the addresses unless it has some.
func (c Cluster) Fill(e *indices.Endpoint) {
	e.FiledUser, e.FiledPassword = c.user, c.password
	if len(e.Addresses) > 0 {
		return
	}
	for _, address := range c.addresses {
		e.Addresses = append(e.Addresses, new(*address)) // connecting rewrites it
	}
}

func readCluster(n node) (c Cluster, err error) {
	err = n.decode("a cluster", map[string]setter{"addresses": each(c.addAddress), "user": text(&c.user), "password": exactText(&c.password)})
	if c.hasSeveralAccounts() {
		c.warnings = append(c.warnings, n.at+": the cluster has more than one account; the first in addresses is used for every node")
	}
	return c, err
}

func (c *Cluster) hasSeveralAccounts() bool {
	users, passwords := map[string]bool{c.user: true}, map[string]bool{c.password: true}
	for _, address := range c.addresses {
		password, _ := address.User.Password()
		users[address.User.Username()], passwords[password] = true, true
	}
	delete(users, "")
	delete(passwords, "")
	return len(users) > 1 || len(passwords) > 1
}

func (c *Cluster) addAddress(n node) error {
	parsed, err := indices.ParseAddresses([]string{n.text}, false)
	if err != nil || strings.Contains(parsed[0].Path, ",") {
		return n.want("a list of URLs such as http://host:9200, with special characters in %XX form")
	}
	if len(c.addresses) == maxAddresses {
		return n.want(fmt.Sprintf("at most %d addresses", maxAddresses))
	}
	if !slices.ContainsFunc(c.addresses, func(u *url.URL) bool { return u.String() == parsed[0].String() }) {
		c.addresses = append(c.addresses, parsed[0])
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
	return func(n node) (err error) {
		entry, known := f.clusters.find(strings.TrimSpace(n.text))
		if !known {
			var names []string
			for _, other := range f.clusters.children {
				names = append(names, other.key)
			}
			all := cmp.Or(strings.Join(names, ", "), "none")
			if n.shape != scalar || strings.ContainsAny(n.text, ":@") {
				return n.want("the name of a cluster; elastics has: " + all)
			}
			return fmt.Errorf("%s: %s: no cluster is named %q; elastics has: %s", n.at, n.key, n.text, all)
		}
		if *into, err = readCluster(entry); err != nil {
			return err
		} else if len(into.addresses) == 0 {
			return entry.want("addresses")
		} else if into.password != "" && into.user == "" {
			return entry.want("a user with the password")
		}
		return nil
	}
}
