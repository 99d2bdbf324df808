//! Prints the median seconds that one thread takes to parse a file into a new tree. `tools/bench_parser.py` runs it.

use std::error::Error;
use std::io::Write;
use std::time::Instant;

use krustomize_yaml::{Dialect, Sources, read};

const ROUNDS: usize = 21;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a YAML file")?;
    let source = Sources::default().add(&path, std::fs::read_to_string(&path)?);
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let tree = read(&source, Dialect::Resource)?;
        times.push(start.elapsed());
        drop(tree);
    }
    times.sort();
    Ok(writeln!(std::io::stdout(), "{}", times[ROUNDS / 2].as_secs_f64())?)
}
