//! PGP keys, and what the real sops has had `gpg` encrypt for them.

use std::process::Command;

use krustomize_sops::Keys;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::support::{App, fixture, generated, recipient, text};

const PLAIN: &[u8] = b"PASSWORD=hunter2\n";

fn with_key(name: &str, file: impl Into<Vec<u8>>, key: impl AsRef<[u8]>) -> App {
    let mut app = generated(name, file).keys("");
    app.keys.add_pgp("team.asc", key).expect("the key is valid");
    app
}

#[test]
fn any_recipient_s_key_opens_a_file() {
    for key in ["rsa.asc", "curve.asc"] {
        assert_eq!(with_key("a.env", fixture("encrypted/pgp.env"), fixture(key)).data("a.env"), PLAIN);
    }
}

#[test]
fn key_groups_may_mix_age_and_pgp_and_a_file_may_join_several_exports() {
    let joined = format!("\u{feff}{}\n{}", text("rsa.asc"), text("curve.asc")).replace('\n', "\r\n");
    let mut app = with_key("a.ini", fixture("encrypted/mixed.ini"), joined);
    assert!(app.error().to_string().ends_with(&format!(": there is no age key for {}", recipient('a'))));
    app.keys.add_age("a.agekey", text("a.agekey")).unwrap();
    assert_eq!(app.data("a.ini"), fixture("printed/mixed.ini"));
}

#[test]
fn a_missing_key_is_named_with_why_another_could_not_be_used() {
    let mut app = with_key("a.ini", fixture("encrypted/mixed.ini"), fixture("rsa.asc"));
    app.keys.add_age("a.agekey", text("a.agekey")).unwrap();
    let error = app.keys.add_pgp("other.asc", "hunter2").unwrap_err();
    app.keys.note_unusable(error);
    assert_eq!(
        app.error().to_string(),
        "cannot decrypt `repo/app/a.ini`: there is no PGP key for 03977BAE24B6C60FC7ED70685B638DFD7C4980A1; \
         `other.asc` holds no PGP key that can be read"
    );
}

/// A keyring of its own, whose agent is stopped when this is dropped.
struct Gpg(TempDir);

impl Gpg {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("GNUPGHOME", self.0.path())
            .env("SOPS_DISABLE_VERSION_CHECK", "1");
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self.command(program).args(arguments.split(' ')).output().expect("it is on PATH");
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    #[track_caller]
    fn gpg(&self, passphrase: &str, arguments: &str) -> Vec<u8> {
        self.run("gpg", &format!("--batch --pinentry-mode=loopback --passphrase={passphrase} {arguments}"))
    }

    /// Makes a key with a subkey for encryption, and returns its fingerprint.
    fn generate(&self, passphrase: &str, options: &str, [primary, subkey]: [&str; 2]) -> String {
        let arguments =
            format!("{options} --yes --status-fd=1 --quick-generate-key test@example.com {primary} cert");
        let status = String::from_utf8(self.gpg(passphrase, &arguments)).expect("text");
        let created = status.lines().find_map(|line| line.split_once("KEY_CREATED P ")).expect("a new key");
        self.gpg(passphrase, &format!("--quick-add-key {} {subkey} encr", created.1));
        created.1.to_owned()
    }
}

impl Drop for Gpg {
    fn drop(&mut self) {
        self.command("gpgconf").args(["--kill", "gpg-agent"]).status().ok();
    }
}

#[test]
#[ignore = "needs gpg and sops"]
fn keys_work_as_gpg_makes_and_exports_them() {
    let home = Gpg(tempfile::tempdir().unwrap());
    std::fs::write(home.0.path().join("a.env"), PLAIN).unwrap();
    for (options, algorithms) in [
        // Without OCB, as before GnuPG 2.3.
        ("--default-preference-list=AES256,SHA256,ZLIB", ["rsa4096", "rsa4096"]),
        ("--default-preference-list=AES,SHA256,ZIP", ["nistp256", "nistp256"]),
        ("--quiet", ["nistp384", "nistp521"]),
        ("--quiet", ["ed25519", "cv25519"]),
    ] {
        let fingerprint = home.generate("", options, algorithms);
        let file = home.run("sops", &format!("encrypt --pgp {fingerprint} a.env"));
        for export in
            ["--armor --export-secret-keys", "--export-secret-keys", "--armor --export-secret-subkeys"]
        {
            let key = home.gpg("", &format!("{export} {fingerprint}"));
            assert_eq!(with_key("a.env", file.clone(), key).data("a.env"), PLAIN, "{algorithms:?} {export}");
        }
    }
    for algorithms in [["dsa2048", "elg2048"], ["brainpoolP256r1", "brainpoolP256r1"]] {
        let fingerprint = home.generate("", "--quiet", algorithms);
        let file = home.run("sops", &format!("encrypt --pgp {fingerprint} a.env"));
        let key = home.gpg("", &format!("--armor --export-secret-keys {fingerprint}"));
        let error = with_key("a.env", file, key).error().to_string();
        assert!(error.ends_with("an algorithm that is not supported"), "{algorithms:?}: {error}");
    }
    let locked = home.generate("hunter2", "--quiet", ["ed25519", "cv25519"]);
    for (export, problem) in [
        ("--export-secret-keys", "has a passphrase, which is not supported"),
        ("--export", "holds a public key, and no private one"),
    ] {
        let key = home.gpg("hunter2", &format!("--armor {export} {locked}"));
        assert_eq!(
            Keys::default().add_pgp("a.asc", key).unwrap_err().to_string(),
            format!("`a.asc` {problem}")
        );
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damage_never_panics_and_a_damaged_key_gives_no_wrong_value(at: prop::sample::Index, letter in b'A'..=b'Z', in_key: bool) {
        let (mut file, mut key) = (fixture("encrypted/pgp.env"), fixture("curve.asc"));
        let damaged = if in_key { &mut key } else { &mut file };
        *at.get_mut(damaged) = letter;
        let mut app = generated("a.env", file).keys("");
        if app.keys.add_pgp("a.asc", key).is_ok()
            && let Ok(rendered) = app.render()
            && in_key
        {
            prop_assert_eq!(rendered.objects()[0].node().text_at(&["data", "a.env"]), Some("UEFTU1dPUkQ9aHVudGVyMgo="));
        }
    }
}
