# restricted
apiVersion: v1
kind: Pod
metadata: {name: s1}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# restricted
apiVersion: v1
kind: Pod
metadata: {name: s2}
spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# restricted
apiVersion: v1
kind: Pod
metadata: {name: s3}
spec: {securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, sysctls: [{name: net.ipv4.tcp_rmem, value: "1"}]}, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s4}
spec: {containers: [{name: c, image: i, securityContext: {runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s5}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s6}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s7}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s8}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: true, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s9}
spec: {securityContext: {runAsNonRoot: false}, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s10}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, runAsUser: 0}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s11}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL], add: [CHOWN]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# baseline
apiVersion: v1
kind: Pod
metadata: {name: s12}
spec: {volumes: [{name: v, nfs: {server: a, path: /a}}], containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s13}
spec: {hostNetwork: true, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s14}
spec: {hostPID: true, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s15}
spec: {hostIPC: true, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s16}
spec: {containers: [{name: c, image: i, securityContext: {runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, privileged: true}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s17}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL], add: [NET_ADMIN]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s18}
spec: {volumes: [{name: v, hostPath: {path: /a}}], containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s19}
spec: {containers: [{name: c, image: i, ports: [{containerPort: 1, hostPort: 1}], securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s20}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: Unconfined}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s21}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Unconfined}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s22, annotations: {container.apparmor.security.beta.kubernetes.io/c: unconfined}}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s23}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, seLinuxOptions: {type: spc_t}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s24}
spec: {containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, seLinuxOptions: {user: a}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s25}
spec: {hostUsers: false, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, procMount: Unmasked}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s26}
spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}, containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
---
# privileged
apiVersion: v1
kind: Pod
metadata: {name: s27}
spec: {containers: [{name: c, image: i, livenessProbe: {tcpSocket: {port: 1, host: a}}, securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}
