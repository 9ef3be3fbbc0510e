x-parts:
  - &tls {ca: cert.pem, cert: cert.pem, key: key.pem, server_name: shop, insecure: false}
  - &grpc-reply {status: [OK, NOT_FOUND, 7], contains: id, regexp: "[0-9]+", json: {state: DONE}}
  - &grpc
    addr: 127.0.0.1:1
    method: grpc.health.v1.Health/Check
    body: {service: shop}
    metadata: {tenant: maple}
    descriptors: health.pb
    tls: *tls
    expect: *grpc-reply
load:
  count: 10
  arrival: constant
  rate: 5
  grpc: *grpc
