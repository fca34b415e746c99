# none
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
              x-kubernetes-validations: [{rule: "self.?source.?ref.orValue('main') != 'HEAD'"}]
              properties:
                source:
                  type: object
                  properties: {git: {type: string}, path: {type: string}, ref: {type: string}}
                  oneOf: [{required: [git]}, {required: [path]}]
                  not: {required: [path, ref]}
                store:
                  type: object
                  properties: {kind: {type: string, default: disk}, size: {type: integer}}
                  anyOf: [{required: [kind]}, {required: [size]}]
                  allOf: [{properties: {size: {minimum: 1}}}, {properties: {size: {multipleOf: 2}}}]
                tags: {type: object, minProperties: 1, additionalProperties: {type: string}}
                hosts: {type: array, items: {type: string, format: hostname}}
                at: {type: string, format: date-time}
                address: {type: string, format: cidr}
                id: {type: string, format: uuid}
                free: {type: string, format: uri-reference}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
                range:
                  type: object
                  properties: {min: {type: integer, default: 1}, max: {type: number}}
                  x-kubernetes-validations: [{rule: "double(self.min) <= self.max"}]
                names:
                  type: array
                  maxItems: 8
                  items: {type: string, maxLength: 20}
                  x-kubernetes-validations:
                    - rule: "self.all(a, self.exists_one(b, a.lowerAscii() == b.lowerAscii()))"
                    - rule: "self == oldSelf"
                target:
                  type: object
                  properties: {namespace: {type: string}, max-age: {type: string, format: duration}}
                  x-kubernetes-validations:
                    - rule: "self.?__namespace__.orValue('a') != 'kube-system'"
                    - rule: "!has(self.max__dash__age) || self.max__dash__age < duration('1h')"
                memory:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))"}]
                endpoint:
                  type: string
                  maxLength: 100
                  x-kubernetes-validations: [{rule: "isURL(self) && url(self).getScheme() == 'https' || isIP(self)"}]
---
# none
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g1}
spec: {source: {git: a, ref: b}, store: {}, tags: {a: b}, free: "a b"}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g2}
spec: {source: {git: a, path: b}}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g3}
spec: {source: {ref: a}}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g4}
spec: {source: {path: a, ref: b}}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g5}
spec: {store: {size: 0}}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g6}
spec: {store: {size: 3}}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g7}
spec: {tags: {}}
---
# none
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g8}
spec: {hosts: [a.example, localhost], at: "2020-02-29T00:00:00Z", address: 10.0.0.0/8, id: 123e4567-e89b-12d3-a456-426614174000}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g9}
spec: {hosts: [a_b]}
---
# WrongType
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g10}
spec: {hosts: [null]}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g11}
spec: {at: "2021-02-29T00:00:00Z"}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g12}
spec: {address: 10.0.0.0}
---
# InvalidValue
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g13}
spec: {id: "123"}
---
# none
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g14}
spec: {ports: [{port: 1}, {port: 1, protocol: UDP}]}
---
# DuplicateItem
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g15}
spec: {ports: [{port: 1}, {port: 1, protocol: TCP}]}
---
# none
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g16}
spec: {range: {max: 1}, names: [a, b], target: {max-age: 5m}, memory: 10Mi, endpoint: "https://example.com"}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g17}
spec: {range: {max: 0.5}}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g18}
spec: {names: [a, A]}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g19}
spec: {target: {namespace: kube-system}}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g20}
spec: {target: {max-age: 2h}}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g21}
spec: {memory: 2Gi}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g22}
spec: {endpoint: "http://example.com"}
---
# CelRule
apiVersion: example.com/v1
kind: Gadget
metadata: {name: ref-is-head}
spec: {source: {git: a, ref: HEAD}}
---
# none
apiVersion: example.com/v1
kind: Gadget
metadata: {name: ref-is-absent}
spec: {source: {git: a}}
