//! Downloads through a proxy. Names are only ever handed to it, so none is looked up.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use super::account;
use super::files::site;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};

/// A proxy that answers for `/account.yaml` itself, so that the output shows which way a request went.
fn proxy(workspace: &Workspace) -> Server {
    workspace.write("proxy/account.yaml", account("proxied"));
    Server::start(workspace.path("proxy"))
}

fn build(workspace: &Workspace, program: &str, url: &str, variables: &[(&str, &str)]) -> Output {
    workspace.write("kustomization.yaml", format!("resources: ['{url}']"));
    Output::of(workspace.isolate(&mut Command::new(program)).arg("build").envs(variables.iter().copied()))
}

fn assert_no_proxy_is_obeyed_by(program: &str) {
    let (workspace, server) = site();
    let proxy = proxy(&workspace);
    // This address leads to the test's server too, but does not count as loopback.
    let url = server.url.replace("127.0.0.1", "0.0.0.0");
    let with_port = url.trim_start_matches("http://");
    for (capitals, small, expected) in [
        ("", "", "proxied"),
        ("a.test, 0.0.0.0 ,b.test", "", "site"),
        (with_port, "", "site"),
        ("0.0.0.0:1", "", "proxied"),
        ("0.0.0.0/8", "", "site"),
        ("10.0.0.0/8", "", "proxied"),
        ("", "0.0.0.0", "site"),
        ("a.test", "0.0.0.0", "proxied"),
    ] {
        let variables = [("HTTP_PROXY", proxy.url.as_str()), ("NO_PROXY", capitals), ("no_proxy", small)];
        let built = build(&workspace, program, &format!("{url}/account.yaml"), &variables);
        assert_eq!(built.success(), account(expected), "{variables:?}");
    }
}

#[test]
fn no_proxy_is_obeyed() {
    assert_no_proxy_is_obeyed_by(BINARY);
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_reads_no_proxy_alike() {
    assert_no_proxy_is_obeyed_by("kustomize");
}

#[test]
fn an_http_url_needs_no_tunnel() {
    let (workspace, _server) = site();
    let proxy = proxy(&workspace);
    let variables = [("http_proxy", &*proxy.url.replace("http://", "me:p%40ss@"))];
    let built = build(&workspace, BINARY, "http://files.test:81/account.yaml?v=1", &variables);
    assert_eq!(built.success(), account("proxied"));
    let [request] = &proxy.requests()[..] else { panic!("{:?}", proxy.requests()) };
    assert!(request.starts_with("GET http://files.test:81/account.yaml?v=1 HTTP/1.1\n"), "{request}");
    assert_holds(request, &["host: files.test:81", "proxy-authorization: Basic bWU6cEBzcw=="]);
    let error = build(&workspace, BINARY, "http://files.test/gone.yaml", &variables).failure();
    assert_holds(&error, &["404 Not Found", "through the proxy at 127.0.0.1:"]);
}

#[test]
fn the_proxy_is_chosen_again_after_a_redirect() {
    let (workspace, server) = site();
    let proxy = proxy(&workspace);
    let variables = [("HTTP_PROXY", &*proxy.url.replace("://", "://proxy:pass@"))];
    let far = "http://files.test";
    for (root, from, to, expected) in
        [("www", &*server.url, far, "proxied"), ("proxy", far, &server.url, "site")]
    {
        workspace.write(&format!("{root}/away.yaml"), "");
        workspace
            .write(&format!("{root}/away.yaml.head"), format!("302 Found\r\nLocation: {to}/account.yaml"));
        let url = format!("{}/away.yaml", from.replace("://", "://me:pw@"));
        assert_eq!(build(&workspace, BINARY, &url, &variables).success(), account(expected));
    }
    // Each login reached only the one that it is for.
    assert!(!proxy.requests()[0].contains("\nauthorization"));
    assert!(!server.requests()[1].contains("authorization"));
}

#[test]
fn a_socks_proxy_is_given_the_name() {
    let (workspace, server) = site();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let variables = [("HTTP_PROXY", &*format!("socks5://{}", listener.local_addr().unwrap()))];
    let proxy = std::thread::spawn(move || {
        let (mut client, _) = listener.accept()?;
        let (mut greeting, mut request) = ([0; 3], [0; 17]);
        client.read_exact(&mut greeting)?;
        client.write_all(&[5, 0])?;
        client.read_exact(&mut request)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let mut site = TcpStream::connect(server.url.trim_start_matches("http://"))?;
        let (mut from, mut to) = (client.try_clone()?, site.try_clone()?);
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        std::io::copy(&mut site, &mut client).map(|_| request)
    });
    let built = build(&workspace, BINARY, "http://files.test/account.yaml", &variables);
    assert_eq!(built.success(), account("site"));
    assert_eq!(&proxy.join().unwrap().unwrap(), b"\x05\x01\x00\x03\x0afiles.test\x00\x50");
}
