use crate::support::World;

const NO_SECRET: &str = "gap: the repository has no cluster Secret that the `clusters` generator matches";

fn world() -> World {
    let secrets = "
metadata:
  labels: {argocd.argoproj.io/secret-type: cluster, env: prod}
  annotations: {team: core, kubectl.kubernetes.io/last-applied-configuration: hunter2}
stringData: {name: Prod/EU, server: 'https://eu', project: p, config: hunter2}
---
metadata: {labels: {argocd.argoproj.io/secret-type: cluster, env: dev}}
data: {name: ZGV2, server: aHR0cHM6Ly9kZXY=, config: 'ENC[AES256_GCM,data:x]'}
---
metadata: {labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: other}
";
    World { secrets, ..World::default() }
}

#[test]
fn the_local_cluster_is_added_only_without_a_selector() {
    assert_eq!(
        world().fast("{clusters: {}}", "{{nameNormalized}} {{server}} {{project}}"),
        ["prod-eu https://eu p", "dev https://dev ", "in-cluster https://kubernetes.default.svc "]
    );
    let prod = "{clusters: {selector: {matchLabels: {env: prod}}}}";
    assert_eq!(world().fast(prod, "{{metadata.labels.env}} {{metadata.annotations.team}}"), ["prod core"]);
}

#[test]
fn a_secret_can_describe_the_local_cluster() {
    let secrets = "{metadata: {labels: {argocd.argoproj.io/secret-type: cluster}},
        stringData: {name: hub, server: 'https://kubernetes.default.svc'}}";
    assert_eq!(World { secrets, ..World::default() }.fast("{clusters: {}}", "{{name}}"), ["hub"]);
}

#[test]
fn no_matching_secret_is_a_gap() {
    assert_eq!(World::default().fast("{clusters: {}}", "{{name}}"), ["in-cluster", NO_SECRET]);
    assert_eq!(world().fast("{clusters: {selector: {matchLabels: {env: qa}}}}", "{{name}}"), [NO_SECRET]);
    assert_eq!(World::default().go("{clusters: {flatList: true}}", "all"), [NO_SECRET]);
}

#[test]
fn an_encrypted_parameter_is_a_gap() {
    let secrets = "{metadata: {name: eu, labels: {argocd.argoproj.io/secret-type: cluster}},
        data: {name: 'ENC[AES256_GCM,data:x]'}}";
    assert_eq!(
        World { secrets, ..World::default() }.fast("{clusters: {}}", "{{name}}"),
        ["in-cluster", "gap: the cluster Secret `eu` is encrypted"]
    );
}

#[test]
fn credentials_reach_no_parameter() {
    let all = world().go("{clusters: {}}", "{{toJson .}}").concat();
    assert!(all.contains("https://eu") && !all.contains("hunter2") && !all.contains("config"), "{all}");
}

#[test]
fn a_flat_list_is_one_set() {
    let generator = "{clusters: {flatList: true, values: {v: '{{.nameNormalized}}'}}}";
    assert_eq!(
        world().go(generator, "{{range .clusters}}{{.values.v}} {{end}}"),
        ["prod-eu dev in-cluster "]
    );
}

#[test]
fn indexing_a_missing_label_gives_an_empty_string() {
    let dev = "{clusters: {selector: {matchLabels: {env: dev}}}}";
    assert_eq!(world().go(dev, r#"[{{index .metadata.labels "x"}}] {{index . "x"}}"#), ["[] <no value>"]);
}
