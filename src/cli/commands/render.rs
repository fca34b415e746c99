//! `rutter render`: one template that is no part of a chart.

use std::io::Write;
use std::path::{Path, PathBuf};

use rutter_chart::HelmVersion;
use rutter_chart::values::UserValues;
use rutter_check::{Checker, Format, Severity};
use rutter_dialects::{Dialect, Host, Template, Variables};
use rutter_engine::Options;
use rutter_release::Named;
use rutter_release::flags::group;
use rutter_value::{Data, DataMap, Text};

use crate::cli::flags::Flags;
use crate::cli::{Context, Failure, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rutter render charts/pod.yaml.j2 --dialect ansible --set name=web --check")]
pub struct Args {
    /// The template's file, or - for standard input
    template: String,
    /// Whose template it is
    #[arg(long, value_enum)]
    dialect: DialectFlag,
    /// A YAML file of variables; a later one replaces the top-level keys of earlier ones
    #[arg(long = "values", short = 'f', value_name = "FILE")]
    files: Vec<String>,
    /// Set variables, as for a chart: a.b=1,c={x,y}
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// A folder in which to find the files that the template names, before its own
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Also check the result as Kubernetes objects; findings go to standard error, and make the status 1
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    flags: Flags<{ group::RENDER }>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DialectFlag {
    /// Jinja, as Ansible's template module runs it
    Ansible,
    /// Jinja, as Salt runs it
    Salt,
    /// Only {{name}}
    Placeholder,
    /// A Go template with Helm's functions
    Go,
}

pub fn run(args: &Args, context: &Context) -> Result<(), Failure> {
    let release = context.workspace.release(".", context.options(&args.flags)?)?;
    let options = context.workspace.request(&release)?.options;
    let source = read(context, &args.template)?;
    if encoding_rs::Encoding::for_bom(&source).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        return Err(format!("{}: the file is UTF-16, not UTF-8; save it as UTF-8", args.template).into());
    }
    let text: Text = match args.dialect {
        DialectFlag::Ansible => args.in_dialect(Dialect::Ansible, &source, context, &options)?.into(),
        DialectFlag::Salt => args.in_dialect(Dialect::Salt, &source, context, &options)?.into(),
        DialectFlag::Placeholder => args.in_dialect(Dialect::Placeholder, &source, context, &options)?.into(),
        DialectFlag::Go => args.in_go(source, context, &options)?,
    };
    output::print(&text)?;
    if !args.check {
        return Ok(());
    }
    let checker = Checker::new(options, release.chart.load)?;
    let report = checker.check_text(&format!("{} (rendered)", args.template), &text);
    let _ = std::io::stderr().write_all(report.render(Format::Text).as_bytes());
    if report.findings.iter().any(|finding| finding.severity >= Severity::Warning) {
        Err(Failure::silent(1))
    } else {
        Ok(())
    }
}

fn read(context: &Context, name: &str) -> Result<Text, rutter_error::Error> {
    context.workspace.read_file(&Named::by_user(name))
}

/// Reading a file of variables as a chart's values would be read names more causes.
fn explain(text: &str, cause: String) -> rutter_chart::Error {
    match rutter_yaml::read_nodes(&text.into()) {
        Err(error) => rutter_chart::Error::yaml(text.as_bytes(), &error),
        Ok(_) => rutter_chart::Error::invalid(cause),
    }
}

impl Args {
    fn in_dialect(
        &self,
        dialect: Dialect,
        source: &[u8],
        context: &Context,
        options: &Options,
    ) -> Result<Vec<u8>, Failure> {
        let helm = context.helm()?;
        let mut variables = Variables::default();
        for name in &self.files {
            let bytes = read(context, name)?;
            let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
                return Err(format!("{name}: the file is not UTF-8; save it as UTF-8").into());
            };
            let failed = |cause| explain(&text, cause).context(format_args!("failed to parse {name}"));
            variables.add_file(&text).map_err(failed)?;
        }
        variables.overlay(self.with_assignments(DataMap::default(), helm)?.as_map());
        let own_folder = Path::new(&self.template).parent().unwrap_or(Path::new(""));
        // A role's template finds the role's other templates and files.
        let role = own_folder.ancestors().find(|folder| folder.ends_with("templates")).and_then(Path::parent);
        let folders = self
            .include
            .iter()
            .map(PathBuf::as_path)
            .chain([own_folder])
            .chain(role.filter(|_| dialect == Dialect::Ansible));
        let template = Template {
            name: &self.template,
            source,
            folders: folders.map(Path::to_owned).collect(),
            files: context.files().clone(),
        };
        let host = Host {
            seed: options.seed.clone(),
            now: options.now,
            time_zone: options.time_zone.clone(),
            home: std::env::home_dir().map(|home| home.to_string_lossy().into_owned()),
            working_folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
        };
        Ok(rutter_dialects::render(dialect, &template, &variables, &host, options.limits)
            .map_err(|error| error.to_string())?)
    }

    fn in_go(&self, source: Text, context: &Context, options: &Options) -> Result<Text, Failure> {
        let helm = context.helm()?;
        let mut variables = DataMap::default();
        for name in &self.files {
            let values = rutter_chart::values::read(&read(context, name)?, helm);
            variables.extend(values.map_err(|error| error.context(format_args!("failed to parse {name}")))?);
        }
        let data = Data::Map(self.with_assignments(variables, helm)?.as_map().clone());
        let source = rutter_chart::File::new("", source).text().clone();
        let text = rutter_engine::render_text(&self.template, source, || data.to_value(), helm, options);
        Ok(rutter_engine::without_no_value(text.map_err(|error| error.to_string())?))
    }

    fn with_assignments(&self, variables: DataMap, helm: &'static HelmVersion) -> Result<UserValues, Failure> {
        let mut values = UserValues::new(helm);
        values.add_map(variables);
        self.set.iter().try_for_each(|assignments| values.set(assignments))?;
        Ok(values)
    }
}
