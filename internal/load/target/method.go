package target

// # Users
//
// An operation goes to the user who has been free longest. Each has connections of its own. At a rate, the wait for a
// free user is latency, and a run warns when more than 1% of its operations waited.
//
// Users log in four at a time before the warm-up, and one failure ends the run. A user logs in again, with no cookies, when
// every has passed, or when a request gets a 401 or UNAUTHENTICATED that it does not expect. That request is then sent once
// more. The login's time is left out of the latency by moving the sample's end, but the refused request counts, and so does the
// CPU that logins use. A Go function cannot be the target of users.
//
// # Steps and streams
//
// A flow's first step runs from the operation's due time, and each later one from the end of the last, so they add up to its
// latency. A missed SLO names the step that holds the time. think keeps the user or the slot busy, but counts in no latency and
// no timeout. In a closed loop, callers who think start one after another, over the time that one operation thinks. In a trace
// it is a pause span, which analysis cuts out; throttling and faults are lined up with such a flow only roughly.
//
// first_message runs from the start of the stream's step, and gap from one message to the next. A wait that ends in a timeout
// is over any limit, and the silence before a close counts as a gap if it was the stream's longest (after a single message, if
// it outlasted the wait for that). A message is an event, a line, a gRPC message or a WebSocket message, but
// for those of isMark. All of send goes out at the start. The client then ends its side of a gRPC stream, unless the stream
// is two-way and has messages or until. Each WebSocket step has a connection of its own, with its user's cookies.
//
// # What is sent
//
// Nothing is retried and no proxy is used. No redirect is followed without redirects, and no cookie is kept past a request
// without users, unless a step captures it. A redirect follows a browser's rules: 303, or 301 and 302 after a POST, lead to a
// GET, and the scenario's Authorization and Cookie headers do not go on to another origin. A path goes out as written, with
// only spaces, control characters, "<> and non-ASCII text percent-encoded. The generator adds Host, User-Agent: perfcage,
// Content-Length, Content-Type: application/json for a body that starts with { or [, Authorization for a password in the URL,
// and traceparent in a traced scenario.
//
// Each item gives: protocol; connections.
//   - HTTP/1.1: One for each user, or slot, and server. A resting one is checked before use, and replaced if the server has closed it or
//     its Keep-Alive timeout is near. One that breaks under a request is an error, counted apart if the connection was reused.
//     A reply is read while a large body is still going out
//   - HTTP/2: One for each user, or else a few that callers are spread over; another is added when no stream is free. A request that a server's GOAWAY left unread moves to the next
//     connection, and the time counts. A refused stream is an error
//   - gRPC: The same, but a refused stream is sent once more, as stock clients do. DEADLINE_EXCEEDED is a timeout, unless it is
//     expected and comes before timeout
//
// A gRPC method is looked up before the clock starts. If its address is a captured value, the first operation looks it up
// instead, so give such a flow a warm-up or descriptors. A gRPC reply is checked as compact JSON with its default values
// present, and a path may say slot_id or slotId. An Any may hold a well-known type, one in descriptors, or one that the server
// describes by reflection; it is asked when the type is first met.
//
// The first reply that fails in each way, for up to eight ways, becomes a warning of the run: its status, its Location or gRPC
// message, and the start of its body, with secrets blanked.
//
// While a step polls with until, each reply must still have a status that expect or until accepts. To wait out a 404, write
// expect: {status: [200, 404]} and until: {status: 200}. The body checks of expect apply to the last reply.
//
// # Values in requests
//
// Each ${...} is escaped for the place where it stands.
//
// Each item gives: place; the value is.
//   - the start of a URL: a URL, or the start of one
//   - straight after the host, as in http://${api.addr}${var.location}: a whole path and query
//   - a path segment: percent-encoded, / included; ${env.*} keeps its slashes
//   - a query, a form body, a URL's password: percent-encoded
//   - a header: as it is, with control characters percent-encoded; in Cookie, also ; unless it comes from ${env.*}
//   - gRPC metadata: the same, and non-ASCII bytes too, unless the name ends in -bin
//   - a JSON body, inside quotes: part of that string
//   - a JSON body, outside quotes: itself if it is valid JSON (7, true, {"a":1}), and otherwise a string (007)
//   - an XML body: escaped as text
//
// The Content-Type header says which kind a body is. Other kinds take values as they are, and body_file takes none. A multipart
// body that is written out as text is sent with CRLF line ends.
//
// These are blanked in what is stored: a URL's password, captured cookies, any value of eight bytes or more that the login
// captures, and headers, query parameters, form fields, captures and data columns whose names suggest
// a credential, such as token, password, session or api_key. Headers and bodies are not in run.json, except in the command that
// repeats a perfcage load, which leaves out those with such names.
