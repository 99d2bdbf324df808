apiVersion: apps/v1
kind: Deployment
metadata: {name: nulls-and-loose-types, creationTimestamp: null, annotations: null}
spec:
  replicas: 2.0
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes:
      securityContext: {sysctls: [{name: kernel.shm_rmid_forced}]}
      containers:
      - name: app
        image: web
        imagePullPolicy: ""
        args: [null]
        resources:
          limits: {cpu: 1.5, memory: 1Gi, ephemeral-storage: "1e9"}
          requests: {cpu: 100m, memory: .5Gi, ephemeral-storage: +1k}
        readinessProbe: {httpGet: {port: http, httpHeaders: [{name: Empty}]}}
status: {conditions: [{}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: defaulted-group}
roleRef: {kind: Role, name: view}
---
apiVersion: v1
kind: Secret
metadata: {name: wrapped-base64}
data: {long: "YWJj\nZGVm\n", spare-bits: YR==, empty: ""}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: raw-extension}
data: {anything: [1, {goes: true}]}
---
apiVersion: v1
kind: Secret
metadata: {name: plain-text}
data:
  password: hunter2 # invalid-value: `password` is not base64
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unquoted}
data:
  port: 8080 # wrong-type: `port` must be a string, not a number (put it in quotes)
  debug: true # wrong-type: `debug` must be a string, not a boolean (put it in quotes)
  answer: yes
---
apiVersion: v1
kind: ConfigMap
metadata: {name: null-unknown}
spec: null # unknown-field: unknown field `spec`
---
apiVersion: v1
kind: ConfigMap
metadata: {name: quoted}
immutable: "true" # wrong-type: `immutable` must be a boolean, not a string (remove the quotes)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: outdented}
labels: {app: web} # unknown-field: unknown field `labels` (did you mean to put it under `metadata`?)
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: indented
  data: {a: b} # unknown-field: unknown field `data` (it is a field of the map around this one: is it indented too far?)
---
apiVersion: v1
kind: Service
metadata: {name: map-for-list}
spec:
  ports: # wrong-type: `ports` must be a list, not a map (start each item with `- `)
    port: 80
---
apiVersion: v1
kind: Service
metadata: {name: no-port}
spec:
  ports:
  - name: http # missing-field: an item of `ports` lacks the required field `port`
---
apiVersion: v1
kind: Service
metadata: {name: null-port}
spec:
  ports:
  - name: http
    port: null # missing-field: an item of `ports` lacks the required field `port`
---
apiVersion: v1
kind: Service
metadata: {name: misspelt-required}
spec:
  ports:
  - prot: 80 # unknown-field: unknown field `prot` (did you mean `port`?)
---
apiVersion: v1
kind: Service
metadata: {name: lower-case}
spec:
  ports:
  - port: 80
    protocol: tcp # invalid-value: `protocol` must be one of `SCTP`, `TCP`, `UDP` (did you mean `TCP`?)
---
apiVersion: v1
kind: Service
metadata: {name: fraction}
spec:
  ports:
  - port: 80
    targetPort: 80.5 # wrong-type: `targetPort` must be an integer or a string, not a number
---
apiVersion: v1
kind: Service
metadata: {name: large}
spec:
  ports:
  - port: 4294967376 # invalid-value: `port` does not fit in 32 bits
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: gigabytes}
spec:
  hard:
    memory: 1GB # invalid-value: `memory` is not a quantity (write a number, with a suffix such as `m`, `k`, `M`, `G`, `Mi` or `Gi`)
---
apiVersion: apps/v1 # missing-field: the object lacks the required field `spec`
kind: Deployment
metadata: {name: no-spec}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: no-image}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: job # no-image: the container `job` has no image
---
apiVersion: policy/v1beta1 # unserved-kind: Kubernetes RELEASE has no PodDisruptionBudget in `policy/v1beta1` (it is served as `policy/v1`)
kind: PodDisruptionBudget
metadata: {name: removed}
---
apiVersion: apps/v1
kind: Deploymnet # unserved-kind: Kubernetes RELEASE has no Deploymnet in `apps/v1` (did you mean `Deployment`?)
metadata: {name: misspelt}
---
kind: ConfigMap # missing-field: the object lacks the required field `apiVersion`
metadata: {name: no-version}
---
apiVersion: serving.example.com/v1
kind: Service
metadata: {name: namesake-without-schema}
anything: goes
