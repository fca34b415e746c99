//! The project's own tools: `cargo xtask --help`.

mod apiserver;
mod bench;
mod differential;
mod dist;
mod explore;
mod fuzz;
mod judge;
mod kubernetes_data;
mod lsp;
mod programs;
mod record;
mod workload;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Compare the verdicts of `rutter check` with those of a real kube-apiserver
    Apiserver(apiserver::Args),
    /// Make the tables of Kubernetes' types and API versions
    KubernetesData(kubernetes_data::Args),
    /// Record Helm's answers to the cases in fixtures/
    Record(record::Args),
    /// Run the shared conformance suites against every recorded release of Helm
    Judge(judge::Args),
    /// Compare rutter with Helm on generated templates, values, --set strings and YAML
    Differential(differential::Args),
    /// Measure what `check --explore` reaches and finds in any charts
    Explore(explore::Args),
    /// Measure the language server on any charts: the time from an edit to its findings, and memory over many edits
    Lsp(lsp::Args),
    /// Write docs/rules.md from the modules of the rules
    RulesPage,
    /// Fuzz the parsers
    Fuzz(fuzz::Args),
    /// Compare the output, time and memory of rutter and Helm on any charts, or count instructions
    Bench(bench::Args),
    /// Build the tuned binary, and write what users install to dist/
    Dist(dist::Args),
    /// Install each artefact in dist/ outside the checkout, and run it there
    VerifyDist(dist::verify::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Apiserver(args) => apiserver::run(&args),
        Task::KubernetesData(args) => kubernetes_data::run(&args),
        Task::Record(args) => record::run(&args),
        Task::Judge(args) => judge::run(&args),
        Task::Differential(args) => differential::run(&args),
        Task::Explore(args) => explore::run(&args),
        Task::RulesPage => {
            Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md"), rutter_check::rules_page())?)
        }
        Task::Lsp(args) => lsp::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::VerifyDist(args) => dist::verify::run(&args),
    }
}
