//! `flux build`, and `--flux` on the other commands.

use std::process::Command;

use crate::check::findings;
use crate::support::{Output, Workspace, repository};
use crate::transcript::replay_page;

const FLEET: &str = "
-- clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild:
    substitute: {tier: gold}
    substituteFrom: [{kind: Secret, name: vars, optional: true}]
  interval: 1h
  prune: true
-- apps/map.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  tier: ${tier}
  token: ${token:=none}
-- vars.env
token=hunter2
";

const SINGLE: [&str; 5] = ["apps", "--kustomization-file", "clusters/prod/apps.yaml", "--path", "apps"];

fn flux_build(workspace: &Workspace, args: &[&[&str]]) -> Output {
    workspace.run(&[&["flux", "build"], &args.concat()[..]].concat())
}

fn commit(workspace: &Workspace) {
    let identity =
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "all"]] {
        let mut git = Command::new("git");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        Output::of(git.current_dir(workspace.path("")).args(identity).args(args)).success();
    }
}

#[test]
fn the_manual_shows_real_output() {
    replay_page("docs/flux.md");
}

#[test]
fn a_slip_in_the_top_file_prints_no_objects() {
    for (file, message) in [("resource: [map.yaml]", "unknown field `resource`"), ("", "is empty")] {
        let workspace = Workspace::new(&format!("{FLEET}-- apps/kustomization.yaml\n{file}\n"));
        for args in [&SINGLE[..], &["--recursive", "clusters/prod"]] {
            let output = flux_build(&workspace, &[args]);
            assert!(output.failure().contains(message), "{file}");
        }
    }
}

#[test]
fn one_kustomization_is_printed_as_flux_prints_it_and_nothing_is_written() {
    let workspace = Workspace::new(FLEET);
    let expected = "\
apiVersion: v1
data:
  tier: gold
  token: none
kind: ConfigMap
metadata:
  labels:
    kustomize.toolkit.fluxcd.io/name: apps
    kustomize.toolkit.fluxcd.io/namespace: flux-system
  name: web
---
";
    assert_eq!(flux_build(&workspace, &[&SINGLE]).success(), expected);
    let as_flux =
        [&["kustomization"], &SINGLE[..], &["-n", "flux-system", "--dry-run", "--in-memory-build=false"]];
    assert_eq!(flux_build(&workspace, &as_flux).success(), expected);
    assert_eq!(std::fs::read_dir(workspace.path("apps")).unwrap().count(), 1);
}

#[test]
fn the_bundled_clusters_render_without_a_warning_from_any_directory() {
    for (directory, cluster) in
        [("", "examples/flux/clusters/production"), ("examples/flux/clusters/staging", ".")]
    {
        let mut command = Workspace::new("").command();
        command.current_dir(repository().join(directory)).args(["flux", "build", "-r", cluster, "--strict"]);
        assert!(Output::of(&mut command).success().contains("url: https://shop."));
    }
}

#[test]
fn a_cluster_with_an_error_prints_no_objects() {
    let workspace = Workspace::new(FLEET);
    workspace.write("apps/other.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: 'x${team}'}}");
    assert!(flux_build(&workspace, &[&["-r", "clusters/prod"]]).stderr.starts_with("warning[flux-unset]"));
    let stderr = flux_build(&workspace, &[&["-r", "clusters/prod", "--strict-substitute"]]).failure();
    assert!(
        stderr.starts_with("error: the variable `team` is not set\n --> apps/other.yaml:1:54"),
        "{stderr}"
    );
}

