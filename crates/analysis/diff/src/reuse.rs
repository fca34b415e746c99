//! Lets the renders of one explored input reuse the runs of files, from one another and from those of earlier inputs.
//!
//! A tracer sees nothing of a reused file. What the tracers see is gathered over all inputs, so that loses nothing as long
//! as a render reuses only runs which a tracer of its own kind has seen.

use std::sync::Arc;

use rutter_engine::reuse::{KeptRun, KeptRuns, Reuse};
use rutter_engine::{FileFilter, Options};

/// What a render is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The values that it reads. It needs no output.
    Reads,
    /// Its output, and which lines ran.
    Lines,
    Output,
}

/// The runs of one side.
#[derive(Default)]
pub(crate) struct SideRuns {
    for_reads: KeptRuns,
    for_output: KeptRuns,
}

impl SideRuns {
    fn keep(&mut self, purpose: Purpose, run: Arc<KeptRun>) {
        if purpose == Purpose::Reads { &mut self.for_reads } else { &mut self.for_output }.keep(run);
    }

    pub fn add(&mut self, input: InputRuns) {
        input.used.into_iter().for_each(|(purpose, run)| self.keep(purpose, run));
    }
}

/// The runs that one side's renders of one input have reused or made.
#[derive(Default)]
pub(crate) struct InputRuns {
    /// The same runs, which the next render tries first.
    own: SideRuns,
    used: Vec<(Purpose, Arc<KeptRun>)>,
}

impl InputRuns {
    pub fn render<T>(
        &mut self,
        purpose: Purpose,
        earlier: &SideRuns,
        options: &Options,
        render: impl FnOnce(&mut dyn FileFilter) -> T,
    ) -> T {
        let sources = match purpose {
            Purpose::Reads => vec![&self.own.for_reads, &earlier.for_reads],
            Purpose::Lines => vec![&self.own.for_output, &earlier.for_output],
            Purpose::Output => vec![&self.own.for_reads, &self.own.for_output, &earlier.for_output, &earlier.for_reads],
        };
        let mut reuse = Reuse::new(&sources, options);
        // With a user's own seed, each random number depends on those before it.
        reuse.is_recording = options.repeats_draws;
        reuse.gives_outputs = purpose != Purpose::Reads;
        let result = render(&mut reuse);
        // Each render has other objects for `lookup` to find.
        let fresh = reuse.watched.into_iter().filter(|run| !run.has_looked_up());
        let reused = reuse.reused.into_iter().filter(|_| purpose != Purpose::Output);
        for run in Vec::from_iter(reused.chain(fresh.map(|run| Arc::new(KeptRun { run, results: () })))) {
            self.own.keep(purpose, run.clone());
            self.used.push((purpose, run));
        }
        result
    }
}
