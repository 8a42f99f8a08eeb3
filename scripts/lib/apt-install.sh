# shellcheck shell=bash
# Installs the Debian packages given as arguments without starting their services. Run it as root.
set -euo pipefail

# Packages ask this program before they start a service, and 101 means no.
# An administrator's own policy stays in force.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy && ! -L $policy ]]; then
	trap 'rm -f "$policy"' EXIT
	printf '#!/bin/sh\nexit 101\n' >"$policy"
	chmod +x "$policy"
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq || echo "apt-get update failed; trying the package lists at hand" >&2
apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
