//! Downloads over TLS, and which certificates are trusted.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    date_time_ymd,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

use super::account;
use super::files::SITE;
use super::server::Server;
use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};

/// A certificate as `openssl req -x509` makes it, which marks it as an authority's.
fn authority(host: &str) -> CertificateParams {
    let mut params = CertificateParams::new([host.to_owned()]).expect("a valid name");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

fn key() -> KeyPair {
    KeyPair::generate().expect("a key")
}

fn serve(workspace: &Workspace, certificate: &Certificate, key: &KeyPair) -> Server {
    #[allow(deprecated, reason = "it is the provider that the binary has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = builder.and_then(|builder| {
        builder.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key)
    });
    Server::start_tls(workspace.path("www"), config.expect("a sound configuration"))
}

fn command(workspace: &Workspace, program: &str, site: &str, trusted: &Certificate) -> Command {
    workspace.write("kustomization.yaml", format!("resources: ['{site}/moved/account.yaml']"));
    workspace.write("roots.pem", trusted.pem());
    workspace.fake_git("exit 1");
    let mut command = Command::new(program);
    workspace.isolate(&mut command).arg("build").env("SSL_CERT_FILE", workspace.path("roots.pem"));
    command
}

fn assert_roots_are_trusted_by(program: &str) {
    let (workspace, key, other_key) = (Workspace::new(SITE), key(), key());
    let build = |presented: &Certificate, trusted: &Certificate| {
        Output::of(&mut command(&workspace, program, &serve(&workspace, presented, &key).url, trusted))
    };
    let sign = |params: CertificateParams, key: &KeyPair| params.self_signed(key).expect("a certificate");
    let changed = |change: fn(&mut CertificateParams)| {
        let mut params = authority("127.0.0.1");
        change(&mut params);
        sign(params, &key)
    };

    let (own, plain) = (changed(|_| ()), changed(|params| params.is_ca = IsCa::ExplicitNoCa));
    let mut issuer = authority("issuer.test");
    issuer.distinguished_name.push(DnType::CommonName, "issuer");
    let root = sign(issuer.clone(), &other_key);
    let issued = CertificateParams::new(["127.0.0.1".to_owned()])
        .and_then(|params| params.signed_by(&key, &Issuer::new(issuer, &other_key)))
        .expect("a certificate");
    for (presented, trusted) in [(&own, &own), (&plain, &plain), (&issued, &root), (&issued, &issued)] {
        assert_eq!(build(presented, trusted).success(), account("site"));
    }

    let look_alike = sign(authority("127.0.0.1"), &other_key);
    for (presented, trusted) in [(&own, &look_alike), (&issued, &look_alike)] {
        assert_holds(&build(presented, trusted).failure(), &["certificate"]);
    }
    for unfit in [
        sign(authority("other.test"), &key),
        changed(|params| params.not_after = date_time_ymd(2001, 1, 1)),
        changed(|params| params.not_before = date_time_ymd(4000, 1, 1)),
        changed(|params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth]),
    ] {
        assert_holds(&build(&unfit, &unfit).failure(), &["certificate"]);
    }
}

#[test]
fn a_servers_own_certificate_is_trusted_if_it_is_a_root_and_fit_for_use() {
    assert_roots_are_trusted_by(BINARY);
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_trusts_the_same() {
    assert_roots_are_trusted_by("kustomize");
}

#[test]
fn an_https_url_goes_through_a_tunnel() {
    let (workspace, key) = (Workspace::new(SITE), key());
    let certificate = authority("files.test").self_signed(&key).unwrap();
    let server = serve(&workspace, &certificate, &key);
    let mut build = command(&workspace, BINARY, "https://files.test", &certificate);
    let built = Output::of(build.env("HTTPS_PROXY", server.url.replace("https", "http")));
    assert_eq!(built.success(), account("site"));
    assert!(server.requests()[0].starts_with("CONNECT files.test:443 "));
}
