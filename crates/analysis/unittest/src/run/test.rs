//! Runs one test, from its values to its verdict.

use std::time::Instant;

use rutter_coverage::ArmRuns;
use rutter_engine::{ReleaseTracer, RenderedFile};
use rutter_value::limits::Budget;

use crate::assert::Judge;
use crate::origin::Origins;
use crate::outcome::{TestOutcome, Verdict};
use crate::render::Job;
use crate::snapshot::{Snapshots, Taken};
use crate::source::{Remark, SourceFileExt};
use crate::{kubernetes, secrets, values};

pub(super) struct TestRun {
    pub outcome: TestOutcome,
    pub taken: Vec<Taken>,
    pub arms: ArmRuns,
    pub warnings: Vec<Remark>,
}

/// What a test leaves beside its verdict.
#[derive(Default)]
struct Traces {
    taken: Vec<Taken>,
    arms: ArmRuns,
    warnings: Vec<Remark>,
    rendered_files: Vec<RenderedFile>,
}

pub(super) fn run(job: &Job, stored: &Snapshots) -> TestRun {
    let start = Instant::now();
    let mut traces = Traces::default();
    let verdict = match job.suite.skip_reason(job.test) {
        Some(reason) => Verdict::Skipped(reason.to_owned()),
        None => judge(job, stored, &mut traces).unwrap_or_else(Verdict::Errored),
    };
    let Traces { taken, arms, mut warnings, rendered_files } = traces;
    let outcome = TestOutcome { name: job.test.name.clone(), verdict, duration: start.elapsed(), rendered_files };
    if outcome.has_failed() && job.inherits_kube_version {
        let version = format!("{}.{}", job.kube_version.major(), job.kube_version.minor());
        let message =
            format!("as in helm-unittest, tests without `capabilities` got Kubernetes {version} from an earlier test");
        warnings.push(Remark::of_file(&job.suite.source.name, message));
    }
    TestRun { outcome, taken, arms, warnings }
}

fn judge(job: &Job, stored: &Snapshots, traces: &mut Traces) -> Result<Verdict, Remark> {
    // Each render has a budget of its own. This one bounds the reading of its output, and the assertions.
    let _budget = Budget::begin(job.settings.render.limits);
    let layers = values::layers(job.suite, job.test, &mut traces.warnings)?;
    let values = values::merged(&layers)?;
    let tracer = job.settings.measures_coverage.then_some(&mut traces.arms as &mut dyn ReleaseTracer);
    let output = job.output(&values, tracer).map_err(|cause| job.suite.source.remark(job.test.offset, cause))?;
    traces.warnings.extend(output.warnings.iter().map(|warning| Remark::of_file(job.folder, warning)));

    let mut judge = Judge::new(job, &output, stored);
    let mut verdict = judge.verdict();
    traces.taken = judge.taken;
    traces.warnings.extend(judge.warnings);
    if let Verdict::Failed(failures) = &mut verdict
        && !output.is_post_rendered
    {
        let origins =
            Origins { job, layers: &layers, values: &values, options: &job.options(), files: &output.written };
        origins.add_to(failures.iter_mut().flat_map(|failure| &mut failure.mismatches));
    }
    if job.settings.checks_objects
        && !output.has_failed
        && let Some(refusal) = kubernetes::check(job, &layers, &values, &mut traces.warnings)
    {
        match &mut verdict {
            Verdict::Failed(failures) => failures.push(refusal),
            _ => verdict = Verdict::Failed(vec![refusal]),
        }
    }
    if !job.settings.shows_secrets {
        secrets::mask(&mut verdict, &output.written);
    }
    if job.settings.keeps_rendered_files {
        traces.rendered_files = output.written;
    }
    Ok(verdict)
}
