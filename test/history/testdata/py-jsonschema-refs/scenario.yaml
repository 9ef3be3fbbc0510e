limits: {cpu: 100%, memory: 512M}
load:
  count: 4
  command: runtime/bin/python check.py
  expect: {contains: valid}
