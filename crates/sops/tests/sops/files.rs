//! The files that are decrypted during a build.

use crate::support::{app, fixture, generated, text};

const FORMATS: [&str; 6] = ["values.yaml", "config.json", "app.env", "app.ini", "token.bin", "partly.yaml"];

#[test]
fn a_secret_gets_the_bytes_that_sops_prints_and_their_hash() {
    for name in FORMATS.into_iter().chain(["windows.env"]) {
        let printed = fixture(&format!("printed/{name}"));
        let mut app = generated(name, fixture(&format!("encrypted/{name}")));
        assert_eq!(app.data(name).escape_ascii().to_string(), printed.escape_ascii().to_string());
        assert_eq!(app.name(), generated(name, printed).name());
    }
}

#[test]
fn how_an_editor_saved_the_encrypted_file_makes_no_difference() {
    for name in FORMATS.into_iter().chain(["groups.env"]) {
        let file = text(&format!("encrypted/{name}"));
        let marked = format!("\u{feff}{file}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let crlf = |lines| file.replacen('\n', "\r\n", lines).into();
        for saved in [crlf(usize::MAX), crlf(5), marked.into(), utf16, file.trim_end().into()] {
            assert_eq!(
                generated(name, saved).keys("ab").data(name),
                fixture(&format!("printed/{name}")),
                "{name}"
            );
        }
    }
}

#[test]
fn envs_are_decrypted_in_bases_and_components() {
    let generator = |name| format!("secretGenerator: [{{name: {name}, envs: [../secrets]}}]");
    let objects = app("resources: [base]\ncomponents: [part]")
        .with("base/kustomization.yaml", generator("a"))
        .with("part/kustomization.yaml", format!("kind: Component\n{}", generator("b")))
        .with("secrets", fixture("encrypted/app.env"))
        .objects();
    assert_eq!(objects.len(), 2);
    for secret in objects {
        let keys: Vec<&str> = secret.get("data").unwrap().entries().iter().map(|entry| &*entry.key).collect();
        assert_eq!(keys, ["PASSWORD", "QUOTED", "LINES", "EMPTY", "HOST_unencrypted"]);
        assert_eq!(secret.text_at(&["data", "PASSWORD"]), Some("aHVudGVyMg=="));
    }
}

#[test]
fn the_key_tells_the_format_and_not_the_path() {
    let mut app = app("secretGenerator: [{name: s, files: [.dockerconfigjson=auth.encrypted]}]")
        .with("auth.encrypted", fixture("encrypted/config.json"));
    assert_eq!(app.data(".dockerconfigjson"), fixture("printed/config.json"));
}

#[test]
fn a_file_whose_key_names_another_format_is_hashed_before_it_is_decrypted() {
    let secret = |options: &str| {
        app(&format!(
            "secretGenerator: [{{name: s, files: [values.json=values.yaml], options: {{{options}}}}}]"
        ))
        .encrypted("values.yaml")
    };
    assert!(secret("").data("values.json").starts_with(b"{\n\t"));
    assert_eq!(
        secret("").name(),
        secret("annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}").name()
    );
}

#[test]
fn a_value_takes_the_format_of_its_key_or_is_refused() {
    let keyed = |key: &str, name| {
        app(&format!("secretGenerator: [{{name: s, files: [{key}={name}]}}]")).encrypted(name)
    };
    for (key, name, plain) in [
        ("a.env", "partly.yaml", "user=admin\npassword=hunter2\n"),
        ("a.yml", "groups.env", "PASSWORD: hunter2\n"),
        ("a.json", "groups.env", "{\n\t\"PASSWORD\": \"hunter2\"\n}\n"),
    ] {
        assert_eq!(keyed(key, name).keys("ab").data(key), plain.as_bytes());
    }
    for (key, name, format) in [
        ("a.env", "app.ini", "dotenv"),
        ("a.ini", "app.env", "INI"),
        ("values", "values.yaml", "binary data"),
        ("config", "config.json", "binary data"),
    ] {
        let error = keyed(key, name).error().to_string();
        assert!(error.contains(&format!(": the name of its key asks for {format}, ")), "{error}");
    }
}

#[test]
fn a_config_map_keeps_the_ciphertext_of_a_file_that_a_secret_reads_too() {
    let objects = app(
        "configMapGenerator: [{name: c, files: [app.env]}]\nsecretGenerator: [{name: s, envs: [app.env]}]",
    )
    .encrypted("app.env")
    .objects();
    assert_eq!(objects[0].text_at(&["data", "app.env"]), Some(&*text("encrypted/app.env")));
    assert_eq!(objects[1].text_at(&["data", "PASSWORD"]), Some("aHVudGVyMg=="));
}

#[test]
fn patches_are_decrypted() {
    for field in ["patches: [{path: patch.yaml}]", "patchesStrategicMerge: [patch.yaml]"] {
        let objects = app(&format!("resources: [map.yaml]\n{field}"))
            .with("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
            .encrypted("patch.yaml")
            .objects();
        assert_eq!(objects[0].text_at(&["data", "token"]), Some("hunter2"));
        assert!(objects[0].get("sops").is_none());
    }
}

#[test]
fn any_two_of_three_key_groups_open_a_file() {
    for letters in ["ab", "bc", "ca", "abc"] {
        let mut app = generated("groups.env", fixture("encrypted/groups.env")).keys(letters);
        assert_eq!(app.data("groups.env"), b"PASSWORD=hunter2\n");
    }
}

#[test]
fn a_file_that_only_speaks_of_sops_is_left_alone() {
    for content in
        ["[sops]\nversion = 3\n", "sops:\n  enabled: true\nexample: 'mac: ENC[x]'\n", "# sops_mac=ENC[x]\n"]
    {
        assert_eq!(generated("notes.yaml", content).data("notes.yaml"), content.as_bytes());
    }
}
