//! A real Vault on loopback, and the real sops to encrypt with it. The controller's tests use this too.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const ROOT_TOKEN: &str = "root-token";

/// It has the transit key `app` under `team/transit`, and a policy `app` that may decrypt with it.
///
/// It is killed when this is dropped.
pub(crate) struct VaultServer {
    pub(crate) address: String,
    process: Child,
    home: TempDir,
}

impl VaultServer {
    pub(crate) fn start() -> Self {
        let home = tempfile::tempdir().expect("a directory");
        let free = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port");
        let mut command = isolated("vault", &home);
        command.args(["server", "-dev-tls", "-dev-tls-cert-dir=.", "-dev-no-store-token"]);
        command.args([format!("-dev-root-token-id={ROOT_TOKEN}"), format!("-dev-listen-address={free}")]);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("vault is on PATH");
        let server = Self { address: format!("https://{free}"), process, home };
        let start = Instant::now();
        while let Err(why) = server.run("vault", &["secrets", "enable", "-path=team/transit", "transit"]) {
            assert!(start.elapsed() < Duration::from_secs(120), "Vault did not start: {why}");
            std::thread::sleep(Duration::from_millis(300));
        }
        server.vault(&["write", "-f", "team/transit/keys/app"]);
        let policy = r#"policy=path "team/transit/decrypt/app" { capabilities = ["update"] }"#;
        server.vault(&["write", "sys/policies/acl/app", policy]);
        server
    }

    /// The file with the authority behind its certificate.
    pub(crate) fn authority(&self) -> PathBuf {
        self.home.path().join("vault-ca.pem")
    }

    /// Runs `vault` as its administrator.
    #[track_caller]
    pub(crate) fn vault(&self, arguments: &[&str]) -> String {
        self.run("vault", arguments).expect("vault succeeds")
    }

    pub(crate) fn token(&self, policy: &str) -> String {
        self.vault(&["token", "create", "-field=token", &format!("-policy={policy}")])
    }

    /// `plain` as sops encrypts the file `name` under `rule`, in which `VAULT` stands for the transit key.
    #[track_caller]
    pub(crate) fn encrypt(&self, name: &str, plain: &str, rule: &str) -> String {
        let rule = rule.replace("VAULT", &format!("'{}/v1/team/transit/keys/app'", self.address));
        fs::write(self.home.path().join("rules"), format!("creation_rules: [{{{rule}}}]")).expect("a file");
        fs::write(self.home.path().join(name), plain).expect("a file");
        self.run("sops", &["--config", "rules", "encrypt", name]).expect("sops succeeds")
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let mut command = isolated(program, &self.home);
        command.env("VAULT_ADDR", &self.address).env("VAULT_TOKEN", ROOT_TOKEN);
        command.env("VAULT_CACERT", self.authority()).env("SOPS_DISABLE_VERSION_CHECK", "1");
        let output = command.args(arguments).output().expect("it is on PATH");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

/// A command that sees none of the user's own tokens and settings.
fn isolated(program: &str, home: &TempDir) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("HOME", home.path()).current_dir(home.path());
    command
}

impl Drop for VaultServer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
