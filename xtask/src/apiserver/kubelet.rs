//! Stands in for a node, as far as hooks need one: a pod that is meant to end does so once all that it mounts is there.

use anyhow::Result;
use serde_json::{Value, json};

use super::server::Server;

/// The keys under which a pod names an object, the key of the name there, and the kind's plural.
const NEEDS: [(&str, &str, &str); 7] = [
    ("configMap", "name", "configmaps"),
    ("configMapRef", "name", "configmaps"),
    ("configMapKeyRef", "name", "configmaps"),
    ("secret", "secretName", "secrets"),
    ("secretRef", "name", "secrets"),
    ("secretKeyRef", "name", "secrets"),
    ("persistentVolumeClaim", "claimName", "persistentvolumeclaims"),
];

pub fn end_pods(server: &Server) -> Result<()> {
    for pod in server.list("/api/v1/pods?fieldSelector=status.phase=Pending,spec.restartPolicy!=Always", "items")? {
        let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap_or_default());
        let base = format!("/api/v1/namespaces/{namespace}");
        let exists =
            |path: &String| server.request("GET", &format!("{base}/{path}"), b"").is_ok_and(|it| it.status == 200);
        if needs(&pod["spec"]).iter().all(exists) {
            let ended = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "status": {"phase": "Succeeded"}});
            let path = format!("{base}/pods/{name}/status?fieldManager=kubelet&force=true");
            server.request("PATCH", &path, ended.to_string().as_bytes())?;
        }
    }
    Ok(())
}

fn needs(spec: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending = vec![spec];
    while let Some(value) = pending.pop() {
        for (key, name_key, plural) in NEEDS.into_iter().filter(|(key, ..)| value[key]["optional"] != true) {
            // Every pod mounts this one, and the controller that makes it is not running.
            let name = value[key][name_key].as_str().filter(|name| *name != "kube-root-ca.crt");
            paths.extend(name.map(|name| format!("{plural}/{name}")));
        }
        pending.extend(
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values())),
        );
    }
    paths
}
