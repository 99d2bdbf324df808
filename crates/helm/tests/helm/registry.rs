//! Charts from a real OCI registry on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use krustomize_helm::Chart;

use crate::support::{archive, assert_starts, outcome, program, release};

struct Registry {
    process: Child,
    host: String,
}

impl Registry {
    fn start(directory: &Path) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
        let (host, config) = (free.expect("a port is free").to_string(), directory.join("registry.yaml"));
        let storage = format!("{{filesystem: {{rootdirectory: {}}}}}", directory.join("data").display());
        fs::write(&config, format!("version: 0.1\nstorage: {storage}\nhttp: {{addr: '{host}'}}\n"))
            .expect("it is writable");
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null());
        let registry = Self { process: command.spawn().expect("docker-registry is installed"), host };
        for _ in (0..200).take_while(|_| TcpStream::connect(&registry.host).is_err()) {
            std::thread::sleep(Duration::from_millis(50));
        }
        registry
    }

    /// Returns the artifact's digest.
    fn push(&self, directory: &Path, version: &str) -> String {
        let file = directory.join("web.tgz");
        fs::write(&file, archive(version)).expect("it is writable");
        let mut command = Command::new(program());
        command.arg("push").arg(file).args([&format!("oci://{}/charts", self.host), "--plain-http"]);
        let output = command.env("HOME", directory).output().expect("helm is installed");
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        said.lines().find_map(|line| line.strip_prefix("Digest: sha256:")).expect(&said).to_owned()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_version_a_range_or_a_digest_picks_the_artifact() {
    let directory = tempfile::tempdir().unwrap();
    let (directory, registry) = (directory.path(), Registry::start(directory.path()));
    let [old, new] = ["1.0.0", "1.1.0+b"].map(|version| registry.push(directory, version));
    let given = |suffix: &str, version: &str, offline| {
        let (url, version) = (format!("oci://{}/charts/web{suffix}", registry.host), version.to_owned());
        outcome(
            &release(Chart::Oci { url, version, is_insecure: true, tracks_digest: true }),
            directory,
            offline,
        )
    };
    let (first, second) =
        (format!("web 1.0.0+{}: default", &old[..12]), format!("web 1.1.0+{}: default", &new[..12]));
    assert_eq!(given("", "1.0.0", false), first);
    assert_eq!(given("", "1.0.0", true), first);
    assert_eq!(given("", "1.1.0+b", false), second);
    assert_eq!(given("", "1.x", false), second);
    assert_eq!(given(&format!("@sha256:{old}"), "", false), first);
    assert_starts(&given("", "2.0.0", false), "invalid");

    let (url, name) = (format!("oci://{}/charts", registry.host), "web".to_owned());
    let in_repository = release(Chart::Repository { url, name, version: "1.0.x".to_owned() });
    assert_eq!(outcome(&in_repository, directory, false), "web 1.0.0: default");
}
