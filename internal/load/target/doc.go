// Package target turns a [Workload], which describes requests, flows and mixes, into a [load.Target].
//
// A workload can also just be checked, reaching no server. The code that finds mistakes before a
// run is the code that builds the run's target.
//
// # Users
//
// An operation goes to the user who has been free longest. Users log in four at a time before the
// warm-up, and one failure ends the run. A later login starts with no cookies. Its time is left out of
// the latency by moving the sample's end, but the refused request counts, and so does the login's CPU.
//
// # Steps and streams
//
// A flow's first step runs from the operation's due time, and each later one from the end of the last,
// so they add up to its latency. Think time keeps the user or the slot busy, but counts in no latency
// and no timeout; in a trace it is a pause span, which analysis cuts out. In a closed loop, callers who
// think start one after another, over the time that one operation thinks.
//
// A stream's first message is timed from the start of its step, and a gap from one message to the next.
// A wait that ends in a timeout is over any limit. The silence before a close counts as a gap if it was
// the stream's longest. After sending, the client ends its side of a gRPC stream, unless the stream is
// two-way and says itself when it ends. Each WebSocket step has a connection of its own.
//
// # Connections
//
// HTTP/1.1 has one for each user, or slot, and server. An idle one is checked before use, and replaced
// if the server has closed it or its Keep-Alive timeout is near. One that breaks under a request is an
// error, counted apart if it was reused. A reply is read while a large body is still going out.
//
// HTTP/2 and gRPC have one for each user, or else a few that callers are spread over. A request that a
// GOAWAY left unread moves to the next connection, and the time counts. A refused stream is an error,
// but gRPC sends it once more, as stock clients do. DEADLINE_EXCEEDED is a timeout unless it is expected.
//
// # gRPC types
//
// A method is looked up before the clock starts, or if its address is a captured value, by the first
// operation. An Any may hold a well-known type, one in the descriptors, or one that the server
// describes by reflection, which is asked for when the type is first met.
//
// docs/reference.md says what goes out with a request, and how each value is escaped.
package target
