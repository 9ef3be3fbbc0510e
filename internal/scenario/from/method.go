package from

// # A scenario from curl, HAR or OpenAPI
//
// perfcage init --from SOURCE takes a file of up to 256 MiB, - for standard input, or a curl command as text. The scenario
// loads the source's own address. Credentials become ${env.*}, and the command lists the variables to set. They are told by
// their names, so read the file before you commit it.
//
// Each item gives: source; becomes.
//   - curl, quoted for bash or cmd: a request, or a flow for several. $VAR and $(...) become ${env.*}; nothing is run. One that
//     accepts text/event-stream is a stream. An option with no counterpart is an error, and so is PowerShell
//   - HAR: a flow of the requests to the first page's domain, without static files, preflights, streams and failures. Pauses
//     from 100ms become think, up to 5s. Cookies that replies set are left to users, and tokens and long ids that they gave are
//     captured. Export it with cookies and content
//   - OpenAPI 3, Swagger 2: a mix, filled from examples and schemas. All but GET and HEAD are commented out, unless there is
//     nothing else. Without a full server URL it reads BASE_URL. A $ref outside the file is not followed
//
// An import sends the original's method, target, headers and body, and a note says where it cannot. Two differences pass
// without one: perfcage's User-Agent stands in for curl's own, and a multipart body gets a new boundary. A body that is not
// UTF-8, or is over 256 KiB, is saved beside the scenario.
