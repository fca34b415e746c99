//! A kube-apiserver with its etcd, on 127.0.0.1, for as long as the value lives.

use std::collections::HashMap;
use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rutter_chart::HelmVersion;
use rutter_value::Data;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::{KUBERNETES, Object};
use crate::programs;

/// Admission plugins that would call a webhook, or that depend on the cluster's other objects rather than on the chart.
const UNWANTED_ADMISSION: &str = "NamespaceLifecycle,Priority,RuntimeClass,ResourceQuota,LimitRanger,MutatingAdmissionWebhook,ValidatingAdmissionWebhook";
/// The controllers that make pods, and the accounts that pods need.
const CONTROLLERS: &str =
    "serviceaccount,statefulset,job,deployment,replicaset,garbagecollector,pvc-protection,pv-protection";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    DryRuns,
    /// There is a controller manager too, and a pod needs its ServiceAccount.
    Installs,
}

pub struct Answer {
    pub status: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Server {
    address: String,
    token: String,
    agent: Agent,
    /// By `apiVersion` and kind: the plural, and whether it has namespaces.
    resources: HashMap<(String, String), (String, bool)>,
    /// The last to start is the first, and so is stopped first.
    processes: Vec<Process>,
}

fn spawn(program: &str, arguments: &str, folder: &Path) -> Result<Process> {
    let packages = [&format!("kubernetes-server={KUBERNETES}"), "etcd"];
    let mut command = Command::new(programs::installed(&format!("kubernetes-{KUBERNETES}"), &packages, program)?);
    let log = fs::File::create(folder.join(format!("{program}.log")))?;
    Ok(Process(
        command.args(arguments.split_whitespace()).current_dir(folder).stdout(Stdio::null()).stderr(log).spawn()?,
    ))
}

pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
    for _ in 0..480 {
        if let Some(outcome) = attempt() {
            return Ok(outcome);
        }
        std::thread::sleep(Duration::from_millis(250));
    }
    bail!("gave up waiting for {what}")
}

