//! Times the library's calls on each chart folder that it is given, as `bindings/python/bench.py --calls` does for Python.

use std::path::Path;
use std::time::Instant;

use rutter::{Chart, Checker, Error, Release, Source, Workspace};

const RUNS: usize = 5;

type Call<'a> = &'a dyn Fn() -> Result<(), Error>;

fn main() -> Result<(), Error> {
    for path in std::env::args_os().skip(1) {
        time_calls(Path::new(&path))?;
    }
    Ok(())
}

fn time_calls(path: &Path) -> Result<(), Error> {
    let (release, source) = (Release::new("r"), Source::path(path));
    let render = || Chart::load(path)?.render(&release);
    let calls: [(&str, Call); 5] = [
        ("template", &|| render().map(drop)),
        ("images", &|| render()?.images().map(drop)),
        ("check", &|| Checker::new().check(&source, &release).map(drop)),
        ("check --explore", &|| Checker::new().explore(true).check(&source, &release).map(drop)),
        ("diff", &|| Workspace::at(path).diff_charts((".", &release), (".", &release)).map(drop)),
    ];
    for (name, call) in calls {
        println!("{:40}{name:20}{:9.1} ms", path.file_name().unwrap_or_default().display(), median_milliseconds(call)?);
    }
    Ok(())
}

fn median_milliseconds(call: Call) -> Result<f64, Error> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        call()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2].as_secs_f64() * 1000.0)
}
