compose: absent-services.yml
load: {count: 1, http: "http://127.0.0.1:1/"}
