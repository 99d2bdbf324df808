//! Brings 200 Kustomizations of 20 objects to Ready on a real API server, and counts what that takes.
//!
//! It needs what the tests need, and Linux's `/proc`. It fails if the peak of memory is over the limit.

#![expect(clippy::print_stdout, reason = "the report is its output")]

mod measure;
#[path = "../tests/controller/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of it")]
mod support;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;

use serde_json::json;

use support::{Controller, Site, config_maps, deployment};

const KUSTOMIZATIONS: usize = 200;
const MEMORY_LIMIT_MB: f64 = 150.0;

fn main() -> ExitCode {
    let site = Site::new();
    let names: Vec<String> = (0..KUSTOMIZATIONS).map(|at| format!("app-{at:03}")).collect();
    let overlay =
        |name| (format!("{name}/kustomization.yaml"), format!("namePrefix: {name}-\nresources: [../base]"));
    let base = [
        ("base/kustomization.yaml".into(), "resources: [all.yaml]".into()),
        ("base/all.yaml".into(), base()),
    ];
    let files: Vec<_> = names.iter().map(overlay).chain(base).collect();
    site.push_files("one", &files);
    for name in &names {
        site.kustomization(name, json!({"path": name}));
    }

    let started = Instant::now();
    let controller = site.controller("--log-level=info");
    await_runs(&site, KUSTOMIZATIONS);
    report("From nothing to Ready", started, &controller);
    for name in &names {
        site.ready(name, "one");
    }
    let objects: usize = names.iter().map(|name| site.inventory(name).len()).sum();

    let (before, started) = (requests(&site), Instant::now());
    site.push_files("two", &files);
    await_runs(&site, 2 * KUSTOMIZATIONS);
    report("A new revision that changes nothing", started, &controller);
    println!("API requests of one such run, as the server counts them:");
    for (kind, count) in requests(&site) {
        let each = (count - before.get(&kind).unwrap_or(&0.0)) / KUSTOMIZATIONS as f64;
        if each >= 0.5 {
            println!("  {each:5.1} {kind}");
        }
    }

    let peak = controller.peak_megabytes();
    println!("Peak memory for {KUSTOMIZATIONS} Kustomizations and {objects} objects: {peak:.0} MB");
    if peak < MEMORY_LIMIT_MB { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Four small applications of five objects each.
fn base() -> String {
    let application = |name: &str| {
        let head = |kind| format!("apiVersion: v1, kind: {kind}, metadata: {{name: {name}}}");
        // Headless, since the server's range of addresses is small.
        let service = format!("spec: {{clusterIP: None, selector: {{app: {name}}}, ports: [{{port: 80}}]}}");
        [
            deployment(name, name),
            config_maps([name], &"setting ".repeat(100)),
            format!("{{{}, {service}}}", head("Service")),
            format!("{{{}, stringData: {{token: example}}}}", head("Secret")),
            format!("{{{}}}", head("ServiceAccount")),
        ]
    };
    ["api", "cache", "web", "worker"].map(application).as_flattened().join("\n---\n")
}

/// Listens to the notifications, since polling would add to the server's load and to its counts.
fn await_runs(site: &Site, successes: usize) {
    let count =
        |reason: &str| site.web.state().notifications.iter().filter(|it| it["reason"] == reason).count();
    for done in 1..=successes {
        support::eventually(|| count("ReconciliationSucceeded"), |count| *count >= done);
    }
}

fn report(what: &str, started: Instant, controller: &Controller) {
    let elapsed = started.elapsed().as_secs_f64();
    // Its user and system time, in hundredths of a second.
    let stat = controller.process_file("stat");
    let ticks: f64 = stat.split(' ').skip(13).take(2).filter_map(|field| field.parse::<f64>().ok()).sum();
    println!(
        "{what}: {elapsed:.1} s, with {:.1} s of the controller's CPU time since its start",
        ticks / 100.0
    );
}

/// The server's totals, by verb and by whose object it is.
fn requests(site: &Site) -> BTreeMap<String, f64> {
    let mut totals = BTreeMap::new();
    let page = site.server.send("GET", "/metrics", "text/plain", "").unwrap_or_default();
    for line in page.lines().filter(|line| line.starts_with("apiserver_request_total{")) {
        let label = |name| line.split(&format!(",{name}=\"")).nth(1).and_then(|rest| rest.split('"').next());
        let resource = match label("resource") {
            Some("configmaps" | "deployments" | "secrets" | "serviceaccounts" | "services") => "the objects",
            other => other.unwrap_or_default(),
        };
        let dry_run = if label("dry_run") == Some("All") { " (dry run)" } else { "" };
        let count: f64 = line.rsplit(' ').next().and_then(|count| count.parse().ok()).expect("a count");
        *totals.entry(format!("{} {resource}{dry_run}", label("verb").unwrap_or_default())).or_default() +=
            count;
    }
    totals
}
