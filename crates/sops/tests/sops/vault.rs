//! Vault: a real server for what works, and stand-ins on loopback for how a server can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use krustomize_sops::{Cause, Error, Login, Vault, VaultError};

use crate::support::{App, app, fixture, generated, recipient, text};
use crate::vault_server::VaultServer;

/// [`App::error`] checks that no message has this.
const TOKEN: &str = "token-hunter2";

/// Gives each request the same answer, or with none keeps it waiting.
struct StandIn {
    address: String,
    /// The heads, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl StandIn {
    fn new(answer: Option<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
        let address = format!("http://{}", listener.local_addr().expect("an address"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                seen.lock().expect("not poisoned").push(head.join("\n").to_lowercase());
                stream.write_all(answer.as_deref().unwrap_or_default().as_bytes()).ok();
                // Closing with a part of the request unread would lose the answer.
                stream.read_to_end(&mut Vec::new()).ok();
            }
        });
        Self { address, requests }
    }

    fn answering(status: &str, body: &str) -> Self {
        let length = body.len();
        Self::new(Some(format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        )))
    }

    /// A token that may be sent to this server alone.
    fn vault(&self) -> Vault {
        Vault::with_token(TOKEN).only_at(&self.address)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().expect("not poisoned").clone()
    }
}

/// A file that is for the age key `a`, which is not given, and for each address and engine of `entries`.
fn asking(entries: &[(&str, &str)], vault: Vault) -> App {
    let entry = |(address, engine): &(&str, &str)| {
        format!("{{vault_address: '{address}', engine_path: '{engine}', key_name: app, enc: 'vault:v1:x'}}")
    };
    let list = entries.iter().map(entry).collect::<Vec<_>>().join(", ");
    let file = text("encrypted/partly.yaml").replace("sops:\n", &format!("sops:\n    hc_vault: [{list}]\n"));
    generated("a.yaml", file).keys("").vault(vault)
}

/// What is said of Vault, and whether it may pass.
#[track_caller]
fn refusal(mut app: App) -> (String, bool) {
    match app.error() {
        Error::Decryption { cause: Cause::NoKey(reasons), .. } => (reasons[1..].join("; "), false),
        Error::Decryption { cause: Cause::Unavailable(reasons), .. } => (reasons[1..].join("; "), true),
        error => panic!("{error}"),
    }
}

#[test]
#[ignore = "needs vault and sops"]
fn a_real_server_opens_what_sops_has_encrypted() {
    let server = VaultServer::start();
    let authority = std::fs::read(server.authority()).unwrap();
    let (token, weak) = (server.token("app"), server.token("default"));
    let vault = |token: &str| {
        Vault::with_token(&format!("{token}\n")).only_at(&server.address).trusting("ca", &authority).unwrap()
    };
    for name in ["values.yaml", "config.json", "app.env", "app.ini"] {
        let file = server.encrypt(name, &text(&format!("plain/{name}")), "hc_vault_transit_uri: VAULT");
        let mut app = generated(name, file).keys("").vault(vault(&token));
        assert_eq!(app.data(name), fixture(&format!("printed/{name}")), "{name}");
    }

    let (a, b) = (recipient('a'), recipient('b'));
    let rule =
        format!("shamir_threshold: 2, key_groups: [{{age: [{a}]}}, {{hc_vault: [VAULT]}}, {{age: [{b}]}}]");
    let file = server.encrypt("a.env", "PASSWORD=hunter2\n", &rule);
    let split = |letters, vault| generated("a.env", file.clone()).keys(letters).vault(vault);
    assert_eq!(split("b", vault(&token)).data("a.env"), b"PASSWORD=hunter2\n");
    assert!(split("", vault(&token)).error().to_string().ends_with(&format!("no age key for {a} or {b}")));

    let at = format!("Vault at {}", server.address);
    let denied =
        format!("{at} answered 403 Forbidden when asked to decrypt with the key `app` of `team/transit`");
    assert_eq!(refusal(split("a", vault(&weak))), (denied, false));
    let untrusted = format!("{at} does not use TLS with a trusted certificate");
    assert_eq!(refusal(split("a", Vault::with_token(&token).only_at(&server.address))), (untrusted, false));
    server.vault(&["operator", "seal"]);
    let (sealed, is_temporary) = refusal(split("a", vault(&token)));
    assert!(sealed.contains("answered 503") && is_temporary, "{sealed}");
}

#[test]
fn no_server_is_asked_if_a_private_key_fits() {
    let server = StandIn::answering("403 Forbidden", "");
    let mut app = asking(&[(&server.address, "transit")], server.vault());
    app.keys.add_age("a.agekey", text("a.agekey")).unwrap();
    assert_eq!(app.data("a.yaml"), fixture("printed/partly.yaml"));
    assert!(server.requests().is_empty());
}

#[test]
fn no_server_is_contacted_unless_the_caller_has_named_it() {
    let server = StandIn::answering("200 OK", "{}");
    let (why, _) = refusal(asking(&[(&server.address, "transit")], Vault::with_token(TOKEN)));
    assert!(why.ends_with("is not in `SOPS_HC_VAULT_ALLOWLIST`"), "{why}");
    let login = Vault::with_login(|_| Err(VaultError::Permanent("it is not listed".into())));
    assert_eq!(refusal(asking(&[(&server.address, "transit")], login)).0, "it is not listed");
    assert!(server.requests().is_empty());
}

