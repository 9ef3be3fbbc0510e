x-parts:
  - &tls {ca: cert.pem, cert: cert.pem, key: key.pem, server_name: shop, insecure: false}
  - &reply {status: [200, 2xx], contains: id, regexp: "[0-9]+", json: {"items[0].state": done}}
  - &grpc-reply {status: [OK, NOT_FOUND, 7], contains: id, regexp: "[0-9]+", json: {state: DONE}}
  - &http
    url: https://127.0.0.1:1/orders
    method: PUT
    headers: {Accept: application/json}
    body: {note: a, tags: [1, gift]}
    http2: true
    tls: *tls
    expect: *reply
  - &grpc
    addr: 127.0.0.1:1
    method: grpc.health.v1.Health/Check
    body: {service: shop}
    metadata: {tenant: maple}
    descriptors: health.pb
    tls: *tls
    expect: *grpc-reply
  - &flow
    - http: *http
      capture: {a: id, b: {json: id}, c: {header: Location}, d: {cookie: sid}, e: {regexp: "id=(.*)"}}
      until: *reply
      every: 20ms
    - grpc: *grpc
      capture: {f: id, g: {json: id}, h: {header: region}, i: {regexp: "id=(.*)"}}
      until: *grpc-reply
      every: 20ms
    - http: {url: "http://127.0.0.1:1/", body_file: body.txt, expect: 201}
    - http: http://127.0.0.1:1/
    - grpc: {addr: "127.0.0.1:1", method: grpc.health.v1.Health/Check, body: "{}", tls: true, expect: OK}
load:
  count: 10
  flow: *flow
