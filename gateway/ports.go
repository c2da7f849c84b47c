package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"

	"sluice.local/terraform-provider-sluice/internal/setting"
)

// portMap gives each broker an address that depends on its id alone, so that a
// client finds it again after a restart, and on any copy of the gateway.
type portMap struct {
	listen         string
	bindHost       string
	bindPort       int64
	advertisedHost string
	advertisedPort int64
	firstID        int64
	sniDomain      string // if set, all brokers share the one port
}

// route is where clients find a broker, and the socket that the gateway opens for it, if any.
type route struct {
	host   string
	port   int32
	listen string
}

var hostName = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)

func parsePorts(values setting.Values, hasTLS bool) (m portMap, err error) {
	m = portMap{listen: cmp.Or(values.Text("listen"), defaultListen), sniDomain: strings.ToLower(values.Text("sni_domain"))}
	address, err := net.ResolveTCPAddr("tcp", m.listen)
	if err != nil || address.Port == 0 {
		return m, fmt.Errorf("--listen is %q; write host:port, such as %s", m.listen, defaultListen)
	}
	m.bindHost, _, _ = net.SplitHostPort(m.listen) // it has been resolved
	m.bindPort, m.advertisedHost = int64(address.Port), cmp.Or(values.Text("advertised_host"), m.bindHost)

	allowPlaintext, plaintextErr := values.Bool("allow_plaintext", false)
	var portErr, idErr error
	m.advertisedPort, portErr = number(values, "advertised_port", m.bindPort, math.MaxUint16)
	m.firstID, idErr = number(values, "first_broker_id", 0, math.MaxInt32)
	switch err := errors.Join(plaintextErr, portErr, idErr); {
	case err != nil:
		return m, err
	case !hasTLS && !address.IP.IsLoopback() && !allowPlaintext:
		return m, fmt.Errorf("--listen %s would carry passwords and records over the network unencrypted; "+
			"set --tls-cert-file and --tls-key-file, or pass --allow-plaintext if the network encrypts the traffic", m.listen)
	case m.sniDomain == "" && (address.IP == nil || address.IP.IsUnspecified()) && values.Text("advertised_host") == "":
		return m, fmt.Errorf("--listen %s is no address that a client can dial; give one in --advertised-host", m.listen)
	case m.sniDomain == "" && net.ParseIP(m.advertisedHost) == nil && !hostName.MatchString(strings.ToLower(m.advertisedHost)):
		return m, fmt.Errorf("--advertised-host is %q; give a host name or an IP address, and any port in --advertised-port", m.advertisedHost)
	case m.sniDomain != "" && (!hasTLS || !hostName.MatchString(m.sniDomain)):
		return m, errors.New("--sni-domain takes a domain such as kafka.example.com, and needs --tls-cert-file and --tls-key-file")
	case m.sniDomain != "" && values.Text("advertised_host")+values.Text("first_broker_id") != "":
		return m, errors.New("--sni-domain names the brokers itself; remove --advertised-host and --first-broker-id")
	}
	return m, nil
}

func number(values setting.Values, name string, unset, most int64) (int64, error) {
	if values.Text(name) == "" {
		return unset, nil
	}
	n, err := strconv.ParseInt(values.Text(name), 10, 64)
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%s is %q; it must be a number from 0 to %d", values.Label(name), values.Text(name), most)
	}
	return n, nil
}

const brokerLabel = "broker-"

func (m portMap) route(id int32) (route, error) {
	if m.sniDomain != "" {
		return route{host: fmt.Sprintf("%s%d.%s", brokerLabel, id, m.sniDomain), port: int32(m.advertisedPort)}, nil
	}
	offset := 1 + int64(id) - m.firstID
	if offset < 1 || max(m.bindPort, m.advertisedPort)+offset > math.MaxUint16 {
		return route{}, fmt.Errorf("broker %d has no port; set --first-broker-id to the cluster's lowest broker id, or use --sni-domain", id)
	}
	return route{host: m.advertisedHost, port: int32(m.advertisedPort + offset), listen: hostPort(m.bindHost, int32(m.bindPort+offset))}, nil
}

// brokerNamed reads a TLS server name. Any name but a broker's, or none, is for bootstrapping.
func (m portMap) brokerNamed(serverName string) (id int32, named bool) {
	label, domain, _ := strings.Cut(strings.ToLower(serverName), ".")
	digits, isBroker := strings.CutPrefix(label, brokerLabel)
	n, err := strconv.ParseUint(digits, 10, 31)
	return int32(n), m.sniDomain != "" && domain == m.sniDomain && isBroker && err == nil
}

func hostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
