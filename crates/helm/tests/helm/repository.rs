//! Charts from an HTTP repository on loopback, and the cache.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use krustomize_helm::{Chart, Defaults, Release, Values};
use krustomize_store::Store;

use crate::support::{archive, assert_starts, outcome, release, render};

/// Serves `web` 1.0.0 and 1.1.0 until the process ends, and returns the URL.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
    let url = format!("http://{}", listener.local_addr().expect("it is bound"));
    let entry = |version| {
        format!("  - {{apiVersion: v2, name: web, version: {version}, urls: [web-{version}.tgz]}}\n")
    };
    let index = format!("apiVersion: v1\nentries:\n  web:\n{}{}", entry("1.1.0"), entry("1.0.0"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            let version = head.first().and_then(|line| line.strip_prefix("GET /web-")?.split_once(".tgz"));
            let body = version.map_or_else(|| index.clone().into_bytes(), |(version, _)| archive(version));
            let head =
                format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    url
}

fn web(url: &str, version: &str) -> Release {
    release(Chart::Repository { url: url.to_owned(), name: "web".to_owned(), version: version.to_owned() })
}

#[test]
#[ignore = "needs helm"]
fn a_version_or_a_range_picks_the_chart() {
    let (url, cache) = (serve(), tempfile::tempdir().unwrap());
    let given = |version, offline| outcome(&web(&url, version), cache.path(), offline);
    assert_starts(&given("1.0.0", true), "unavailable");
    assert_eq!(given("1.0.0", false), "web 1.0.0: default");
    assert_eq!([given("", false), given("1.x", false), given("1.x", true)], ["web 1.1.0: default"; 3]);
    assert_starts(&given("2.0.0", false), "invalid");
}

#[test]
#[ignore = "needs helm"]
fn a_warm_render_starts_no_helm_unless_it_is_private() {
    let cache = tempfile::tempdir().unwrap();
    let mut release = web(&serve(), "1.0.0");
    assert_eq!([(); 2].map(|()| render(&release, cache.path(), false).1), [2, 0]);
    release.values = vec![Values::File { name: "values".to_owned(), content: b"name: canary".to_vec() }];
    release.is_private = true;
    assert_eq!([(); 2].map(|()| render(&release, cache.path(), false).1), [1, 1]);
    assert_eq!(Store::of_charts(cache.path(), 0).size().0, 2);
}

#[test]
#[ignore = "needs helm"]
fn files_of_the_chart_can_replace_its_defaults() {
    let cache = tempfile::tempdir().unwrap();
    let mut release = web(&serve(), "1.0.0");
    let paths = vec!["prod.yaml".to_owned(), "gone.yaml".to_owned()];
    release.defaults = Defaults::Merged { paths: paths.clone(), optional: true };
    assert_eq!(outcome(&release, cache.path(), false), "web 1.0.0: prod");
    release.defaults = Defaults::Merged { paths, optional: false };
    assert_starts(&outcome(&release, cache.path(), false), "invalid");
}
