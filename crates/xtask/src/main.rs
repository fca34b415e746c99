//! The project's own tools: `cargo xtask --help`.

mod apiserver;
mod bench;
mod differential;
mod explore;
mod fuzz;
mod hot_code;
mod judge;
mod kubernetes_data;
mod programs;
mod record;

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
    /// Fuzz the parsers
    Fuzz(fuzz::Args),
    /// Time any charts with rutter and with Helm
    Bench(bench::Args),
    /// List the functions that `template` runs, for the linker
    HotCode(hot_code::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Apiserver(args) => apiserver::run(&args),
        Task::KubernetesData(args) => kubernetes_data::run(&args),
        Task::Record(args) => record::run(&args),
        Task::Judge(args) => judge::run(&args),
        Task::Differential(args) => differential::run(&args),
        Task::Explore(args) => explore::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::HotCode(args) => hot_code::run(&args),
        Task::Bench(args) => bench::run(&args),
    }
}
