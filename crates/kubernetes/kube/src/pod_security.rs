//! The Pod Security Standards, as the server's admission applies them in the cluster's own version.

use crate::field::Field;
use crate::object::{Object, containers};
use crate::violation::{Problem, Violation, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodSecurity {
    Baseline,
    /// The baseline, and more.
    Restricted,
}

#[rustfmt::skip]
const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP", "SETGID",
    "SETPCAP", "SETUID", "SYS_CHROOT",
];
/// The safe sysctls, each with the first minor version that allows it.
const SYSCTLS: [(&str, u32); 12] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
];
const SELINUX_TYPES: [(&str, u32); 4] =
    [("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];
#[rustfmt::skip]
const RESTRICTED_VOLUMES: [&str; 9] =
    ["configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret"];
const CONFINED_PROFILES: [&str; 2] = ["RuntimeDefault", "Localhost"];
const PROBE_HOSTS_FORBIDDEN_SINCE: u32 = 34;
const USER_NAMESPACES_RELAX_SINCE: u32 = 35;

struct Admission<'n> {
    spec: Field<'n>,
    minor: u32,
    level: &'static str,
    /// The pod has a user namespace, in which root is nobody on the node.
    has_own_users: bool,
    violations: Vec<Violation>,
}

pub(crate) fn check(object: &Object, level: PodSecurity, minor: u32) -> Vec<Violation> {
    let Some((pod, spec)) = object.builtin_pod().and_then(|pod| Some((pod, pod.get("spec")?))) else {
        return Vec::new();
    };
    let has_own_users =
        minor >= USER_NAMESPACES_RELAX_SINCE && spec.get("hostUsers").and_then(Field::flag) == Some(false);
    let mut admission = Admission { spec, minor, level: "baseline", has_own_users, violations: Vec::new() };
    admission.baseline(pod);
    if level == PodSecurity::Restricted {
        admission.level = "restricted";
        admission.restricted();
    }
    admission.violations
}

impl<'n> Admission<'n> {
    /// What the pod's and each container's `securityContext` has at a path.
    fn settings(&self, path: &'static str) -> impl Iterator<Item = Field<'n>> + use<'n> {
        let owners = [self.spec].into_iter().chain(containers(self.spec));
        owners.filter_map(move |owner| owner.get("securityContext")?.get(path))
    }

    fn forbid(&mut self, fields: impl IntoIterator<Item = Field<'n>>, is_forbidden: impl Fn(Field) -> bool) {
        for field in fields.into_iter().filter(|field| is_forbidden(*field)) {
            let (offset, what) = match field.text() {
                Some(text) => (field.offset(), format!("`{}` {}", field.name(), quoted(text))),
                None if field.is_map() => (field.start, format!("`{}`", field.name())),
                None => (field.offset(), format!("`{}: {}`", field.name(), field.spelling())),
            };
            let message = format!("the {} Pod Security Standard forbids {what}", self.level);
            self.violations.push(Violation::new(Problem::PodSecurity, offset, message, "remove it"));
        }
    }

    fn demand(&mut self, container: Field, setting: &str) {
        let message = format!("the {} Pod Security Standard asks for `{setting}`", self.level);
        let violation =
            Violation::new(Problem::PodSecurity, container.start, message, "add it to the `securityContext`");
        self.violations.push(Violation { absent_fields: vec!["securityContext".into()], ..violation });
    }

    fn baseline(&mut self, pod: Field<'n>) {
        let Admission { spec, minor, .. } = *self;
        let is_on = |field: Field| field.flag() == Some(true);
        let is_outside = |allowed: &[(&str, u32)], field: Field| {
            !allowed.iter().any(|(name, since)| field.text() == Some(name) && *since <= minor)
        };
        self.forbid(["hostNetwork", "hostPID", "hostIPC"].into_iter().filter_map(|name| spec.get(name)), is_on);
        self.forbid(self.settings("privileged").chain(self.settings("windowsOptions.hostProcess")), is_on);
        let added = self.settings("capabilities.add").flat_map(Field::items);
        self.forbid(added, |name| !BASELINE_CAPABILITIES.contains(&&*name.spelling()));
        self.forbid(spec.items_at("volumes").filter_map(|volume| volume.get("hostPath")), |_| true);
        let ports = containers(spec).flat_map(|container| container.items_at("ports"));
        self.forbid(ports.filter_map(|port| port.get("hostPort")), |port| port.number() != Some(0.0));
        let profiles = self.settings("appArmorProfile.type").chain(self.settings("seccompProfile.type"));
        self.forbid(profiles, |profile| !CONFINED_PROFILES.contains(&&*profile.spelling()));
        self.forbid(pod.get("metadata.annotations").map(Field::entries).unwrap_or_default(), |annotation| {
            let profile = annotation.spelling();
            annotation.name().starts_with("container.apparmor.security.beta.kubernetes.io/")
                && !(profile.is_empty() || profile == "runtime/default" || profile.starts_with("localhost/"))
        });
        self.forbid(self.settings("seLinuxOptions.type"), |field| is_outside(&SELINUX_TYPES, field));
        self.forbid(self.settings("seLinuxOptions.user").chain(self.settings("seLinuxOptions.role")), |_| true);
        if !self.has_own_users {
            self.forbid(self.settings("procMount"), |mount| mount.text() != Some("Default"));
        }
        let sysctls = spec.items_at("securityContext.sysctls").filter_map(|sysctl| sysctl.get("name"));
        self.forbid(sysctls, |name| is_outside(&SYSCTLS, name));
        let handlers = containers(spec).flat_map(|container| {
            let paths = ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
            paths.into_iter().filter_map(move |path| container.get(path))
        });
        let hosts = handlers.filter_map(|handler| handler.get("httpGet.host").or(handler.get("tcpSocket.host")));
        self.forbid(hosts, |_| minor >= PROBE_HOSTS_FORBIDDEN_SINCE);
    }

    fn restricted(&mut self) {
        let spec = self.spec;
        let sources = spec.items_at("volumes").flat_map(Field::entries).filter(|source| source.is_map());
        self.forbid(sources, |source| !RESTRICTED_VOLUMES.contains(&&*source.name()));
        let lacks = |container: Field, path: &str| container.get(path).or(spec.get(path)).is_none();
        if self.has_own_users {
            self.forbid(self.settings("procMount"), |mount| mount.text() != Some("Default"));
        } else {
            self.forbid(self.settings("runAsNonRoot"), |ban| ban.flag() == Some(false));
            self.forbid(self.settings("runAsUser"), |user| user.number() == Some(0.0));
            for container in containers(spec).filter(|each| lacks(*each, "securityContext.runAsNonRoot")) {
                self.demand(container, "runAsNonRoot: true");
            }
        }
        if spec.text_at("os.name") == "windows" {
            return;
        }
        self.forbid(self.settings("allowPrivilegeEscalation"), |field| field.flag() == Some(true));
        let added = self.settings("capabilities.add").flat_map(Field::items);
        self.forbid(added, |name| name.text() != Some("NET_BIND_SERVICE"));
        for container in containers(spec) {
            if container.get("securityContext.allowPrivilegeEscalation").is_none() {
                self.demand(container, "allowPrivilegeEscalation: false");
            }
            if lacks(container, "securityContext.seccompProfile") {
                self.demand(container, "seccompProfile: {type: RuntimeDefault}");
            }
            if container.items_at("securityContext.capabilities.drop").all(|name| name.text() != Some("ALL")) {
                self.demand(container, "capabilities: {drop: [ALL]}");
            }
        }
    }
}
