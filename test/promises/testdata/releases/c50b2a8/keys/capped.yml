processes: [{name: idle, command: sleep 60, ready: {stable: 0}}]
load: {count: 2, http: "${env.URL}"}
