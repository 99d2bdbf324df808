apiVersion: v1
kind: ConfigMap
metadata: {name: Capitals} # invalid-value: `name` is not a DNS name (use at most 253 of a-z, 0-9, `-` and `.`, with a letter or digit at each end and beside each dot)
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:Any_Name'}
---
apiVersion: v1
kind: Service
metadata: {name: 1st} # invalid-value: `name` is not a valid name (use at most 63 of a-z, 0-9 and `-`, with a letter first and no `-` last)
spec: {ports: [port: 80]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: label-value, labels: {a: 'b c'}} # invalid-value: the label `a` has a value that is not valid (use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: label-key, labels: {a/b/c: d}} # invalid-value: `a/b/c` is not a valid key (use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional prefix such as `example.com/`)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: annotation-key, annotations: {'a b': c}} # invalid-value: `a b` is not a valid key (use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional prefix such as `example.com/`)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: namespace-form, namespace: a.b} # invalid-value: `namespace` is not a DNS label (use at most 63 of a-z, 0-9 and `-`, with no `-` at either end)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: data-key}
data: {a/b: c} # invalid-value: `a/b` is not a valid key (use at most 253 letters, digits, `-`, `_` and `.`)
---
apiVersion: v1
kind: Secret
metadata: {name: tls-without-key}
type: kubernetes.io/tls # missing-field: a Secret of this type needs the key `tls.key`
stringData: {tls.crt: a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selector}
spec:
  selector: {matchLabels: {app: api}} # field-conflict: the selector does not match the pods' own label `app`
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: expression}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [web]}]}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreate}
spec:
  selector: {matchLabels: {app: web}}
  strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}} # field-conflict: `rollingUpdate` cannot be set when `type` is `Recreate`
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: mounts-a-claim}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web, volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: restarts}
spec:
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: web}], restartPolicy: Always} # invalid-value: `restartPolicy` must be one of `OnFailure`, `Never`
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: schedule}
spec:
  schedule: 61 * * * * # invalid-value: `schedule` is not a cron schedule (the minute takes `*`, or values and ranges from 0 to 59)
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: mount}
spec:
  volumes: [{name: data, emptyDir: {}}]
  containers:
  - name: app
    image: web
    volumeMounts: [{name: dta, mountPath: /data}] # field-conflict: the pod has no volume `dta` (did you mean `data`?)
---
apiVersion: v1
kind: Pod
metadata: {name: two-sources}
spec:
  volumes: [{name: data, emptyDir: {}, configMap: {name: a}}] # field-conflict: `configMap` cannot be set beside `emptyDir`
  containers:
  - name: app
    image: web
---
apiVersion: v1
kind: Pod
metadata: {name: same-container}
spec:
  initContainers: [{name: app, image: web}] # repeated-item: two containers have the same `name`
  containers:
  - name: app
    image: web
---
apiVersion: v1
kind: Pod
metadata: {name: same-port-name}
spec:
  containers:
  - name: app
    image: web
    ports: [{name: http, containerPort: 80}, {name: http, containerPort: 81}] # repeated-item: two ports have the same `name`
---
apiVersion: v1
kind: Pod
metadata: {name: port-range}
spec:
  containers:
  - name: app
    image: web
    ports: [containerPort: 65536] # invalid-value: `containerPort` must be between 1 and 65535
---
apiVersion: v1
kind: Pod
metadata: {name: long-port-name}
spec:
  containers:
  - name: app
    image: web
    ports: [{name: prometheus-metrics, containerPort: 80}] # invalid-value: `name` is not a port's name (use at most 15 of a-z, 0-9 and single `-`, with a letter among them; a number takes no quotes)
---
apiVersion: v1
kind: Pod
metadata: {name: requests}
spec:
  containers:
  - name: app
    image: web
    resources: {requests: {memory: 2Gi}, limits: {memory: 1500Mi}} # field-conflict: the request for `memory` is above its limit
---
apiVersion: v1
kind: Pod
metadata: {name: equal-requests}
spec:
  containers:
  - name: app
    image: web
    resources: {requests: {cpu: 100m}, limits: {cpu: 0.1}}
---
apiVersion: v1
kind: Pod
metadata: {name: two-values}
spec:
  containers:
  - name: app
    image: web
    env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}] # field-conflict: `valueFrom` cannot be set beside `value`
---
apiVersion: v1
kind: Pod
metadata: {name: two-probes}
spec:
  containers:
  - name: app
    image: web
    livenessProbe: {tcpSocket: {port: 80}, httpGet: {port: 80}} # field-conflict: `tcpSocket` cannot be set beside `httpGet`
---
apiVersion: v1
kind: Pod
metadata: {name: toleration}
spec:
  tolerations: [{key: a, operator: Exists, value: b}] # field-conflict: `value` cannot be set when `operator` is `Exists`
  containers:
  - name: app
    image: web
---
apiVersion: v1
kind: Service
metadata: {name: unnamed-ports}
spec: {ports: [{name: a, port: 80}, {port: 81}]} # missing-field: an item of `ports` lacks the required field `name`
---
apiVersion: v1
kind: Service
metadata: {name: same-port}
spec: {ports: [{name: a, port: 80}, {name: b, port: 80}]} # repeated-item: two ports have the same `port` and `protocol`
---
apiVersion: v1
kind: Service
metadata: {name: two-protocols}
spec: {ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: node-port}
spec: {ports: [{port: 80, nodePort: 30080}]} # field-conflict: `nodePort` cannot be set when `type` is `ClusterIP`
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: relative-path}
spec: {rules: [http: {paths: [{path: a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}]} # invalid-value: `path` must start with `/`
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: except}
spec: {egress: [to: [ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}]]} # field-conflict: an item of `except` must be a part of `cidr`
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: bounds}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 3
  maxReplicas: 2 # field-conflict: `maxReplicas` is below `minReplicas`
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: never-wakes}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 0 # invalid-value: `minReplicas` must be at least 1
  maxReplicas: 2
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: both}
spec: {minAvailable: 1, maxUnavailable: 1} # field-conflict: `maxUnavailable` cannot be set beside `minAvailable`
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: no-size}
spec: {accessModes: [ReadWriteOnce]} # missing-field: `requests` lacks the required field `storage`
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: no-groups}
rules: [{resources: [pods], verbs: [get]}] # missing-field: an item of `rules` lacks the required field `apiGroups`
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: no-namespace}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: a}] # missing-field: an item of `subjects` lacks the required field `namespace`
---
apiVersion: v1 # missing-field: the object lacks the required field `spec`
kind: Service
metadata: {name: no-spec}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: empty-choice}
spec: {policyTypes: [""]} # invalid-value: an item of `policyTypes` must be one of `Egress`, `Ingress`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lists.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lister, plural: lists}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: array, items: {type: strnig}}}}} # invalid-value: `type` must be one of `array`, `boolean`, `integer`, `number`, `object`, `string` (did you mean `string`?)
