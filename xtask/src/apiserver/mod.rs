//! Compares the verdicts of `rutter check` with those of a real Kubernetes control plane on 127.0.0.1.
//!
//! `objects` sends single objects as dry runs. `install` has the real Helm install and upgrade whole releases, from a
//! copy of each chart that has no webhooks (`copy`), while `kubelet` lets the pods of hooks end. `upgrades` confirms a
//! table of changes that are refused, and `generated_upgrades` holds `diff` to the server on random `edits`.
//! `policies` compares the verdicts of admission policies.

mod copy;
mod edits;
mod generated_upgrades;
mod install;
mod kubelet;
mod mutate;
mod objects;
mod policies;
mod server;
mod upgrades;

use std::path::PathBuf;

use anyhow::Result;
use rutter_value::{Data, Text};

const KUBERNETES: &str = "1.34.3";
const DEFINITION: &str = "CustomResourceDefinition";

#[derive(clap::Args)]
pub struct Args {
    /// Folders with charts below them. For dry runs, one with a cases.jsonl has its `template` cases run
    #[arg(required_unless_present = "upgrades")]
    folders: Vec<PathBuf>,
    #[arg(long, default_value = "target/release/rutter")]
    rutter: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many mutations the server must refuse
    #[arg(long, default_value_t = 500)]
    mutations: usize,
    /// In place of dry runs, install and upgrade each chart, with its defaults and with each of its ci/ files
    #[arg(long)]
    install: bool,
    /// The releases of Helm to install with
    #[arg(long, requires = "install", value_delimiter = ',', default_value = "4.2.0,3.19.0")]
    helm: Vec<String>,
    /// Install only the releases in which check finds an error
    #[arg(long, requires = "install")]
    only_errors: bool,
    /// Install the witness of each error that `check --explore` adds
    #[arg(long, requires = "install")]
    explore: bool,
    /// Judge `diff`: confirm the table of upgrades that its tests use, and apply random edits to the charts' objects
    #[arg(long, conflicts_with = "install")]
    upgrades: bool,
    /// How many of those edits to judge
    #[arg(long, requires = "upgrades", default_value_t = 2000)]
    changes: usize,
    /// Judge the admission policies in fixtures/policies on the charts' objects, and confirm the table of expressions
    #[arg(long, conflicts_with_all = ["install", "upgrades"])]
    policies: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if args.upgrades {
        let scratch = tempfile::tempdir()?;
        let mut server = server::Server::start(scratch.path(), server::Purpose::DryRuns)?;
        server.discover()?;
        upgrades::run(&server)?;
        return if args.folders.is_empty() { Ok(()) } else { generated_upgrades::run(args, server) };
    }
    if args.policies {
        return policies::run(args);
    }
    if args.install { install::run(args) } else { objects::run(args) }
}

struct Object {
    text: Text,
    data: Data,
}

impl Object {
    fn read(text: Text) -> Option<Object> {
        let data =
            rutter_yaml::read_with(&text, rutter_yaml::Options { keep_integers: true, ..Default::default() }).ok()?;
        data.as_map().is_some().then_some(Object { text, data })
    }

    /// The string at a path of keys with dots between them.
    fn at(&self, path: &str) -> String {
        let found = path.split('.').try_fold(&self.data, |data, key| data.get(key));
        found.and_then(Data::as_text).map(Text::to_string).unwrap_or_default()
    }

    fn title(&self) -> String {
        format!("{} {}", self.at("kind"), self.at("metadata.name"))
    }

    /// The items of a `List`, or else the object itself.
    fn unlisted(&self) -> Vec<Object> {
        if self.at("kind") != "List" {
            return vec![Object { text: self.text.clone(), data: self.data.clone() }];
        }
        let object = |item: &Data| Object::read(rutter_yaml::write(&item.to_value()).ok()?.into());
        self.data.get_list("items").iter().filter_map(object).collect()
    }

    /// Whether the server would send requests somewhere once it had this.
    fn calls_out(&self) -> bool {
        let kind = self.at("kind");
        kind.ends_with("WebhookConfiguration")
            || kind == "APIService"
            || self.at("spec.conversion.strategy") == "Webhook"
            || self
                .data
                .get_list("items")
                .iter()
                .any(|item| Object { text: Text::EMPTY, data: item.clone() }.calls_out())
    }
}
