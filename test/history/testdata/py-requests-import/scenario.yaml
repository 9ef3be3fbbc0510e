limits: {cpu: 100%, memory: 512M}
load:
  count: 8
  warmup: 500ms
  command: runtime/bin/python client.py --dry-run orders
  expect: {contains: GET}
