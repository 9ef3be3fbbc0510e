# A perfcage scenario. Fill in the command and the URL, then run it with: perfcage run FILE
# Every key is described in perfcage's docs/reference.md.

# The cap that all the processes share. 100% is one core, and swap is off.
limits: {cpu: 100%, memory: 512M}

# Send a traceparent header and receive the processes' OpenTelemetry spans.
# trace: true

# Record the queries and calls that each process makes to another, with no change to it.
# calls: true

# Take a CPU profile of every process, in any language.
# profile: true

# Steps that run first, outside the cap and the clock.
# build:
#   - go build -o bin/server ./cmd/server

# Started in order and stopped in reverse. Relative paths start at this file's folder.
processes:
  - name: app
    # Fill in: the command that serves in the foreground.
    # ${app.addr} is a free 127.0.0.1:PORT, and ${app.port} is its port.
    command: ./your-server --listen ${app.addr}
    env: {PORT: "${app.port}"}
    # Load starts once this holds. The other probes are http, grpc, log and command.
    ready: {tcp: "${app.addr}"}
    # For a Go server with net/http/pprof: also capture lock and heap profiles.
    # pprof: http://${app.addr}/debug/pprof

load:
  rate: 100       # operations a second, sent however slow the replies are
  warmup: 2s      # not measured
  duration: 10s
  http:
    # Fill in: the URL to load.
    url: http://${app.addr}/
    # method: POST
    # body: {item: 42}
    # expect: {status: 201}

# Any failed request fails the run, unless an errors objective allows some.
slos:
  - p99 < 250ms
  # - errors < 1%
  # - memory < 256M