impl Server {
    /// Leaves a `kubeconfig` in the folder.
    pub fn start(folder: &Path, purpose: Purpose) -> Result<Server> {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0"));
        let [store, peers, port] = listeners.map(|listener| listener.and_then(|free| Ok(free.local_addr()?.port())));
        let store = format!("http://127.0.0.1:{}", store?);
        let peers = format!("http://127.0.0.1:{}", peers?);
        let port = port?;
        let make = |source: &'static str| {
            rutter_engine::render_text(
                "secret",
                source.into(),
                Default::default,
                HelmVersion::DEFAULT,
                &Default::default(),
            )
        };
        let token = make("{{ randAlphaNum 32 }}")?.to_string();
        fs::write(folder.join("key.pem"), &*make("{{ genPrivateKey `ecdsa` }}")?)?;
        fs::write(folder.join("tokens.csv"), format!("{token},judge,judge,system:masters\n"))?;
        let etcd = format!(
            "--data-dir etcd --unsafe-no-fsync --listen-client-urls {store} --advertise-client-urls {store} \
            --listen-peer-urls {peers} --initial-advertise-peer-urls {peers} --initial-cluster default={peers}"
        );
        let address = format!("https://127.0.0.1:{port}");
        let accounts = if purpose == Purpose::DryRuns { ",ServiceAccount" } else { "" };
        let apiserver = format!(
            "--etcd-servers {store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {port} \
            --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv --authorization-mode RBAC \
            --service-account-key-file key.pem --service-account-signing-key-file key.pem \
            --service-account-issuer {address} --service-cluster-ip-range 10.96.0.0/16 --allow-privileged \
            --disable-admission-plugins {UNWANTED_ADMISSION}{accounts}"
        );
        let etcd = spawn("etcd", &etcd, folder)?;
        let processes = vec![spawn("kube-apiserver", &apiserver, folder)?, etcd];
        let pem = wait_for("the server's certificate", || {
            fs::read(folder.join("certs/apiserver.crt")).ok().filter(|pem| !pem.is_empty())
        })?;
        let roots = parse_pem(&pem)
            .filter_map(|item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None });
        #[allow(deprecated, reason = "the command builds ring already, and this is a local test")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().root_certs(RootCerts::from(roots)).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(60)));
        let agent = config.tls_config(tls.build()).build().into();
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "judge",
            "clusters": [{"name": "judge", "cluster": {"server": address, "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "judge", "user": {"token": token}}],
            "contexts": [{"name": "judge", "context": {"cluster": "judge", "user": "judge"}}],
        });
        fs::write(folder.join("kubeconfig"), kubeconfig.to_string())?;
        let mut server = Server { address, token, agent, resources: HashMap::new(), processes };
        wait_for("the server", || server.request("GET", "/readyz", b"").ok().filter(|answer| answer.status == 200))?;
        if purpose == Purpose::Installs {
            let arguments =
                format!("--kubeconfig kubeconfig --secure-port 0 --leader-elect=false --controllers {CONTROLLERS}");
            server.processes.insert(0, spawn("kube-controller-manager", &arguments, folder)?);
        }
        Ok(server)
    }

    /// The body is YAML or JSON. A `PATCH` is a server-side apply.
    pub fn request(&self, method: &str, path: &str, body: &[u8]) -> Result<Answer> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.address))
            .header("Authorization", format!("Bearer {}", self.token))
            .header(
                "Content-Type",
                if method == "PATCH" { "application/apply-patch+yaml" } else { "application/yaml" },
            );
        let mut response = self.agent.run(request.body(body)?)?;
        let warnings =
            response.headers().get_all("Warning").iter().map(|each| String::from_utf8_lossy(each.as_bytes()).into());
        Ok(Answer {
            status: response.status().as_u16(),
            warnings: warnings.collect(),
            body: serde_json::from_slice(&response.body_mut().with_config().limit(1 << 30).read_to_vec()?)
                .unwrap_or_default(),
        })
    }

    /// The list under a key of what a path gives.
    pub fn list(&self, path: &str, key: &str) -> Result<Vec<Value>> {
        Ok(self.request("GET", path, b"")?.body[key].as_array().cloned().unwrap_or_default())
    }

    pub fn add_namespace(&self, name: &str, labels: &[(&str, &str)]) -> Result<()> {
        let labels: HashMap<_, _> = labels.iter().copied().collect();
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
        self.request("POST", "/api/v1/namespaces", namespace.to_string().as_bytes()).map(drop)
    }

    /// Creates a CustomResourceDefinition, and says whether it could. One with a conversion webhook is left out, so that
    /// the server has nobody to call.
    pub fn define(&self, definition: &Object) -> Result<bool> {
        if definition.calls_out() || self.request("POST", DEFINITIONS, &definition.text)?.status != 201 {
            return Ok(false);
        }
        let path = format!("{DEFINITIONS}/{}", definition.at("metadata.name"));
        let is_established =
            |found: &Answer| found.body["status"]["conditions"].to_string().contains("InitialNamesAccepted");
        wait_for("a definition", || self.request("GET", &path, b"").ok().filter(is_established))?;
        Ok(true)
    }

    pub fn remove_definitions(&self) -> Result<()> {
        self.request("DELETE", DEFINITIONS, b"")?;
        wait_for("the definitions to go", || self.list(DEFINITIONS, "items").ok().filter(Vec::is_empty)).map(drop)
    }

    /// Learns which kinds it serves.
    pub fn discover(&mut self) -> Result<()> {
        std::thread::sleep(Duration::from_secs(2));
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let groups = self.list("/apis", "groups")?;
        let versions = groups.iter().flat_map(|group| group["versions"].as_array().into_iter().flatten());
        for version in versions.map(|version| text(&version["groupVersion"])).chain(["v1".to_owned()]) {
            let resources = self.list(&root(&version), "resources")?;
            for resource in resources.iter().filter(|resource| !text(&resource["name"]).contains('/')) {
                self.resources.insert(
                    (version.clone(), text(&resource["kind"])),
                    (text(&resource["name"]), resource["namespaced"] == true),
                );
            }
        }
        Ok(())
    }

    /// As `.Capabilities.APIVersions` has them.
    pub fn api_versions(&self) -> Vec<String> {
        self.resources.keys().flat_map(|(version, kind)| [version.clone(), format!("{version}/{kind}")]).collect()
    }

    /// The server cannot judge a custom resource whose definition no chart has, nor a `List`, which clients take apart.
    pub fn can_judge(&self, object: &Object) -> bool {
        let version = object.at("apiVersion");
        let group = version.split_once('/').map_or("", |(group, _)| group);
        let is_known = !group.contains('.')
            || self
                .resources
                .keys()
                .any(|(served, _)| served.split('/').next() == Some(group) && group.ends_with(".k8s.io"));
        self.resources.contains_key(&(version.clone(), object.at("kind")))
            || is_known && !object.at("kind").ends_with("List")
    }

    /// Where objects of this one's kind are created. None if the server has no such kind.
    fn collection(&self, object: &Object, namespace: &str) -> Option<String> {
        let version = object.at("apiVersion");
        let (plural, has_namespace) = self.resources.get(&(version.clone(), object.at("kind")))?;
        let scope = if *has_namespace { format!("/namespaces/{}", escaped(namespace)) } else { String::new() };
        Some(format!("{}{scope}/{plural}", root(&version)))
    }

    /// Asks to create an object of a kind that is served.
    pub fn create(&self, object: &Object, is_dry_run: bool) -> Result<Answer> {
        self.request(
            "POST",
            &format!("{}?{}", self.collection_of(object)?, if is_dry_run { "dryRun=All" } else { "" }),
            &object.text,
        )
    }

    /// Asks to replace an object, as a dry run.
    pub fn update(&self, object: &Object) -> Result<Answer> {
        let path = format!("{}/{}?dryRun=All", self.collection_of(object)?, escaped(&object.at("metadata.name")));
        self.request("PUT", &path, &object.text)
    }

    fn collection_of(&self, object: &Object) -> Result<String> {
        let namespace = Some(object.at("metadata.namespace")).filter(|name| !name.is_empty());
        self.collection(object, namespace.as_deref().unwrap_or("default")).with_context(|| object.title())
    }

    /// Why a strict dry run of creating the object fails.
    pub fn refusal(&self, object: &Object) -> Result<Option<String>> {
        Ok(self.submit(object, "POST", "?dryRun=All&", &object.text)?.err())
    }

    /// Applies the object as Helm 4 does, and returns what the server stores, or why it refuses.
    pub fn applied(&self, object: &Object, is_dry_run: bool) -> Result<Result<Value, String>> {
        let query = if is_dry_run { "dryRun=All&" } else { "" };
        let rest = format!("/{}?fieldManager=helm&force=true&{query}", escaped(&object.at("metadata.name")));
        self.submit(object, "PATCH", &rest, &as_json(&object.data)?)
    }

    fn submit(&self, object: &Object, method: &str, rest: &str, body: &[u8]) -> Result<Result<Value, String>> {
        let namespace = Some(object.at("metadata.namespace")).filter(|name| !name.is_empty());
        let Some(collection) = self.collection(object, namespace.as_deref().unwrap_or("default")) else {
            return Ok(Err(format!("there is no {} in {}", object.at("kind"), object.at("apiVersion"))));
        };
        let path = format!("{collection}{rest}fieldValidation=Strict");
        let answer = self.request(method, &path, body)?;
        match answer.status {
            // An object that exists already has passed validation.
            200 | 201 | 409 => Ok(Ok(answer.body)),
            400 | 403..=405 | 413 | 422 | 500 => {
                Ok(Err(answer.body["message"].as_str().unwrap_or_default().chars().take(400).collect()))
            }
            status => bail!("{path}: {status} {}", answer.body),
        }
    }

    /// What admission says of the object's pods, in a namespace that asks for warnings.
    pub fn pod_security_warning(&self, object: &Object, namespace: &str) -> Result<Option<String>> {
        let Some(collection) = self.collection(object, namespace) else { return Ok(None) };
        let mut moved: Value = serde_json::from_slice(&as_json(&object.data)?)?;
        moved["metadata"]["namespace"] = namespace.into();
        let answer = self.request("POST", &format!("{collection}?dryRun=All"), moved.to_string().as_bytes())?;
        Ok(answer.warnings.into_iter().find(|warning| warning.contains("would violate PodSecurity")))
    }
}

pub fn as_json(data: &Data) -> Result<Vec<u8>> {
    Ok(rutter_value::json::encode(&data.to_value(), rutter_value::json::Style::Compact)?)
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}
