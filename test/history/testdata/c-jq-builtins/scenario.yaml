name: version
limits: {cpu: 100%, memory: 256M}
load:
  duration: 2s
  command: [./jq/bin/jq, -r, .version, release.json]
  expect: {contains: 1.4.2}
