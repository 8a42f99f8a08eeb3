package settings

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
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
type clientGroup map[string]option

func (g clientGroup) isOn(name string) bool  { return g[name].value == "1" }
func (g clientGroup) isOff(name string) bool { return g[name].value == "0" }

func readClientGroup(options []option, warn func(string)) clientGroup {
	group := clientGroup{}
	set := func(name string, o option) {
		if earlier, given := group[name]; given && earlier.value != o.value {
			warn(earlier.place + ": " + name + " is ignored, since " + o.place + " sets it again")
		}
		group[name] = o
	}
	for _, o := range options {
		if o.section == "" {
			warn(o.place + ": this line is ignored, since it is in no group; put [client] above it")
		} else if slices.Contains(sharedGroups, o.section) {
			warn(o.place + ": this line is ignored, since it is in [" + o.section + "]; only [client] is read")
		}
		if o.section != "client" {
			continue
		}
		o.name = strings.TrimPrefix(o.name, "loose-")
		name, negated := switchName(o.name)
		on, notSwitch := o.isOn()
		on = on != negated
		switch {
		case slices.Contains(interactiveKeys, name):
		case slices.Contains(clientValues, o.name) && o.bare && o.name != "password":
			warn(o.place + ": " + o.name + " is ignored, since it has no value")
		case slices.Contains(clientValues, o.name):
			if o.value == "" && name != "password" {
				warn(o.place + ": " + name + " is empty, and is taken for not set")
			}
			set(name, o)
		case slices.Contains(clientSwitches, name) && notSwitch != nil:
			warn(o.place + ": " + notSwitch.Error() + "; it is taken for on")
			set(name, o.switched(!negated))
		case slices.Contains(clientSwitches, name):
			set(name, o.switched(on))
		case slices.Contains(alwaysOn, name) && on:
		case o.bare: // the line may be a password
			warn(o.place + ": this option is not supported, and is ignored")
		default:
			warn(o.place + ": " + strconv.Quote(o.name) + " is not supported, and is ignored")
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

func (o option) switched(on bool) option {
	o.value = "0"
	if on {
		o.value = "1"
	}
	return o
}

// tune follows the keys about the link itself.
func (s *Settings) tune(config *mysql.Config) error {
	if o, given := s.client["connect-timeout"]; given {
		seconds, err := strconv.ParseUint(o.value, 10, 31)
		if err != nil {
			s.warn(o.place + ": connect-timeout is ignored: want a number of seconds")
		} else {
			config.Timeout = time.Duration(seconds) * time.Second
		}
	}
	return config.Apply(mysql.EnableCompression(s.client.isOn("compress")))
}
