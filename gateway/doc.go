// Package gateway enforces a bundle on the Kafka wire.
//
// Each client connection is a session with at most one connection to a broker.
// The table in apis.go says which requests are served, at which versions, and
// by which handler for each kind of caller; anything else ends the session. A
// handler lives in the file that is named after its API key.
//
// A request takes one of two paths:
//
//   - It is relayed: its bytes stream to the broker while earlier requests are
//     still in flight, and the relay's goroutine streams the responses back.
//   - It is decoded: the session waits until the relay is idle, and the handler
//     then has both sockets to itself and may make any number of round trips.
//
// A broker works on one request per connection at a time, so the wait costs
// little, and it keeps responses in order without a reordering buffer.
//
// A subscriber's requests are always decoded. Handlers look the policy up
// afresh each time, which is how a change reaches open connections. A handler's
// error closes the connection, and nothing of that response is sent.
package gateway