#[test]
fn a_recipient_that_repeats_takes_one_request() {
    let file = text("encrypted/objects.yaml");
    let server = StandIn::answering("403 Forbidden", "");
    let entry =
        format!("{{vault_address: '{}', engine_path: transit, key_name: app, enc: x}}", server.address);
    let file = file.replace("sops:\n", &format!("sops:\n    hc_vault: [{entry}, {entry}]\n"));
    let vault = server.vault().in_namespace("team");
    app("resources: [a.yaml]").with("a.yaml", file).keys("").vault(vault).error();
    let [request] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert!(request.starts_with("post /v1/transit/decrypt/app "), "{request}");
    assert!(
        request.contains(&format!("x-vault-token: {TOKEN}")) && request.contains("x-vault-namespace: team")
    );
}

#[test]
fn no_redirect_is_followed() {
    let elsewhere = StandIn::answering("200 OK", "{}");
    for status in ["302 Found", "307 Temporary Redirect"] {
        let server = StandIn::answering(&format!("{status}\r\nLocation: {}/", elsewhere.address), "");
        let (why, _) = refusal(asking(&[(&server.address, "transit")], server.vault()));
        assert!(why.contains(status) && why.ends_with("no redirect is followed"), "{why}");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn no_answer_is_quoted() {
    let echo = format!(r#"{{"errors": ["{TOKEN}"], "data": {{"plaintext": "{TOKEN}"}}}}"#);
    for (status, body, part, passes) in [
        ("400 hunter2", &echo, "answered 400 Bad Request", false),
        ("500 hunter2", &echo, "answered 500 Internal Server Error", true),
        ("200 OK", &echo, "is not a Vault response", false),
        ("200 OK", &TOKEN.repeat(10_000), "is not a Vault response", false),
    ] {
        let server = StandIn::answering(status, body);
        let (why, is_temporary) = refusal(asking(&[(&server.address, "transit")], server.vault()));
        assert!(why.contains(part) && is_temporary == passes, "{why}");
    }
}

#[test]
fn a_file_cannot_steer_the_token_past_the_allowlist_or_to_another_endpoint() {
    let (allowed, other) = (StandIn::answering("404 Not Found", ""), StandIn::answering("200 OK", "{}"));
    let vault = Vault::with_token(TOKEN).only_at(&format!("{0}/a, {0}/b/", allowed.address));
    let at = |path: &str| format!("{}{path}", allowed.address);
    for (address, engine, part) in [
        (other.address.clone(), "transit", "is not in `SOPS_HC_VAULT_ALLOWLIST`"),
        (at("/ab"), "transit", "is not in `SOPS_HC_VAULT_ALLOWLIST`"),
        (at("/a/../c"), "transit", "is not valid"),
        (at("/a/%2e%2e/c"), "transit", "is not valid"),
        (at("/a/v1/sys/seal?"), "transit", "is not valid"),
        (at("/a").replace("//", "//user:hunter2@"), "transit", "is not valid"),
        (at("/a"), "transit/../sys", "is not valid"),
    ] {
        let (why, _) = refusal(asking(&[(&address, engine)], vault.clone()));
        assert!(why.ends_with(part), "{address}: {why}");
    }
    refusal(asking(&[(&other.address, "transit")], vault.clone().only_at("none")));
    assert!(allowed.requests().is_empty() && other.requests().is_empty());
    refusal(asking(&[(&at("/b/"), "sys/seal?x#")], vault));
    assert!(allowed.requests()[0].starts_with("post /b/v1/sys/seal%3fx%23/decrypt/app "));
}

#[test]
fn a_silent_server_is_waited_for_once() {
    let server = StandIn::new(None);
    let app = asking(&[(&server.address, "one"), (&server.address, "two")], server.vault());
    assert_eq!(refusal(app), (format!("Vault at {} did not answer within 10 s", server.address), true));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn only_three_servers_may_fail_to_answer() {
    let server = StandIn::new(Some("not HTTP\r\n\r\n".to_owned()));
    let addresses = ["a", "b", "c", "d", "e"].map(|path| format!("{}/{path}", server.address));
    let entries = addresses.each_ref().map(|address| (address.as_str(), "transit"));
    let (why, _) = refusal(asking(&entries, server.vault()));
    assert!(why.ends_with("gave up after 3 Vault servers did not answer"), "{why}");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_cancelled_build_asks_no_further_server() {
    let server = StandIn::answering("403 Forbidden", "");
    let addresses = ["a", "b"].map(|path| format!("{}/{path}", server.address));
    let app =
        asking(&addresses.each_ref().map(|address| (address.as_str(), "transit")), Vault::with_token(""));
    let budget = app.budget.clone();
    let mut app = app.vault(Vault::with_login(move |_| {
        budget.cancel();
        Ok(Login { path: "auth/jwt/login".into(), role: "app".into(), jwt: TOKEN.into() })
    }));
    assert!(app.error().to_string().contains("cancelled"));
    assert_eq!(server.requests().len(), 1);
}
