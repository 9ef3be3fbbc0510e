load:
  count: 5
  http: {url: "${env.URL}", expect: 2xx}
slos: max < 1m
