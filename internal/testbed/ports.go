package testbed

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// Blocks lie below the ephemeral range, so that an outgoing connection cannot
// take a port before its server binds it, or while its server restarts.
const (
	lowestPort    = 12000
	ephemeralPort = 32768
	portsPerBlock = 32
)

// A portBlock is a run of free ports. Listening on the block's last port
// claims it against other testbeds, in any process.
type portBlock struct {
	first int
	claim net.Listener
}

func reservePorts() (portBlock, error) {
	for _, n := range rand.Perm((ephemeralPort - lowestPort) / portsPerBlock) {
		first := lowestPort + n*portsPerBlock
		claim, err := net.Listen("tcp", loopback(first+portsPerBlock-1))
		if err != nil {
			continue
		}
		block := portBlock{first: first, claim: claim}
		if block.isFree() {
			return block, nil
		}
		block.release()
	}
	return portBlock{}, errors.New("no run of free ports on 127.0.0.1")
}

func (b portBlock) isFree() bool {
	for offset := range portsPerBlock - 1 {
		listener, err := net.Listen("tcp", b.address(offset))
		if err != nil {
			return false
		}
		_ = listener.Close()
	}
	return true
}

func (b portBlock) address(offset int) string { return loopback(b.first + offset) }

func (b portBlock) release() { _ = b.claim.Close() }

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
