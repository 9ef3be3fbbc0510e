// Package from writes a scenario file from a curl command, a HAR recording or an OpenAPI description.
//
// Each reader gives a draft of plain requests. One pass then takes the credentials out of them, a second
// fits them to what a scenario can send and says what that changes, and a third writes them as YAML.
// Nothing here runs a command or opens a connection.
//
// An import sends the original's method, target, headers and body, and a note says where it cannot. Two
// differences pass without one: perfcage's User-Agent stands in for curl's own, and a multipart body gets
// a new boundary. docs/reference.md says what each kind of source becomes.
package from
