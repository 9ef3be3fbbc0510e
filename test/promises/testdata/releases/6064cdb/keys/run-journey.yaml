x-parts:
  - &tls {ca: cert.pem, cert: cert.pem, key: key.pem, server_name: shop, insecure: false}
profile: false
load:
  duration: 30s
  users:
    count: 2
    data: users.csv
    every: 5m
    login: [{http: {url: "http://127.0.0.1:1/login", form: {user: "${data.user}"}, redirects: 3}}]
  flow:
    - {name: look, http: "http://127.0.0.1:1/${gen.int(1,100)}/${gen.choice(a,b)}", think: 100ms..200ms}
    - name: pay
      think: 100ms
      http:
        url: http://127.0.0.1:1/pay
        body: {ref: "${gen.uuid}", order: "${gen.uuid(order)}", at: ["${gen.time}", "${gen.unix}", "${gen.unix_ms}"]}
        expect: {absent: [errors]}
    - http:
        url: http://127.0.0.1:1/upload
        multipart: {note: hello, rows: {file: users.csv, filename: a.csv, content_type: text/csv}, text: {value: a}}
      until: {absent: [pending]}
    - {name: feed, http: {url: "http://127.0.0.1:1/events", stream: {messages: 5}}}
    - http: {url: "http://127.0.0.1:1/events", stream: {until: {contains: done}}}
    - http: {url: "http://127.0.0.1:1/events", stream: true}
    - grpc:
        addr: 127.0.0.1:1
        method: shop.Shop/Chat
        descriptors: shop.proto
        import_paths: [.]
        send: [{text: a}, {text: b}]
        stream: {messages: 2}
    - websocket:
        url: wss://127.0.0.1:1/chat
        headers: {X-Note: a}
        send: [hello, {text: a}]
        tls: *tls
        expect: {contains: hello}
        stream: {messages: 2}
slos: [step(pay).p95 < 80ms, step(feed).first_message.p95 < 100ms, step(feed).gap.max < 1s]
