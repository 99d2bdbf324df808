//! Times one tenant's revisions beside a slow, a large and a hung tenant, on a real API server.
//!
//! It needs what the tests need, and Linux's `/proc`. It fails if a revision or the memory is over its limit.

#![expect(clippy::print_stdout, reason = "the report is its output")]

mod measure;
#[path = "../tests/controller/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of it")]
mod support;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde_json::json;

use support::{Site, config_maps, nuisance};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT_MB: f64 = 512.0;
const REVISIONS: usize = 30;

fn main() -> ExitCode {
    let site = Site::new();
    let controller = site.controller("--log-level=info --memory-limit-mib=1024");
    let (hung, _listener) = nuisance::hung();
    // Each tries again as soon as it has failed.
    for (name, files) in [("slow", nuisance::slow()), ("large", nuisance::large()), ("hung", hung)] {
        site.tenant(name, "one", &files, json!({"retryInterval": "1s"}));
    }
    site.kustomization("app", json!({}));
    let names: Vec<String> = (0..20).map(|at| format!("settings-{at}")).collect();
    let mut times = Vec::new();
    for revision in (0..REVISIONS).map(|at| at.to_string()) {
        let started = Instant::now();
        site.push(&revision, &config_maps(&names, &revision));
        site.ready("app", &revision);
        times.push(started.elapsed());
        std::thread::sleep(Duration::from_secs(1));
    }
    times.sort();
    let (median, longest, peak) = (times[REVISIONS / 2], times[REVISIONS - 1], controller.peak_megabytes());
    println!("{REVISIONS} revisions of 20 objects: median {median:.1?}, longest {longest:.1?}");
    println!(
        "The large build failed {} times. Peak memory: {peak:.0} MB",
        site.told("large", "memory limit")
    );
    if longest < TIME_LIMIT && peak < MEMORY_LIMIT_MB { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
