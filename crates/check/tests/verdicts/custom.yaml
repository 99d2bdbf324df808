apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object}
          spec:
            type: object
            required: [size, mode]
            properties:
              size: {x-kubernetes-int-or-string: true}
              mode: {type: string, enum: [fast, safe], default: safe}
              tags: {type: array, items: {type: string}}
              gaps: {type: array, items: {type: string, nullable: true}}
              weights: {type: object, additionalProperties: {type: number}}
              closed: {type: object}
              owner: {type: object, required: [team], properties: {team: {type: string, nullable: true}}}
              any: {x-kubernetes-preserve-unknown-fields: true}
              values:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {known: {type: object, properties: {count: {type: integer}}}}
              rows: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
              inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
          status: {type: object, required: [phase], properties: {phase: {type: string}, count: {type: integer}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: all-fine, labels: {app: web}}
spec:
  size: 50%
  mode: null
  tags: null
  gaps: [null]
  weights: {a: 1, b: 0.5, c: null}
  owner: {team: null}
  any: [1, {two: 2}]
  values: {free: {form: 1}, known: {count: 1}}
  rows: [{free: 1}]
  inner: {apiVersion: v1, kind: Thing, metadata: {name: inner}, spec: text}
status: {count: many}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: no-size}
spec: # missing-field: `spec` lacks the required field `size`
  mode: fast
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: empty-choice}
spec:
  size: 1
  mode: "" # invalid-value: `mode` must be one of `fast`, `safe`
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: null-item}
spec:
  size: 1
  tags: [null] # wrong-type: an item of `tags` must be a string, not null
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: closed}
spec:
  size: 1
  closed: {a: 1} # unknown-field: unknown field `a`
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: closed-again-below-an-open-map}
spec:
  size: 1
  values: {known: {cuont: 1}} # unknown-field: unknown field `cuont` (did you mean `count`?)
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: nullable-but-absent}
spec:
  size: 1
  owner: {} # missing-field: `owner` lacks the required field `team`
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: embedded-without-kind}
spec:
  size: 1
  inner: {apiVersion: v1} # missing-field: `inner` lacks the required field `kind`
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: metadata-is-kubernetes-own
  lables: {} # unknown-field: unknown field `lables` (did you mean `labels`?)
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: unknown-status}
status:
  colour: red # unknown-field: unknown field `colour`
---
apiVersion: example.com/v1beta1 # unserved-kind: the CustomResourceDefinition of Widget does not serve `v1beta1` (it is served as `v1`)
kind: Widget
metadata: {name: retired}
