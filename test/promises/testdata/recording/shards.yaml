name: shards
load:
  rate: 60
  warmup: 100ms
  duration: 1s
  http: http://127.0.0.1:18480/checkout
slos: [p90 < 100ms]
