package settings

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables/mysql/optionfile"
)

// The keys of my.cnf's [client]. Any other gets a warning, and not an error:
// the file is shared with programs that know more keys than we do.
var (
	clientValues = strings.Fields(`user password port socket protocol connect-timeout default-character-set
		ssl-mode ssl-ca ssl-cert ssl-key tls-version`)
	clientSwitches = strings.Fields(`ssl ssl-verify-server-cert compress`)
	// alwaysOn are switches that we can't turn off.
	alwaysOn = strings.Fields(`enable-cleartext-plugin get-server-public-key`)
	// interactiveKeys concern only the mysql client. docs/tables.md lists them.
	interactiveKeys = strings.Fields(`host database prompt pager tee auto-rehash show-warnings safe-updates
		local-infile max-allowed-packet`)
	// sharedGroups are read by every MariaDB client, so their settings may be meant for us too.
	sharedGroups = strings.Fields(`client-server client-mariadb`)
)

// A clientGroup holds the last line for each key. A switch is under its plain name, as "1" or "0".
type clientGroup map[string]optionfile.Option

func (g clientGroup) isOn(name string) bool  { return g[name].Value == "1" }
func (g clientGroup) isOff(name string) bool { return g[name].Value == "0" }

// readClientGroup takes the lines of one file that are in some groups.
func readClientGroup(options []optionfile.Option, groups []string, warn func(string)) clientGroup {
	group := clientGroup{}
	set := func(name string, o optionfile.Option) {
		// One group is there to overrule another.
		if earlier, given := group[name]; given && earlier.Section == o.Section && earlier.Value != o.Value {
			warn(earlier.Place + ": " + name + " is ignored, since " + o.Place + " sets it again")
		}
		group[name] = o
	}
	for _, o := range options {
		if o.Section == "" {
			warn(o.Place + ": this line is ignored, since it is in no group; put [client] above it")
		} else if slices.Contains(sharedGroups, o.Section) {
			warn(o.Place + ": this line is ignored, since it is in [" + o.Section + "]; only [client] is read")
		}
		if !slices.Contains(groups, o.Section) {
			continue
		}
		o.Name = strings.TrimPrefix(o.Name, "loose-")
		name, negated := switchName(o.Name)
		on, notSwitch := o.IsOn()
		if negated {
			on = !on
		}
		switch {
		case slices.Contains(interactiveKeys, name):
			group[name] = o
		case slices.Contains(clientValues, o.Name) && o.Bare && o.Name != "password":
			warn(o.Place + ": " + o.Name + " is ignored, since it has no value")
		case slices.Contains(clientValues, o.Name):
			if o.Value == "" && name != "password" {
				warn(o.Place + ": " + name + " is empty, and is taken for not set")
			}
			set(name, o)
		case slices.Contains(clientSwitches, name) && notSwitch != nil:
			warn(o.Place + ": " + notSwitch.Error() + "; it is taken for on")
			set(name, switched(o, !negated))
		case slices.Contains(clientSwitches, name):
			set(name, switched(o, on))
		case slices.Contains(alwaysOn, name) && on:
		case o.Bare: // the line may be a password
			warn(o.Place + ": this option is not supported, and is ignored")
		default:
			warn(o.Place + ": " + strconv.Quote(o.Name) + " is not supported, and is ignored")
		}
	}
	return group
}

// switchName takes off the prefixes that turn a switch on or off.
func switchName(key string) (name string, negated bool) {
	if slices.Contains(alwaysOn, key) {
		return key, false
	}
	for _, prefix := range []string{"skip-", "disable-", "no-"} {
		if name, found := strings.CutPrefix(key, prefix); found {
			return name, true
		}
	}
	return strings.TrimPrefix(key, "enable-"), false
}

// switched returns the option with its value spelled as "1" or "0".
func switched(o optionfile.Option, on bool) optionfile.Option {
	o.Value = "0"
	if on {
		o.Value = "1"
	}
	return o
}

// tune applies the keys about the network connection itself.
func (s side) tune(config *mysql.Config) error {
	if o, given := s.client["connect-timeout"]; given {
		seconds, err := strconv.ParseUint(o.Value, 10, 31)
		if err != nil {
			s.warn(o.Place + ": connect-timeout is ignored: want a number of seconds")
		} else {
			config.Timeout = time.Duration(seconds) * time.Second
		}
	}
	return config.Apply(mysql.EnableCompression(s.client.isOn("compress")))
}
