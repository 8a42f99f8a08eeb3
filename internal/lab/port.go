package lab

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

// These lie below the ports that Linux and macOS give out on their own.
const firstPort, ports = 20_000, 12_000

// claimPort picks a free TCP port. A server takes seconds to bind it, and a
// second one must not pick it meanwhile: the claim is the UDP port of that number.
func claimPort(ctx context.Context) (port int, claim io.Closer, err error) {
	var config net.ListenConfig
	for range 100 {
		port = firstPort + rand.IntN(ports)
		addr := net.JoinHostPort(Loopback, strconv.Itoa(port))
		if claim, err = config.ListenPacket(ctx, "udp", addr); err != nil {
			continue
		}
		var listener net.Listener
		if listener, err = config.Listen(ctx, "tcp", addr); err == nil {
			return port, claim, listener.Close()
		}
		_ = claim.Close() // nothing was sent
	}
	return 0, nil, fmt.Errorf("no free port: %w", err)
}