#[test]
fn misuse_is_explained() {
    let workspace = Workspace::new(FLEET);
    for (args, words) in [
        (&["flux", "build", "absent"][..], "absent"),
        (&["flux", "build", "-r", "clusters/gone"], "`clusters/gone` does not exist"),
        (
            &["flux", "build", "-r", "clusters/prod", "--local-sources", "apps=x"],
            "GitRepository/flux-system/apps=",
        ),
        (&["flux", "build", "-r", "clusters/prod", "--vars", "gone"], "`gone` does not exist"),
    ] {
        let stderr = workspace.run(args).failure();
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
fn helm_stays_off_as_in_flux() {
    let workspace = Workspace::new(FLEET);
    workspace.write("apps/kustomization.yaml", "helmCharts: [{name: web}]");
    let stderr = flux_build(&workspace, &[&SINGLE, &["--enable-helm"]]).failure();
    assert!(stderr.contains("Flux runs neither Helm nor plugins"), "{stderr}");
}

#[test]
fn explain_hides_a_secrets_variable_unless_asked() {
    let workspace = Workspace::new(FLEET);
    let args = ["explain", "--flux", "clusters/prod", "web", "data.token", "--vars", "vars.env"];
    let masked = workspace.run(&args).success();
    assert!(
        masked.contains("substitute  clusters/prod/apps.yaml:9") && !masked.contains("hunter2"),
        "{masked}"
    );
    assert!(workspace.run(&[&args[..], &["--show-secrets"]].concat()).success().contains("hunter2"));
}

#[test]
fn a_new_file_in_a_plain_folder_affects_its_cluster() {
    let workspace = Workspace::new(FLEET);
    let affected = |file| workspace.run(&["deps", "--flux", "--affected", file]).success();
    for file in ["apps/map.yaml", "apps/new.yaml", "clusters/prod/new.yaml", ".sourceignore"] {
        assert_eq!(affected(file), "clusters/prod\n", "{file}");
    }
    assert_eq!(affected("vars.env"), "");
}

#[test]
#[ignore = "needs git"]
fn diff_shows_what_a_change_does_to_each_cluster() {
    let workspace = Workspace::new(FLEET);
    commit(&workspace);
    let diff = || workspace.run(&["diff", "--flux", "--base", "HEAD", "--vars", "vars.env", "--full"]);
    assert_eq!(diff().status, 0);

    let original = workspace.read("clusters/prod/apps.yaml");
    workspace.write("clusters/prod/apps.yaml", original.replace("gold", "silver"));
    workspace.write("clusters/new/apps.yaml", &original);
    let Output { status, stdout, .. } = diff();
    assert_eq!(status, 1);
    for words in
        ["clusters/prod: flux-system/apps", "data.tier: gold → silver", "clusters/new: flux-system/apps"]
    {
        assert!(stdout.contains(words) && !stdout.contains("hunter2"), "{stdout}");
    }

    workspace.write("clusters/prod/apps.yaml", original.replace("./apps", "./gone"));
    let Output { status, stderr, .. } = diff();
    assert!(status == 2 && stderr.contains("`gone` does not exist"), "{stderr}");
}

#[test]
fn check_places_a_fault_at_the_variable_and_uses_the_clusters_crds() {
    let workspace = Workspace::new(FLEET);
    let check = |flags: &[&str]| workspace.run(&[&["check", "--flux", "--vars", "vars.env"], flags].concat());
    workspace.write(
        "clusters/prod/crd.yaml",
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: plans.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Plan, plural: plans}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}",
    );
    let plan = |size| format!("apiVersion: example.com/v1\nkind: Plan\nmetadata: {{name: a}}\nsize: {size}");
    workspace.write("apps/plan.yaml", plan("${token}"));
    check(&["--strict"]).success();

    workspace.write("apps/plan.yaml", plan("${tier}"));
    let Output { status, stdout, .. } = check(&[]);
    assert!(status == 1 && stdout.contains("--> clusters/prod/apps.yaml:8:24"), "{stdout}");

    workspace.write("apps/plan.yaml", plan("1"));
    workspace.write(
        "clusters/prod/apps.yaml",
        workspace.read("clusters/prod/apps.yaml") + "  dependsOn: [{name: apps}]",
    );
    let Output { status, stdout, .. } = check(&[]);
    assert!(status == 1 && stdout.contains("forms a cycle"), "{stdout}");
}

