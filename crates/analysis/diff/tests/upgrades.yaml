# Objects, and JSON merge patches that the API server refuses or accepts. An object without a name is given one.
# `cargo xtask apiserver --upgrades` confirms each against kube-apiserver 1.34.3, applying both sides as Helm 4 does.
- object: {apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {selector: {matchLabels: {b: b}}}}
  accepted:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
  - {spec: {replicas: 2}}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {selector: {matchLabels: {b: b}}}}
  accepted:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
- object: {apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {selector: {matchLabels: {b: b}}}}
  accepted:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {selector: {matchLabels: {b: b}}}}
  - {spec: {serviceName: a}}
  - {spec: {podManagementPolicy: Parallel}}
  - {spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  accepted:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
  - {spec: {podManagementPolicy: OrderedReady}}
  - {spec: {minReadySeconds: 5}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: a, image: "a:1"}]}}, serviceName: a, volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  refused:
  - {spec: {serviceName: b}}
  - {spec: {volumeClaimTemplates: null}}
  - {spec: {volumeClaimTemplates: [{metadata: {name: a, labels: {chart: a-2.0.0}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  - {spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}}
  accepted:
  - {spec: {volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeMode: Filesystem}}]}}
- object: {apiVersion: batch/v1, kind: Job, spec: {completions: 1, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
  - {spec: {template: {metadata: {labels: {a: a}}}}}
  - {spec: {completionMode: Indexed}}
  - {spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}}}
  accepted:
  - {spec: {parallelism: 2}}
  - {spec: {completionMode: NonIndexed}}
- object: {apiVersion: v1, kind: Pod, spec: {hostname: a, serviceAccountName: a, securityContext: {runAsUser: 1}, volumes: [{name: a, emptyDir: {}}], containers: [{name: a, image: "a:1", args: [a]}]}}
  refused:
  - {spec: {hostname: b}}
  - {spec: {serviceAccountName: b}}
  - {spec: {securityContext: {runAsUser: 2}}}
  - {spec: {volumes: [{name: b, emptyDir: {}}]}}
  - {spec: {containers: [{name: a, image: "a:1", args: [b]}]}}
  accepted:
  - {spec: {containers: [{name: a, image: "a:2", args: [a]}]}}
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
  refused:
  - {spec: {clusterIP: None}}
  accepted:
  - {spec: {ports: [{port: 81}]}}
  - {spec: {type: NodePort}}
- object: {apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}]}}
  refused:
  - {spec: {clusterIP: 10.96.0.9}}
  accepted:
  - {spec: {clusterIP: null}}
- object: {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, loadBalancerClass: a.test/a, ports: [{port: 80}]}}
  refused:
  - {spec: {loadBalancerClass: a.test/b}}
  - {spec: {loadBalancerClass: null}}
- object: {apiVersion: v1, kind: Secret, data: {a: YQ==}}
  refused:
  - {type: a.test/a}
  accepted:
  - {type: Opaque}
  - {data: {a: Yg==}}
  - {immutable: true}
- object: {apiVersion: v1, kind: Secret, immutable: true, data: {a: YQ==}}
  refused:
  - {data: {a: Yg==}}
  - {stringData: {b: b}}
  accepted:
  - {data: null, stringData: {a: a}}
- object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: a}}
  refused:
  - {data: {a: b}}
  - {data: null}
  - {binaryData: {b: YQ==}}
  accepted:
  - {metadata: {labels: {a: a}}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  refused:
  - {spec: {storageClassName: b}}
  - {spec: {accessModes: [ReadWriteMany]}}
  - {spec: {volumeMode: Block}}
  - {spec: {selector: {matchLabels: {a: a}}}}
  - {spec: {dataSource: {kind: PersistentVolumeClaim, name: a}}}
  accepted:
  - {spec: {volumeMode: Filesystem}}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}}
  refused:
  - {spec: {hostPath: {path: /b}}}
  - {spec: {volumeMode: Block}}
  accepted:
  - {spec: {capacity: {storage: 2Gi}}}
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "1"}}}
  refused:
  - {spec: {scopes: [BestEffort]}}
  accepted:
  - {spec: {hard: {pods: "2"}}}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}
  refused:
  - {roleRef: {name: b}}
  accepted:
  - {roleRef: {apiGroup: rbac.authorization.k8s.io}}
  - {subjects: [{kind: ServiceAccount, name: a}]}
