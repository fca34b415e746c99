//! What the server accepts in a pod, and no node can run.

use crate::field::Field;
use crate::formats::is_port_name;
use crate::names::MAX_CANDIDATES;
use crate::object::containers;
use crate::violation::{Problem, Violation, quoted};

const HANDLERS: [&str; 5] =
    ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

pub(super) fn container(container: Field, violations: &mut Vec<Violation>) {
    violations.extend(container.get("image").and_then(invalid_image));
    let names = || container.items_at("ports").map(|port| port.text_at("name"));
    let handlers = HANDLERS.iter().filter_map(|path| container.get(path));
    for port in handlers.filter_map(|handler| handler.get("httpGet.port").or(handler.get("tcpSocket.port"))) {
        let Some(name) = port.text().filter(|name| is_port_name(name)) else { continue };
        // A port's bad name is the cause, and is reported already.
        if names().all(|own| own != name && (own.is_empty() || is_port_name(own))) {
            let message = format!("the container has no port named {}", quoted(name));
            let fix = "add it to `ports`, or use the port's number";
            violations.push(
                Violation::new(Problem::DanglingReference, port.offset(), message, fix)
                    .suggesting(name, names().take(MAX_CANDIDATES)),
            );
        }
    }
}

fn invalid_image(field: Field) -> Option<Violation> {
    let text = field.text()?;
    let error = crate::image_reference::check(text).err()?;
    let message = format!("no node can pull the image {}: {}", quoted(text), error.cause);
    let fix = "write it as [REGISTRY/]NAME[:TAG][@DIGEST]";
    Some(Violation::new(Problem::InvalidImage, field.offset_of(error.offset), message, fix))
}

pub(super) fn root_users(pod: Field, violations: &mut Vec<Violation>) {
    for container in containers(pod) {
        let setting = |path| container.get(path).or(pod.get(path));
        let user = setting("securityContext.runAsUser").filter(|user| user.number() == Some(0.0));
        let ban = setting("securityContext.runAsNonRoot").filter(|ban| ban.flag() == Some(true));
        if let (Some(user), Some(ban)) = (user, ban) {
            let name = quoted(container.text_at("name"));
            let message = format!("the container {name} runs as user 0 under `runAsNonRoot`, so it will not start");
            let fix = "choose another user, or set `runAsNonRoot: false` for this container";
            violations
                .push(Violation::new(Problem::RootUser, user.offset(), message, fix).conflicting_with(ban.offset()));
        }
    }
}
