# Each user logs in by OAuth's code flow, posts with an XSRF token as Laravel and Angular want it,
# and hears of the post through a GraphQL subscription.
name: example-dialogue
limits: {cpu: 50%, memory: 128M}

processes:
  - name: app
    before: [{command: "go build -o ${app.dir}/app ."}]
    command: ${app.dir}/app ${app.addr}
    ready: {tcp: "${app.addr}"}

load:
  count: 200
  users:
    count: 4
    login:
      - http: {url: "http://${app.addr}/authorize?client_id=shop&redirect_uri=/back", expect: 302}
        capture: {code: {header: Location, query: code}}
      - http: {url: "http://${app.addr}/token", form: {grant_type: authorization_code, code: "${var.code}"}}
        capture: {token: access_token, xsrf: {cookie: XSRF-TOKEN, decode: url}}
  flow:
    - name: post
      http: {url: "http://${app.addr}/orders", headers: {X-XSRF-TOKEN: "${var.xsrf}"}, body: {item: lamp}}
      capture: {order: id}
    - name: follow
      websocket:
        url: ws://${app.addr}/graphql
        headers: {Sec-WebSocket-Protocol: graphql-transport-ws}
        expect: {absent: [payload.errors]}
        flow:
          - send: {type: connection_init, payload: {token: "${var.token}"}}
            until: {json: {type: connection_ack}}
          - send: {type: subscribe, id: "1", payload: {query: "subscription ($id: ID!) { order(id: $id) { state } }", variables: {id: "${var.order}"}}}
            until: {json: {payload.data.order.state: shipped}}
          - send: {type: complete, id: "1"}

slos:
  - step(follow).p95 < 100ms
