//! `rutter env`.

use std::collections::BTreeMap;
use std::env;

use rutter_value::strconv::parse_bool;

use crate::cli::{Context, Failure, environment, output, syntax};

/// Helm's settings for a cluster's client, which change nothing here.
const CLUSTER_SETTINGS: [&str; 6] = [
    "HELM_KUBEAPISERVER",
    "HELM_KUBEASGROUPS",
    "HELM_KUBEASUSER",
    "HELM_KUBECAFILE",
    "HELM_KUBETLS_SERVER_NAME",
    "HELM_KUBETOKEN",
];

#[derive(clap::Args)]
#[command(override_usage = "rutter env [NAME] [OPTIONS]", after_help = "Example:\n  rutter env HELM_REPOSITORY_CONFIG")]
pub struct Args {
    /// Print only the value of this variable
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let variables = variables(context)?;
    match &args.names[..] {
        [] => variables.iter().try_for_each(|(name, value)| output::print_line(format_args!("{name}=\"{value}\""))),
        [name] => output::print_line(variables.get(name.as_str()).map_or("", String::as_str)),
        _ => Err(syntax::wrong_arguments("env", "accepts at most 1 argument", "[flags]")),
    }
}

fn variables(context: &Context) -> Result<BTreeMap<&'static str, String>, Failure> {
    let (global, options) = (context.global, context.given());
    let given = |name| env::var(name).unwrap_or_default();
    let mut all = BTreeMap::from([
        ("HELM_BIN", environment::own_program()),
        ("HELM_DEBUG", (options.output.debug == Some(true)).to_string()),
        ("HELM_KUBECONTEXT", global.kube_context.clone().unwrap_or_default()),
        ("HELM_NAMESPACE", global.namespace_or_default(options.namespace.clone())),
        (
            "HELM_PLUGINS",
            env::join_paths(environment::plugin_folders()).unwrap_or_default().to_string_lossy().into_owned(),
        ),
        ("HELM_MAX_HISTORY", given("HELM_MAX_HISTORY").parse().unwrap_or(10i64).to_string()),
        ("HELM_BURST_LIMIT", given("HELM_BURST_LIMIT").parse().unwrap_or(100i64).to_string()),
        ("HELM_QPS", format!("{:.2}", given("HELM_QPS").parse().unwrap_or(0f32))),
    ]);
    let insecure = "HELM_KUBEINSECURE_SKIP_TLS_VERIFY";
    all.insert(insecure, parse_bool(given(insecure).as_bytes()).unwrap_or(false).to_string());
    all.extend(CLUSTER_SETTINGS.map(|name| (name, given(name))));
    let network = &options.network;
    let flags =
        [&network.repository_config, &network.repository_cache, &network.registry_config, &network.content_cache];
    for (index, (name, path)) in environment::helm_paths().into_iter().enumerate() {
        let flag = flags.get(index).and_then(|flag| flag.as_ref());
        all.insert(name, flag.map_or_else(|| path.display().to_string(), |flag| flag.written.clone()));
    }
    let mut kubeconfig = global.kubeconfig.clone();
    if context.helm()?.has_content_cache {
        kubeconfig = kubeconfig.or_else(|| env::var("KUBECONFIG").ok());
    } else {
        all.remove("HELM_CONTENT_CACHE");
    }
    all.extend(kubeconfig.filter(|file| !file.is_empty()).map(|file| ("KUBECONFIG", file)));
    Ok(all)
}
