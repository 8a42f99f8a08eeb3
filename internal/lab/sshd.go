package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// An SSHD is an OpenSSH server with keys and settings of its own.
type SSHD struct {
	*Server
	// ClientDir holds an `ssh` that reaches this server, whatever host it is
	// given, and reads nobody's ~/.ssh. Put it first on PATH.
	ClientDir string
}

// HOME is moved so that the login shell finds no start-up files.
const sshdConfig = `ListenAddress ` + Loopback + `
HostKey "%[1]s/host_key"
AuthorizedKeysFile "%[1]s/client/key.pub"
AuthenticationMethods publickey
DisableForwarding yes
PermitUserRC no
PidFile none
StrictModes no
UsePAM no
SetEnv "HOME=%[1]s" "PATH=%[2]s"
`

// The default key exchange costs more than the rest of a small transfer.
const sshConfig = `HostName ` + Loopback + `
Port %[2]d
User %[3]s
IdentityFile "%[1]s/key"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "%[1]s/known_hosts"
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking accept-new
KexAlgorithms curve25519-sha256
BatchMode yes
LogLevel ERROR
`

// StartSSHD starts a server that keeps its files in dir, which it creates.
// Its client is for the account, and its sessions run as the account.
func StartSSHD(ctx context.Context, dir string, account Account) (*SSHD, error) {
	program, err := FindSSHD()
	if err != nil {
		return nil, err
	}
	client := filepath.Join(dir, "client")
	if err := os.MkdirAll(client, 0o755); err != nil {
		return nil, err
	}
	for _, key := range []string{filepath.Join(dir, "host_key"), filepath.Join(client, "key")} {
		if _, err := output(exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)); err != nil {
			return nil, err
		}
	}
	config := filepath.Join(dir, "sshd_config")
	if err := writeSSHDConfig(config, account); err != nil {
		return nil, err
	}
	if Self().IsRoot() {
		// Where no service has made sshd's privilege-separation folder, this
		// does; where that fails, sshd either needs none or says so.
		_ = os.Mkdir("/run/sshd", 0o755)
	}
	server, err := Serve(ctx, filepath.Join(dir, "log"), func(port string) []string {
		return []string{program, "-D", "-e", "-f", config, "-p", port}
	})
	if err != nil {
		return nil, fmt.Errorf("sshd: %w", err)
	}
	if err := errors.Join(writeSSHClient(client, server.Port), account.Own(client)); err != nil {
		server.Stop()
		return nil, err
	}
	return &SSHD{Server: server, ClientDir: client}, nil
}

// FindSSHD returns the path of sshd, which is seldom on an ordinary user's PATH.
func FindSSHD() (string, error) {
	if path, err := exec.LookPath("sshd"); err == nil {
		return path, nil
	}
	return exec.LookPath("/usr/sbin/sshd")
}

func writeSSHDConfig(path string, account Account) error {
	config := fmt.Sprintf(sshdConfig, filepath.Dir(path), os.Getenv("PATH"))
	if account != Self() {
		// nobody has no login shell, so the session logs in as us and then steps down.
		shell := account.Argv("/bin/sh", "-c", `"$SSH_ORIGINAL_COMMAND"`)
		config += "ForceCommand cd / && exec " + strings.Join(shell, " ") + "\n"
	}
	return os.WriteFile(path, []byte(config), 0o644)
}

func writeSSHClient(dir string, port int) error {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}
	login, err := user.Current()
	if err != nil {
		return err
	}
	config := filepath.Join(dir, "config")
	return errors.Join(
		os.WriteFile(config, fmt.Appendf(nil, sshConfig, dir, port, login.Username), 0o644),
		WriteProgram(filepath.Join(dir, "ssh"), fmt.Sprintf("#!/bin/sh\nexec '%s' -F '%s' \"$@\"\n", ssh, config)),
	)
}
