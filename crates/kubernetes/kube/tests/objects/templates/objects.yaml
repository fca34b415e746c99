# none
apiVersion: v1
kind: Pod
metadata: {name: o0}
spec: {containers: [{name: c, image: i, env: [{name: a.b c}], ports: [{containerPort: 8e1, hostPort: 0}], resources: {requests: {cpu: 1000m, memory: 1e3}, limits: {cpu: 1, memory: 1Ki}}, imagePullPolicy: "", args: [null]}]}
---
# none
apiVersion: v1
kind: Pod
metadata: {name: o1}
spec: {containers: [{name: c, image: i, livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: A}]}}}], volumes: [{name: v}], tolerations: [{operator: Exists}]}
---
# none
apiVersion: v1
kind: Pod
metadata: {name: o2}
spec: {containers: [{name: c, image: i}], initContainers: [{name: s, image: i, restartPolicy: Always, startupProbe: {exec: {command: [a]}}}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o3}
spec: {containers: [{name: c, image: i}], initContainers: [{name: s, image: i, startupProbe: {exec: {command: [a]}}}]}
---
# DuplicateItem
apiVersion: v1
kind: Pod
metadata: {name: o4}
spec: {containers: [{name: c, image: i}], initContainers: [{name: c, image: i}]}
---
# MissingField
apiVersion: v1
kind: Pod
metadata: {name: o5}
spec: {containers: [{name: c, image: i}], dnsPolicy: None}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o6}
spec: {containers: [{name: c, image: i, ports: [{containerPort: 1, hostPort: 2}]}], hostNetwork: true}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o7}
spec: {containers: [{name: c, image: i, livenessProbe: {exec: {command: [a]}, successThreshold: 2}}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o8}
spec: {containers: [{name: c, image: i, livenessProbe: {tcpSocket: {port: "80"}}}]}
---
# MissingField
apiVersion: v1
kind: Pod
metadata: {name: o9}
spec: {containers: [{name: c, image: i, livenessProbe: {periodSeconds: 1}}]}
---
# MissingField
apiVersion: v1
kind: Pod
metadata: {name: o10}
spec: {containers: [{name: c, image: i, env: [null]}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o11}
spec: {containers: [{name: c, image: i, env: [{name: a, value: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o12}
spec: {containers: [{name: c, image: i, env: [{name: a, valueFrom: {fieldRef: {fieldPath: status.podIp}}}]}]}
---
# UnknownField
apiVersion: v1
kind: Pod
metadata: {name: o13}
spec: {containers: [{name: c, image: i, resources: {limits: {mem: 1}}}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o14}
spec: {containers: [{name: c, image: i, resources: {limits: {cpu: -1}}}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o15}
spec: {containers: [{name: c, image: i, resources: {limits: {memory: 1K}}}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o16}
spec: {containers: [{name: c, image: i, securityContext: {privileged: true, allowPrivilegeEscalation: false}}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o17}
spec: {containers: [{name: c, image: i, securityContext: {capabilities: {add: [CAP_SYS_ADMIN]}, allowPrivilegeEscalation: false}}]}
---
# MissingField
apiVersion: v1
kind: Pod
metadata: {name: o18}
spec: {containers: [{name: c, image: i, securityContext: {seccompProfile: {type: Localhost}}}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o19}
spec: {containers: [{name: c, image: i}], tolerations: [{key: a, operator: Exists, value: b}]}
---
# Conflict
apiVersion: v1
kind: Pod
metadata: {name: o20}
spec: {containers: [{name: c, image: i}], tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 1}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o21}
spec: {containers: [{name: c, image: i}], volumes: [{name: v, secret: {secretName: s, defaultMode: 644}}]}
---
# InvalidValue
apiVersion: v1
kind: Pod
metadata: {name: o22}
spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a, subPath: ../b}]}], volumes: [{name: v}]}
---
# InvalidLabel
apiVersion: v1
kind: Pod
metadata: {name: o23}
spec: {containers: [{name: c, image: i}], nodeSelector: {a/b/c: d}}
---
# WrongType
apiVersion: v1
kind: Pod
metadata: {name: o24}
spec: {containers: [{name: c, image: i}], terminationGracePeriodSeconds: 1.5}
---
# none
apiVersion: apps/v1
kind: Deployment
metadata: {name: o25}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}
status: {conditions: [{}]}
---
# InvalidValue
apiVersion: apps/v1
kind: Deployment
metadata: {name: o26}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}], restartPolicy: Never}}}
---
# Conflict
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: o27}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}], activeDeadlineSeconds: 1}}}
---
# Conflict
apiVersion: apps/v1
kind: Deployment
metadata: {name: o28}
spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}
---
# Conflict
apiVersion: apps/v1
kind: Deployment
metadata: {name: o29}
spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}
---
# SelectorMismatch
apiVersion: apps/v1
kind: Deployment
metadata: {name: o30}
spec: {selector: {matchExpressions: [{key: a, operator: NotIn, values: [b]}]}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}
---
# none
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: o31}
spec: {volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}], selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a}]}]}}}
---
# MissingVolume
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: o32}
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a}]}]}}}
---
# none
apiVersion: batch/v1
kind: CronJob
metadata: {name: o33}
spec: {schedule: "*/5 1-3,7 ? JAN-mar sun", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# none
apiVersion: batch/v1
kind: CronJob
metadata: {name: o34}
spec: {schedule: "@every 1h", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# InvalidValue
apiVersion: batch/v1
kind: CronJob
metadata: {name: o35}
spec: {schedule: "0 0 * * 7", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# InvalidValue
apiVersion: batch/v1
kind: CronJob
metadata: {name: o36}
spec: {schedule: "*/0 * * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# InvalidValue
apiVersion: batch/v1
kind: CronJob
metadata: {name: o37}
spec: {schedule: "TZ=UTC 0 0 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# InvalidValue
apiVersion: batch/v1
kind: CronJob
metadata: {name: o38}
spec: {schedule: "@reboot", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}
---
# none
apiVersion: v1
kind: Service
metadata: {name: o39}
spec: {clusterIP: None}
---
# none
apiVersion: v1
kind: Service
metadata: {name: o40}
spec: {ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP, nodePort: 0, targetPort: 0}]}
---
# MissingField
apiVersion: v1
kind: Service
metadata: {name: o41}
spec: {type: ClusterIP}
---
# MissingField
apiVersion: v1
kind: Service
metadata: {name: o42}
spec: {type: ExternalName}
---
# MissingField
apiVersion: v1
kind: Service
metadata: {name: o43}
spec: {ports: [{name: a, port: 1}, {port: 2}]}
---
# DuplicateItem
apiVersion: v1
kind: Service
metadata: {name: o44}
spec: {ports: [{name: a, port: 1}, {name: b, port: 1}]}
---
# Conflict
apiVersion: v1
kind: Service
metadata: {name: o45}
spec: {ports: [{port: 1, nodePort: 30001}]}
---
# Conflict
apiVersion: v1
kind: Service
metadata: {name: o46}
spec: {ports: [{port: 1}], externalTrafficPolicy: Local}
---
# Conflict
apiVersion: v1
kind: Service
metadata: {name: o47}
spec: {ports: [{port: 1}], loadBalancerSourceRanges: [10.0.0.0/8]}
---
# InvalidValue
apiVersion: v1
kind: Service
metadata: {name: o48}
spec: {ports: [{port: 1}], type: NodePort, clusterIP: None}
---
# none
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: o49}
spec: {rules: [{host: "*.a.b", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: s, port: {number: 80}}}}]}}]}
---
# InvalidValue
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: o50}
spec: {rules: [{host: "a.b:80", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: s, port: {number: 80}}}}]}}]}
---
# InvalidValue
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: o51}
spec: {rules: [{host: "a.b", http: {paths: [{path: x, pathType: Prefix, backend: {service: {name: s, port: {number: 80}}}}]}}]}
---
# Conflict
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: o52}
spec: {rules: [{host: "a.b", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: s, port: {number: 80, name: a}}}}]}}]}
---
# none
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: o53}
spec: {ingress: [{}]}
---
# MissingField
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: o54}
spec: {ingress: [{from: [{}]}]}
---
# InvalidValue
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: o55}
spec: {policyTypes: [Ingress, Egress, Ingress]}
---
# Conflict
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: o56}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 2, minReplicas: 3}
---
# MissingField
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: o57}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 2, metrics: [{type: Pods}]}
---
# Conflict
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: o58}
spec: {minAvailable: 0, maxUnavailable: 1}
---
# InvalidValue
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: o59}
spec: {minAvailable: "1"}
---
# InvalidValue
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: o60}
spec: {accessModes: [""], resources: {requests: {storage: 1}}}
---
# MissingField
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: o61}
spec: {accessModes: [ReadWriteOnce], resources: {}}
---
# InvalidValue
apiVersion: v1
kind: Secret
metadata: {name: o62}
data: {a: hello}
---
# MissingField
apiVersion: v1
kind: Secret
metadata: {name: o63}
type: kubernetes.io/tls
data: {tls.crt: ""}
---
# none
apiVersion: v1
kind: Secret
metadata: {name: o64}
data: {a: "YQ==\n", b: null}
---
# InvalidName
apiVersion: v1
kind: ConfigMap
metadata: {name: o65}
data: {a/b: c}
---
# none
apiVersion: v1
kind: ConfigMap
metadata: {name: o66}
data: {<<: {a: b}, 1: c, .d: 2024-01-01}
---
# WrongType
apiVersion: v1
kind: ConfigMap
metadata: {name: o67}
data: {a: yes}
---
# none
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: o68}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: s, apiGroup: ""}]
---
# MissingField
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: o69}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: s}]
---
# InvalidValue
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: o70}
roleRef: {kind: Role, name: view}
---
# MissingField
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: o71}
rules: [{verbs: [get], resources: [pods]}]
---
# Conflict
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: o72}
rules: [{verbs: [get], nonResourceURLs: [/a]}]
---
# RemovedApi
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: o73}
spec: {}
---
# UnknownKind
apiVersion: app/v1
kind: Deployment
metadata: {name: o74}
spec: {}