/// `FLEET` with a Secret of variables, and `expression` as the ConfigMap's one value.
fn write_variables(workspace: &Workspace, variables: &str, expression: &str) {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}";
    workspace.write("clusters/prod/vars.yaml", format!("{secret}\nstringData: {{{variables}}}"));
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}";
    workspace.write("apps/map.yaml", format!("{map}\ndata:\n  k: {expression}"));
}

#[test]
#[ignore = "needs git"]
fn diff_tells_masked_variables_apart_without_showing_them() {
    const VARIABLES: &str = "a: hunter1, b: hunter2, twin: hunter1, e: '', \
        s: 'ENC[AES256_GCM,data:aa]', t: 'ENC[AES256_GCM,data:bb]'";
    const SECRET: &str = "'**SECRET**(1)' → '**SECRET**(2)'";
    for (old, new, variables, change) in [
        ("${a}", "${b}", VARIABLES, Some(SECRET)),
        ("${a}", "${a}", "a: hunter3", Some(SECRET)),
        ("${a:0:6}", "${a:0:7}", VARIABLES, Some(SECRET)),
        ("${tier#${a}}", "${tier#${a}}", "a: go", Some(SECRET)),
        ("${tier%%*${a}}", "${tier%%*${a}}", "a: ld", Some(SECRET)),
        ("${tier:${a}}", "${tier:${a}}", "a: '2'", Some(SECRET)),
        ("${tier:0:${#a}}", "${tier:0:${#a}}", "a: go", Some(SECRET)),
        ("${tier//${a}/x}", "${tier//${a}/x}", "a: o", Some(SECRET)),
        ("${tier/#${a}/x}", "${tier/#${a}/x}", "a: g", Some(SECRET)),
        ("${tier#${s}}", "${tier#${t}}", VARIABLES, Some("'**SOPS**(1)' → '**SOPS**(2)'")),
        ("${tier#${a}}", "${tier#${twin}}", VARIABLES, None),
        ("${s}", "${t}", VARIABLES, Some("'**SOPS**(1)' → '**SOPS**(2)'")),
        ("${e:-d1}", "${e:-d2}", VARIABLES, Some("d1 → d2")),
        ("${a}", "${twin:-unused}", VARIABLES, None),
        ("${s}", "${s}", VARIABLES, None),
    ] {
        let workspace = Workspace::new(FLEET);
        write_variables(&workspace, VARIABLES, old);
        commit(&workspace);
        write_variables(&workspace, variables, new);
        let Output { status, stdout, stderr } = workspace.run(&["diff", "--flux", "--base", "HEAD"]);
        assert_eq!(status, i32::from(change.is_some()), "{new}: {stdout}{stderr}");
        assert!(change.is_none_or(|change| stdout.contains(&format!("data.k: {change}"))), "{stdout}");
        assert!(!(stdout + &stderr).contains("hunter"), "{new}");
    }
}

#[test]
#[ignore = "needs git"]
fn diff_shows_only_new_warnings_and_names_ignored_files() {
    let workspace = Workspace::new(FLEET);
    write_variables(&workspace, "a: b", "x${unset}");
    workspace.write(".gitignore", "*.env");
    workspace.write("apps/db.env", "A=b");
    workspace.write(
        "apps/kustomization.yaml",
        "resources: [map.yaml]\nsecretGenerator: [{name: db, envs: [db.env]}]",
    );
    commit(&workspace);
    let diff = || workspace.run(&["diff", "--flux", "--base", "HEAD", "--strict"]);
    let Output { status, stderr, .. } = diff();
    assert_eq!(
        (status, stderr.as_str()),
        (
            0,
            "Found 1 Flux cluster (clusters/prod).\nnot compared, since git does not track them: apps/db.env\n"
        )
    );

    workspace.write("apps/kustomization.yaml", "resources: [map.yaml]");
    let Output { status, stdout, stderr } = diff();
    assert!(status == 1 && stdout.contains("- Secret db-"), "{stdout}{stderr}");

    write_variables(&workspace, "a: b", "x${unset}${other}");
    let Output { status, stderr, .. } = diff();
    assert!(
        status == 2 && stderr.contains("`other` is not") && !stderr.contains("`unset` is not"),
        "{stderr}"
    );
}