- object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}}
  refused:
  - {roleRef: {name: b}}
  accepted:
  - {roleRef: {apiGroup: rbac.authorization.k8s.io}}
- object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a.test/a}
  refused:
  - {provisioner: a.test/b}
  - {parameters: {a: a}}
  - {reclaimPolicy: Retain}
  - {volumeBindingMode: WaitForFirstConsumer}
  accepted:
  - {reclaimPolicy: Delete, volumeBindingMode: Immediate}
  - {allowVolumeExpansion: true}
- object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
  refused:
  - {spec: {attachRequired: false}}
  - {spec: {volumeLifecycleModes: [Ephemeral]}}
  accepted:
  - {spec: {attachRequired: true, volumeLifecycleModes: [Persistent]}}
- object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
  refused:
  - {value: 2}
  - {preemptionPolicy: Never}
  accepted:
  - {description: a}
- object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: a.test/a}}
  refused:
  - {spec: {controller: a.test/b}}
- object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
  refused:
  - {handler: b}
- object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: []}
  refused:
  - {addressType: IPv6}
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {completions: 2}}
  - {spec: {managedBy: a.test/a}}
  - {spec: {template: {spec: {containers: [{name: a, image: "a:1", env: [{name: A, value: a}]}]}}}}
  - {spec: {template: {spec: {nodeSelector: {a: a}}}}}
  accepted:
  - {spec: {completions: 1}}
  - {spec: {backoffLimit: 1, activeDeadlineSeconds: 9, suspend: true}}
- object: {apiVersion: batch/v1, kind: Job, spec: {completionMode: Indexed, completions: 2, parallelism: 2, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {backoffLimitPerIndex: 1}}
  - {spec: {successPolicy: {rules: [{succeededCount: 1}]}}}
  - {spec: {completionMode: null}}
  - {spec: {completions: 3}}
  accepted:
  - {spec: {completions: 3, parallelism: 3}}
- object: {apiVersion: batch/v1, kind: Job, spec: {manualSelector: true, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {selector: {matchLabels: {b: b}}}}
- object: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}}}
  accepted:
  - {spec: {jobTemplate: {spec: {completions: 2, template: {spec: {containers: [{name: a, image: "a:2"}]}}}}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: "a:1"}]}}, volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  refused:
  - {spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {storageClassName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  accepted:
  - {spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]}}
  - {spec: {volumeClaimTemplates: [{metadata: {name: a, annotations: {}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  - {spec: {replicas: 2, volumeClaimTemplates: [{metadata: {name: a, labels: {}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  - {spec: {replicas: 2, revisionHistoryLimit: 2, ordinals: {start: 1}, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}
- object: {apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: "a:1"}], initContainers: [{name: i, image: "a:1"}]}}
  refused:
  - {spec: {subdomain: a}}
  - {spec: {nodeSelector: {a: a}}}
  - {spec: {restartPolicy: Never}}
  - {spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "a:1"}]}}
  - {spec: {containers: [{name: a, image: "a:1", env: [{name: A, value: a}]}]}}
  - {spec: {containers: [{name: a, image: "a:1", resources: {limits: {cpu: 1}}}]}}
  - {spec: {initContainers: [{name: i, image: "a:1", args: [a]}]}}
  accepted:
  - {spec: {initContainers: [{name: i, image: "a:2"}]}}
  - {spec: {activeDeadlineSeconds: 9}}
  - {spec: {restartPolicy: Always, securityContext: {}}}
- object: {apiVersion: v1, kind: Service, spec: {clusterIP: 10.96.0.20, ports: [{port: 80}]}}
  refused:
  - {spec: {clusterIP: 10.96.0.21}}
  - {spec: {clusterIP: None}}
  accepted:
  - {spec: {clusterIP: null}}
  - {spec: {clusterIP: ""}}
  - {spec: {type: ExternalName, externalName: a.test, clusterIP: null}}
  - {spec: {type: LoadBalancer, loadBalancerClass: a.test/a}}
- object: {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}]}}
  refused:
  - {spec: {loadBalancerClass: a.test/a}}
  accepted:
  - {spec: {type: ClusterIP}}
- object: {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, loadBalancerClass: a.test/a, externalTrafficPolicy: Local, healthCheckNodePort: 30001, ports: [{port: 80}]}}
  refused:
  - {spec: {healthCheckNodePort: 30002}}
  accepted:
  - {spec: {type: NodePort, loadBalancerClass: null, healthCheckNodePort: null}}
- object: {apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}]}}
  refused:
  - {spec: {type: LoadBalancer, clusterIP: null}}
  - {spec: {type: NodePort, clusterIP: null}}
