//! Artifacts whose builds are slow, large or hung.

use std::net::TcpListener;

use super::config_maps;

pub(crate) type Files = Vec<(String, String)>;

/// Overlays that each include the one before twice, and so make 2^`levels` objects.
fn doubling(levels: usize, top: &str) -> Files {
    let mut files = vec![
        ("kustomization.yaml".to_owned(), format!("resources: [l{levels}]\n{top}")),
        ("l0/kustomization.yaml".to_owned(), "resources: [a.yaml]".to_owned()),
        ("l0/a.yaml".to_owned(), config_maps(["a"], "1")),
    ];
    for level in 1..=levels {
        files
            .push((format!("l{level}/kustomization.yaml"), format!("resources: [../a{level}, ../b{level}]")));
        for side in ["a", "b"] {
            let text = format!(
                "{{resources: [../l{}], namePrefix: {side}, commonAnnotations: {{k{level}: {side}}}}}",
                level - 1
            );
            files.push((format!("{side}{level}/kustomization.yaml"), text));
        }
    }
    files
}

/// Just under the limit on objects, so that only its memory stops it.
pub(crate) fn large() -> Files {
    doubling(17, "")
}

/// Each patch is tried on each object, and changes none.
pub(crate) fn slow() -> Files {
    let test = "- {target: {}, patch: '[{op: test, path: /kind, value: ConfigMap}]'}\n";
    doubling(12, &format!("patches:\n{}", test.repeat(50_000)))
}

/// It names a file on a server that accepts connections and never answers, for as long as the listener lives.
pub(crate) fn hung() -> (Files, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    let text =
        format!("resources: ['http://{}/a.yaml?timeout=24h']", listener.local_addr().expect("an address"));
    (vec![("kustomization.yaml".to_owned(), text)], listener)
}