#[test]
fn explain_masks_a_secret_in_a_patch_or_in_another_object() {
    let workspace = Workspace::new(FLEET);
    let nested =
        "{apiVersion: x/v1, kind: W, metadata: {name: w}, o: {kind: Secret, stringData: {a: hunter1}}}";
    workspace.write("apps/nested.yaml", nested);
    let patches = "  patches:
  - {target: {name: none}, patch: '{kind: Secret, metadata: {name: s}, data: {a: hunter2}}'}
  - {target: {kind: Secret}, patch: '[{op: add, path: /data/a, value: hunter3}]'}";
    workspace.write("clusters/prod/apps.yaml", workspace.read("clusters/prod/apps.yaml") + patches);
    for (object, count) in [("W/w", 1), ("Kustomization/apps", 2)] {
        let explain = |flags: &[&str]| {
            workspace.run(&[&["explain", "--flux", "clusters/prod", object], flags].concat()).success()
        };
        let masked = explain(&[]);
        assert!(masked.matches("<secret>").count() == count && !masked.contains("hunter"), "{masked}");
        assert_eq!(explain(&["--show-secrets"]).matches("hunter").count(), count);
    }
}

#[test]
fn check_accepts_a_port_from_a_secret() {
    let workspace = Workspace::new(FLEET);
    write_variables(&workspace, "x: '80'", "v");
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n  - port: ${x}";
    workspace.write("apps/service.yaml", service);
    assert!(workspace.run(&["check", "--flux", "--strict"]).success().contains("No errors or warnings"));
}

#[test]
fn a_vars_file_is_warned_of_shell_habits_without_being_shown() {
    let workspace = Workspace::new(FLEET);
    for (line, status) in [("token=\"hunter2\"", 0), ("token=hunter2 # old", 0), ("export token=hunter2", 1)]
    {
        workspace.write("vars.env", format!("# for tests\n{line}\n"));
        for args in [&SINGLE[..], &["-r", "clusters/prod"]] {
            let output = flux_build(&workspace, &[args, &["--vars", "vars.env", "--verbose"]]);
            let stderr = output.stderr;
            assert_eq!(output.status, status, "{stderr}");
            assert!(stderr.contains("[env-literal]") && stderr.contains("vars.env:2"), "{stderr}");
            assert!(!stderr.contains("hunter2"), "{stderr}");
        }
    }
}

#[test]
fn portable_fails_wherever_flux_gives_another_result() {
    let workspace = Workspace::new(FLEET);
    let check = |value: &str, flags: &str| {
        workspace.write("vars.env", format!("token={value}\n"));
        let output = workspace.run(
            &format!("check --flux --vars vars.env --format json{flags}").split(' ').collect::<Vec<_>>(),
        );
        assert!(!output.stdout.contains(value), "{}", output.stdout);
        (output.status, findings(&output).join(", "))
    };
    assert_eq!(check("hunter2", " --portable"), (0, String::new()));
    assert_eq!(check("271828", ""), (0, "warning correction flux-retyped".to_owned()));
    assert_eq!(check("271828", " --portable"), (1, "error correction flux-retyped".to_owned()));
    assert_eq!(check("*hunter2", " --strict"), (0, String::new()));
    assert_eq!(check("*hunter2", " --portable"), (1, "error repair flux-failure".to_owned()));

    let map = workspace.read("apps/map.yaml");
    workspace.write("apps/map.yaml", format!("{map}  paid: is${{tier:+-paid}}\n  day: 2001-01-02\n"));
    let both = "error correction flux-expansion, error correction respelt-value";
    assert_eq!(check("hunter2", " --portable"), (1, both.to_owned()));
    workspace.write("apps/map.yaml", format!("{map}  needed: ${{absent:?}}\n"));
    assert_eq!(
        check("hunter2", " --allow flux-expansion"),
        (1, "error correction flux-expansion".to_owned())
    );
}
