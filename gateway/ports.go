package gateway

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"strconv"
)

// portMap gives each broker a port that depends on its id alone, so that a
// client finds it again after a restart, and on any copy of the gateway.
type portMap struct {
	bindHost       string
	advertisedHost string
	bootstrapPort  int
	firstID        int32
}

func newPortMap(options Options) (portMap, error) {
	address, err := net.ResolveTCPAddr("tcp", options.Listen)
	if err != nil || address.Port == 0 {
		return portMap{}, fmt.Errorf("--listen is %q; write host:port, such as 127.0.0.1:9192", options.Listen)
	}
	host, _, _ := net.SplitHostPort(options.Listen) // it has been resolved
	switch {
	case !address.IP.IsLoopback() && !options.AllowPlaintext:
		return portMap{}, fmt.Errorf("--listen %s would carry passwords and records over the network unencrypted, and the listener has no TLS yet; "+
			"listen on 127.0.0.1, or pass --allow-plaintext if the network encrypts the traffic", options.Listen)
	case (address.IP == nil || address.IP.IsUnspecified()) && options.AdvertisedHost == "":
		return portMap{}, fmt.Errorf("--listen %s is no address that a client can dial; give one in --advertised-host", options.Listen)
	}
	return portMap{bindHost: host, advertisedHost: cmp.Or(options.AdvertisedHost, host), bootstrapPort: address.Port, firstID: options.FirstBrokerID}, nil
}

func (m portMap) port(id int32) (int32, error) {
	port := int64(m.bootstrapPort) + 1 + int64(id) - int64(m.firstID)
	if id < m.firstID || port > math.MaxUint16 {
		return 0, fmt.Errorf("broker %d has no port: it would be %d; set --first-broker-id to the cluster's lowest broker id", id, port)
	}
	return int32(port), nil
}

func hostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