- object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: a}}
  refused:
  - {immutable: false}
  - {immutable: null}
- object: {apiVersion: v1, kind: Secret, immutable: true, data: {a: YQ==}}
  refused:
  - {immutable: false}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
  refused:
  - {spec: {volumeName: b}}
  - {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: a}}}
  - {spec: {resources: {requests: {storage: 1Gi}}}}
  accepted:
  - {spec: {resources: {requests: {storage: 2048Mi}}}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  accepted:
  - {spec: {volumeName: a}}
  - {spec: {storageClassName: a}}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [a]}]}]}}}}
  refused:
  - {spec: {local: {path: /b}}}
  - {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [b]}]}]}}}}
  - {spec: {local: null, hostPath: {path: /a}}}
  accepted:
  - {spec: {accessModes: [ReadWriteMany], storageClassName: a, persistentVolumeReclaimPolicy: Delete}}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: a, path: /a}}}
  refused:
  - {spec: {nfs: {server: b}}}
  accepted:
  - {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [a]}]}]}}}}
- object: {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a.test, volumeHandle: a}}}
  refused:
  - {spec: {csi: {volumeHandle: b}}}
- object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {a: a}}}}
  accepted:
  - {spec: {minAvailable: 2, selector: {matchLabels: {a: b}}}}
- object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.a.test}, spec: {group: a.test, scope: Cluster, names: {plural: as, kind: A}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
  refused:
  - {spec: {scope: Namespaced}}
  - {spec: {names: {kind: B}}}
  accepted:
  - {spec: {names: {shortNames: [b]}}}
- object: {apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {strategy: {type: Recreate}}}
- object: {apiVersion: apps/v1, kind: Deployment, spec: {strategy: {rollingUpdate: {maxSurge: 1}}, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  accepted:
  - {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {updateStrategy: {type: OnDelete}}}
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {updateStrategy: {type: RollingUpdate}, selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: "a:1"}]}}}}
  accepted:
  - {spec: {updateStrategy: {type: OnDelete}}}
- object: {apiVersion: batch/v1, kind: Job, spec: {ttlSecondsAfterFinished: 600, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1", resources: {limits: {cpu: 1000m}}}]}}}}
  refused:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
  accepted:
  - {spec: {template: {spec: {dnsPolicy: ClusterFirst, hostNetwork: false, containers: [{name: a, image: "a:1", imagePullPolicy: IfNotPresent, resources: {limits: {cpu: 1}}}]}}}}
- object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: a, volumeName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  refused:
  - {spec: {storageClassName: null}}
  - {spec: {volumeName: null}}
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {volumes: [{name: a}], containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {template: {spec: {volumes: [{name: a, hostPath: {path: /a}}]}}}}
  accepted:
  - {spec: {template: {spec: {volumes: [{name: a, emptyDir: {medium: Memory}}]}}}}
- object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: a}}
  refused:
  - {binaryData: {}}
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {serviceAccountName: a, restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
  refused:
  - {spec: {template: {spec: {serviceAccountName: b}}}}
  accepted:
  - {spec: {template: {spec: {serviceAccountName: null}}}}
- object: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1", securityContext: {runAsUser: null}}]}}}}
  accepted:
  - {spec: {template: {spec: {containers: [{name: a, image: "a:1", securityContext: {}}]}}}}
