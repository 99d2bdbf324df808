apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              code: {type: string, pattern: '^\d+$', maxLength: 3}
              share: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1}
              step: {type: integer, format: int32, multipleOf: 5}
              address: {type: string, format: ipv4}
              since: {type: string, format: date-time}
              tags: {type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
              source:
                type: object
                properties: {url: {type: string}, path: {type: string}}
                oneOf: [required: [url], required: [path]]
              range:
                type: object
                properties: {min: {type: integer, default: 1}, max-count: {type: integer}, namespace: {type: string}}
                x-kubernetes-validations:
                - {rule: self.min <= self.max__dash__count, message: the range is empty, fieldPath: .min}
                - {rule: "!has(self.__namespace__) || self.__namespace__ != 'default'"}
                - {rule: self.min == oldSelf.min}
              every: {type: string, x-kubernetes-validations: [{rule: duration(self) >= duration('1m'), message: too often}]}
              link:
                type: string
                maxLength: 99
                x-kubernetes-validations: [{rule: isURL(self) && url(self).getScheme() == 'https', message: use https}]
              home: {type: string, maxLength: 99, x-kubernetes-validations: [rule: "url(self).getHost() != ''"]}
              memory:
                type: string
                maxLength: 9
                x-kubernetes-validations: [{rule: quantity(self).isLessThan(quantity('1Gi')), message: too much}]
              weights:
                type: array
                maxItems: 9
                items: {type: integer}
                x-kubernetes-validations: [{rule: self.sum() == 100 && self.isSorted(), message: they must rise to 100}]
              owner:
                type: object
                properties: {team: {type: string, maxLength: 9}}
                x-kubernetes-validations: [{rule: "self.?team.optMap(team, team.size()).orValue(1) < 3", message: too long}]
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: all-fine}
spec:
  code: '123'
  share: 1
  step: 2147483650
  address: 10.0.0.1
  since: '2030-01-31T12:00:00.5+01:00'
  tags: [a, b]
  ports: [port: 53, {port: 53, protocol: UDP}]
  source: {url: a}
  range: {max-count: 1, namespace: shop}
  every: 1h
  link: https://example.com/a
  memory: 1G
  weights: [40, 60]
  owner: {team: éé}
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: pattern}
spec: {code: '١'} # invalid-value: `code` does not match its pattern (the pattern is `^\d+$`)
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: length}
spec: {code: '1234'} # invalid-value: `code` may have at most 3 characters
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: exclusive}
spec: {share: 0} # invalid-value: `share` must be more than 0
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: maximum}
spec: {share: 1.5} # invalid-value: `share` must be at most 1
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: multiple}
spec: {step: 7} # invalid-value: `step` must be a multiple of 5
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: format}
spec: {address: 10.0.0} # invalid-value: `address` is not an IPv4 address
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: time}
spec: {since: '2030-01-31'} # invalid-value: `since` is not a time, such as `2030-01-31T12:00:00Z`
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: no-items}
spec: {tags: []} # invalid-value: `tags` must have at least 1 item
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: set}
spec: {tags: [a, a]} # repeated-item: `tags` has the same item twice
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: key-by-default}
spec: {ports: [port: 53, {port: 53, protocol: TCP}]} # repeated-item: two items of `ports` have the same `port` and `protocol`
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: neither}
spec: {source: {}} # missing-field: `source` needs one of `url`, `path`
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: both}
spec: {source: {url: a, path: b}} # field-conflict: `source` may have only one of `url`, `path`
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: rule-on-a-default}
spec: {range: {max-count: 0}} # broken-rule: `min` breaks a rule: the range is empty
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: rule-on-an-absent-field}
spec: {range: {}} # broken-rule: `range` lacks `max__dash__count`, which a rule of its schema reads (the rule is `self.min <= self.max__dash__count`)
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: reserved-word}
spec: {range: {max-count: 1, namespace: default}} # broken-rule: `range` breaks a rule of its schema (the rule is `!has(self.__namespace__) || self.__namespace__ != 'default'`)
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: duration}
spec: {every: 30s} # broken-rule: `every` breaks a rule: too often
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: url}
spec: {link: 'http://example.com'} # broken-rule: `link` breaks a rule: use https
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: quantity}
spec: {memory: 1025Mi} # broken-rule: `memory` breaks a rule: too much
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: list}
spec: {weights: [60, 40]} # broken-rule: `weights` breaks a rule: they must rise to 100
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: optional}
spec: {owner: {team: abc}} # broken-rule: `owner` breaks a rule: too long
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: no-url}
spec: {home: nowhere} # broken-rule: `home` breaks a rule of its schema (the rule is `url(self).getHost() != ''`)
