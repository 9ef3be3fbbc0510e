# The least that perfcage run --kubernetes needs. Bind it in a namespace of its own:
# whoever may create Jobs and exec into pods there can read all of its Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: perfcage
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]} # only for a scenario with ${env.*}
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create]} # files in, results out
  - {apiGroups: [""], resources: [pods/log], verbs: [get]} # progress
  - {apiGroups: [""], resources: [events], verbs: [list]} # the cluster's reasons
