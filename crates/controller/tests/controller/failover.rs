//! Crashes, restarts and the lease.

use serde_json::{Value, json};

use crate::support::{Controller, Server, Site, condition, config_maps, deployment, eventually};

const LEASE: &str = "kustomize-controller-leader-election";

const ELECTED: &str = "--enable-leader-election --leader-election-retry-period=200ms";
const BRIEFLY_ELECTED: &str = "--enable-leader-election --leader-election-retry-period=200ms \
    --leader-election-renew-deadline=8s --leader-election-lease-duration=10s";

const MANY: usize = 300;

/// Starts from `kept` and `old`, and freezes the controller in the middle of creating many more.
fn stop_in_mid_apply(site: &Site) -> Controller {
    let controller = site.controller("--concurrent-ssa=1");
    site.push("one", &config_maps(["kept", "old"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    site.push("two", &config_maps((0..MANY).map(|at| format!("new-{at:03}")).chain(["kept".into()]), "1"));
    site.until("ConfigMap", "new-000", Value::is_object);
    controller.signal("STOP");
    assert!(site.names("ConfigMap").len() < MANY, "the apply was over too soon for this test");
    controller
}

fn uid(site: &Site, name: &str) -> Value {
    site.get("ConfigMap", name)["metadata"]["uid"].clone()
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_controller_that_is_killed_in_mid_apply_loses_and_orphans_nothing() {
    let site = Site::new();
    drop(stop_in_mid_apply(&site));
    let (kept, inventory) = (uid(&site, "kept"), site.inventory("app"));
    assert!(site.names("ConfigMap").iter().all(|name| inventory.contains(&format!("{name}__ConfigMap"))));
    assert!(uid(&site, "old").is_string());

    // No run will ever see the revision that made these.
    site.push("three", &config_maps(["kept"], "1"));
    let _next = site.controller("");
    site.ready("app", "three");
    assert_eq!(
        (site.names("ConfigMap"), site.inventory("app")),
        (vec!["kept".into()], vec!["kept__ConfigMap".into()])
    );
    assert_eq!(uid(&site, "kept"), kept);
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn an_api_server_that_restarts_in_mid_apply_loses_and_orphans_nothing() {
    let site = Site::on(Server::start());
    let controller = stop_in_mid_apply(&site);
    let kept = uid(&site, "kept");
    std::thread::scope(|scope| {
        scope.spawn(|| site.server.restart());
        // The controller must meet the outage, and not only its end.
        eventually(|| site.server.is_up(), |is_up| !is_up);
        controller.signal("CONT");
    });
    // The interval is an hour, so this is the controller's own doing.
    site.ready("app", "two");
    assert!(controller.log().contains("the API server did not answer"));
    assert_eq!((site.names("ConfigMap").len(), site.inventory("app").len()), (MANY + 1, MANY + 1));
    assert_eq!((uid(&site, "kept"), uid(&site, "old")), (kept, Value::Null));

    // Its watches are back too.
    site.push("three", &config_maps(["kept"], "1"));
    site.ready("app", "three");
    assert_eq!(site.names("ConfigMap"), ["kept"]);
}

fn holder(site: &Site) -> Value {
    site.get("Lease", LEASE)["spec"]["holderIdentity"].clone()
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_second_replica_takes_over_the_lease() {
    let site = Site::new();
    let mut first = site.controller(BRIEFLY_ELECTED);
    first.logged("acquired the lease");
    let second = site.controller(BRIEFLY_ELECTED);
    let identity = second.logged("waiting for the lease")["identity"].clone();
    site.push("one", &config_maps(["a"], "1"));
    site.kustomization("app", json!({}));
    site.ready("app", "one");
    assert!(!second.log().contains("reconciling"));
    assert_eq!(second.page("probes", "/readyz"), "ok");

    first.signal("STOP");
    site.push("two", &config_maps(["a"], "2"));
    site.ready("app", "two");
    assert_eq!((holder(&site), &site.get("Lease", LEASE)["spec"]["leaseTransitions"]), (identity, &json!(1)));

    // The old leader finds that it is none, and stops.
    first.signal("CONT");
    assert_eq!(first.exit_status().code(), Some(1));
    first.logged("the lease was lost");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn it_waits_while_flux_holds_the_lease() {
    let site = Site::new();
    site.put("Lease", LEASE, json!({"spec": {"holderIdentity": "flux", "leaseDurationSeconds": 3600, "renewTime": "2020-01-01T00:00:00.000000Z"}}));
    let mut controller = site.controller(ELECTED);
    controller.logged("waiting for the lease");
    // A standby has no lease to release.
    controller.signal("TERM");
    assert!(controller.exit_status().success());
    assert_eq!(holder(&site), "flux");

    let controller = site.controller(ELECTED);
    site.edit("Lease", LEASE, json!({"spec": {"holderIdentity": ""}}));
    controller.logged("reconciling");
}

#[test]
#[ignore = "needs kube-apiserver and etcd"]
fn a_signal_lets_the_apply_finish_and_frees_the_lease() {
    let site = Site::new();
    let mut controller = site.controller(&format!("{ELECTED} --concurrent-ssa=1"));
    let names = (0..50).map(|at| format!("new-{at:03}"));
    site.push_files(
        "one",
        &[("web/all.yaml", deployment("web", "web")), ("many/all.yaml", config_maps(names, "1"))],
    );
    site.kustomization("waiting", json!({"path": "web", "wait": true}));
    site.until("Kustomization", "waiting", |it| condition(it, "Healthy")["status"] == "Unknown");
    site.kustomization("app", json!({"path": "many"}));
    site.until("ConfigMap", "new-000", Value::is_object);

    controller.signal("TERM");
    assert!(controller.exit_status().success());
    assert_eq!(condition(&site.get("Kustomization", "app"), "Ready")["status"], "True");
    assert_eq!(condition(&site.get("Kustomization", "waiting"), "Ready")["status"], "Unknown");
    assert_eq!(holder(&site), "");
    assert!(controller.temporary_files().is_empty());
}
