limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
load:
  count: 5
  command: node render.js
  expect: {contains: Type299}
