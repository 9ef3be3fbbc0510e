load:
  count: 4
  users:
    count: 2
    login: [{http: {url: "${env.URL}/login", form: {user: demo}}}]
  flow:
    - {name: look, http: "${env.URL}/cart", think: 1ms..2ms}
    - {name: pay, http: {url: "${env.URL}/pay", body: {ref: "${gen.uuid}"}}}
slos: [step(pay).max < 1m]
