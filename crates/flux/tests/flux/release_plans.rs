//! The charts and values of HelmReleases. None of this runs helm.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{FetchError, Remote, RemoteFile, Repository, Secrets, Step};
use krustomize_deps::Dependencies;
use krustomize_flux::{ReleasePlan, ReleaseState, Renderer};
use krustomize_helm::{Chart, Defaults, Values};
use krustomize_yaml::{Dialect, Sources, read, to_json};

use crate::release_support::{LOCAL, applied, holder, local, only_release, plan_of};
use crate::support::Tree;

#[track_caller]
fn plan(tree: &Tree) -> ReleasePlan {
    plan_of(&tree.renderer())
}

#[track_caller]
fn values(tree: &Tree) -> String {
    let yaml = match &plan(tree).release().values[0] {
        Values::File { content, .. } => String::from_utf8_lossy(content).into_owned(),
        _ => String::new(),
    };
    let stream = read(&Sources::default().add("", yaml), Dialect::Config).expect("the values are YAML");
    to_json(&stream.documents[0]).replace('"', "'")
}

/// The release's chart, or why it has none.
fn outcome(tree: &Tree) -> String {
    match only_release(&tree.renderer()).state {
        ReleaseState::Planned(plan) => plan.release().chart.to_string(),
        ReleaseState::Skipped(warning) => {
            format!("skipped: {}", warning.message().split_once("since ").unwrap_or_default().1)
        }
        ReleaseState::Failed(error) => format!("failed: {}", error.message()),
    }
}

fn source(kind: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {{name: s, namespace: apps}}, spec: {spec}}}"
    )
}

#[test]
fn a_release_is_named_as_flux_names_it() {
    let names = |spec: &str| {
        let plan = plan(&local(spec));
        format!("{}/{}", plan.release().namespace, plan.release().name)
    };
    assert_eq!(names(""), "apps/web");
    assert_eq!(names("targetNamespace: shop"), "shop/shop-web");
    assert_eq!(names("targetNamespace: shop\nreleaseName: x"), "shop/x");
    let long = "a".repeat(50);
    assert_eq!(names(&format!("targetNamespace: {long}")), format!("{long}/{}-6acc2a12b5df", &long[..40]));
}

#[test]
fn charts_come_from_repositories() {
    let chart = |version: &str, repository| {
        let spec = format!(
            "chart: {{spec: {{chart: web, {version} sourceRef: {{kind: HelmRepository, name: s}}}}}}"
        );
        outcome(&applied("", &spec).with("apps/s.yaml", source("HelmRepository", repository)))
    };
    assert_eq!(chart("version: 1.x,", "{url: 'https://h.test/'}"), "https://h.test/web 1.x");
    assert_eq!(chart("", "{url: 'oci://h.test/c', type: oci, insecure: true}"), "oci://h.test/c/web");
    assert_eq!(
        chart("version: 1.0,", "{url: 'https://h.test'}"),
        "failed: expected a string, but this is a number"
    );
}

#[test]
fn an_oci_repository_picks_by_digest_then_range_then_tag() {
    let tree = |reference: &str| {
        applied("", "chartRef: {kind: OCIRepository, name: s}").with(
            "apps/s.yaml",
            source("OCIRepository", &format!("{{url: 'oci://h.test/web', ref: {{{reference}}}}}")),
        )
    };
    assert_eq!(outcome(&tree("")), "skipped: helm cannot pull the tag `latest`, which is no version");
    assert_eq!(outcome(&tree("tag: 1.2.3_b")), "oci://h.test/web 1.2.3+b");
    assert_eq!(outcome(&tree("tag: 1.2.3, semver: 2.x")), "oci://h.test/web 2.x");
    assert_eq!(outcome(&tree("semver: 2.x, digest: 'sha256:ab'")), "oci://h.test/web@sha256:ab");
    assert!(outcome(&tree("semver: 2.x, semverFilter: rc")).starts_with("skipped"));
    assert!(matches!(plan(&tree("tag: v1.0.0")).release().chart, Chart::Oci { tracks_digest: true, .. }));
}

#[test]
fn a_helm_chart_is_followed_to_its_source() {
    let chart =
        "{chart: web, valuesFiles: [values.yaml, ./prod.yaml], sourceRef: {kind: HelmRepository, name: s}}";
    let tree = applied("", "chartRef: {kind: HelmChart, name: s}")
        .with("apps/c.yaml", source("HelmChart", chart))
        .with("apps/s.yaml", source("HelmRepository", "{url: 'https://h.test'}"));
    let paths = vec!["values.yaml".to_owned(), "prod.yaml".to_owned()];
    assert!(plan(&tree).release().defaults == Defaults::Merged { paths, optional: false });
}

#[test]
fn a_chart_that_is_not_at_hand_is_skipped_and_a_wrong_one_fails() {
    let unknown = applied("", "chartRef: {kind: OCIRepository, name: s}");
    assert_eq!(outcome(&unknown), "skipped: no Kustomization renders OCIRepository/apps/s");
    let elsewhere = applied("kubeConfig: {secretRef: {name: far}}", LOCAL);
    assert_eq!(outcome(&elsewhere), "skipped: GitRepository/flux-system/flux-system is in another cluster");
    assert_eq!(outcome(&applied("", "values: {}")), "failed: expected either `chart` or `chartRef`");
    assert!(outcome(&applied("", &LOCAL.replace("./chart", "./gone"))).starts_with("failed"));
    assert!(outcome(&local("values: [1]")).starts_with("failed: expected a map"));
}

struct OneCheckout;

impl Remote for OneCheckout {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError> {
        match repository.to_string().as_str() {
            "https://git.test/a/b/c@v1+x" => Ok("far".into()),
            _ => Err("no such ref".into()),
        }
    }

    fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
        Err("no such file".into())
    }
}

#[test]
fn another_git_repository_is_fetched() {
    let state = |spec| {
        let tree = applied("", "chart: {spec: {chart: c, sourceRef: {kind: GitRepository, name: s}}}")
            .with("apps/s.yaml", source("GitRepository", spec))
            .with("far/c/Chart.yaml", "{name: far, version: 2.0.0}");
        only_release(&Renderer::new(tree.engine().with_remote(Arc::new(OneCheckout)), tree.settings)).state
    };
    let fetched = state("{url: 'https://git.test/a/b/c', ref: {branch: main, tag: v1+x}}");
    assert!(
        matches!(&fetched, ReleaseState::Planned(plan) if plan.release().chart.to_string() == "far 2.0.0"),
        "{fetched:?}"
    );
    for spec in ["{url: 'https://git.test/a/b/c'}", "{url: 'file:///far'}", "{}"] {
        assert!(matches!(state(spec), ReleaseState::Skipped(_)), "{spec}");
    }
}

#[test]
fn values_files_in_git_replace_the_defaults_and_are_dependencies() {
    let files = "./chart, ignoreMissingValuesFiles: true, valuesFiles: [chart/values.yaml, env/prod.yaml, env/new.yaml]";
    let tree = applied("", &LOCAL.replace("./chart", files))
        .with("chart/values.yaml", "a: {b: 1, c: 1}")
        .with("env/prod.yaml", "a: {c: yes}");
    let renderer = tree.renderer();
    assert!(plan_of(&renderer).release().defaults == Defaults::Given(b"a:\n  b: 1\n  c: true\n".to_vec()));
    let mut all = Dependencies::of(renderer.engine(), [""; 0]);
    all.add_group(renderer.release_dependencies("web", &only_release(&renderer)), Vec::new());
    let reaches = ["chart/templates/new.yaml", "env/prod.yaml", "env/new.yaml", "env/other.yaml"];
    assert_eq!(reaches.map(|file| all.affected([file]).len()), [1, 1, 1, 0]);
}

#[test]
fn values_from_merges_in_order_below_values() {
    let tree = local("valuesFrom: [{kind: ConfigMap, name: a}, {kind: Secret, name: b, valuesKey: k}, {kind: Secret, name: c, optional: true}, {kind: ConfigMap, name: a, valuesKey: x, optional: true}]\nvalues: {m: {z: own}, s: 'yes'}")
        .with("apps/a.yaml", holder("ConfigMap", "a", "values.yaml", "m: {x: on, w: 1, z: 1}\nl: [1, 2]"))
        .with("apps/b.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: b}, data: {k: e206IHt3OiAyfSwgbDogWzNdfQ==}}");
    assert_eq!(values(&tree), "{'l':[3],'m':{'w':2,'x':true,'z':'own'},'s':'yes'}");
    assert!(plan(&tree).release().is_private);
    let lacking = local("valuesFrom: [{kind: ConfigMap, name: a}]")
        .with("apps/a.yaml", holder("ConfigMap", "a", "k", ""));
    assert_eq!(outcome(&lacking), "failed: ConfigMap/apps/a has no key `values.yaml`");
}

fn targeted(path: &str, text: &str, own: &str) -> Tree {
    local(&format!(
        "valuesFrom: [{{kind: ConfigMap, name: a, valuesKey: k, targetPath: {path}}}]\nvalues: {own}"
    ))
    .with("apps/a.yaml", holder("ConfigMap", "a", "k", text))
}

#[test]
fn a_target_path_is_set_as_helm_sets_one() {
    for (path, text, expected) in [
        ("a.b", "12", "{'a':{'b':12}}"),
        ("a", "012", "{'a':'012'}"),
        ("a", "TRUE", "{'a':true}"),
        ("a", "'12'", "{'a':'12'}"),
        ("a", "", "{'a':''}"),
        ("a", "{x,1},b=null", "{'a':['x',1],'b':null}"),
        (r"a\.b", r"x\,y", "{'a.b':'x,y'}"),
        ("'a[1].b'", "x", "{'a':[null,{'b':'x'}]}"),
        ("a, literal: true", r"{1,\}", r"{'a':'{1,\\}'}"),
    ] {
        assert_eq!(values(&targeted(path, text, "{}")), expected, "{path}={text}");
    }
    for (path, text) in
        [("a", "x,y"), ("a", "{x"), ("'a[x]'", ""), ("'a[99999999]'", ""), ("s.x", ""), ("a..b", "")]
    {
        assert!(outcome(&targeted(path, text, "{s: 1}")).starts_with("failed: cannot set"), "{path}={text}");
    }
}

#[test]
fn a_target_path_beats_values_only_where_flux_lets_it() {
    assert_eq!(values(&targeted("a", "new", "{a: own}")), "{'a':'own'}");
    assert_eq!(values(&targeted("a.b", "new", "{a: {b: own}}")), "{'a':{'b':'new'}}");
    let entry = "{kind: ConfigMap, name: a, valuesKey: k, targetPath:";
    let several = local(&format!(
        "valuesFrom: [{entry} x}}, {entry} a.b}}, {entry} 'l[0]'}}]\nvalues: {{a: {{b: own}}, l: [own]}}"
    ))
    .with("apps/a.yaml", holder("ConfigMap", "a", "k", "new"));
    assert_eq!(values(&several), "{'a':{'b':'own'},'l':['new'],'x':'new'}");
}

#[test]
fn a_mask_in_a_config_map_is_no_alias() {
    let tree = applied(
        "postBuild: {substituteFrom: [{kind: Secret, name: v}]}",
        &format!("{LOCAL}\nvaluesFrom: [{{kind: ConfigMap, name: a}}]"),
    )
    .with(
        "clusters/prod/v.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: v}, stringData: {HOST: canary}}",
    )
    .with("apps/a.yaml", holder("ConfigMap", "a", "values.yaml", "host: ${HOST}\nport: 1"));
    assert!(plan(&tree).release().is_private);
    let masked = tree.set(|settings| settings.mask_secret_variables = true);
    assert_eq!(values(&masked), "{'host':'**SECRET**','port':1}");
    assert!(!plan(&masked).release().is_private);
}

#[test]
fn what_a_variable_file_gives_is_private() {
    let is_private = |values: &str| {
        let tree = applied(
            "postBuild: {substitute: {A: a}, substituteFrom: [{kind: ConfigMap, name: v}]}",
            &format!("{LOCAL}\n{values}"),
        )
        .with("vars.env", "TOKEN=canary")
        .with("vars.yaml", holder("ConfigMap", "a", "values.yaml", "k: v"))
        .set(|settings| settings.variable_files = vec!["vars.env".into(), "vars.yaml".into()]);
        plan(&tree).release().is_private
    };
    assert!(!is_private("values: {k: '${A}'}"));
    assert!(is_private("values: {k: '${A}-${TOKEN}'}"));
    assert!(is_private("values: {k: '${TOKEN^^}'}"));
    assert!(is_private("valuesFrom: [{kind: ConfigMap, name: a}]"));
}

#[test]
fn an_error_in_a_secret_quotes_none_of_it() {
    let tree = local("valuesFrom: [{kind: Secret, name: a}]")
        .with("apps/a.yaml", holder("Secret", "a", "values.yaml", "k: *canary"));
    let state = only_release(&tree.renderer()).state;
    assert!(
        matches!(&state, ReleaseState::Failed(error) if !error.render(false).contains("canary")),
        "{state:?}"
    );
}

#[test]
fn plans_are_the_same_unless_their_objects_may_differ() {
    let before = plan(&local("values: {a: 1, b: 2}"));
    assert!(before.same_as(&plan(&local("interval: 1h\nvalues:\n  b: 2\n  a: 1"))));
    for change in [
        "commonMetadata: {labels: {a: b}}",
        "postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]",
        "test: {enable: true}",
        "valuesFrom: [{kind: Secret, name: unknown}]",
    ] {
        assert!(!before.same_as(&plan(&local(&format!("values: {{a: 1, b: 2}}\n{change}")))), "{change}");
    }
    assert!(!before.same_as(&plan(&local("values: {a: 1, b: 2}").with("chart/templates/a.yaml", "a"))));
}

#[test]
fn history_follows_a_value_to_its_line() {
    let mut tree = local("valuesFrom: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]\nvalues: {own: 1}")
        .with("apps/kustomization.yaml", "resources: [release.yaml, a.yaml]\nconfigMapGenerator: [{name: b, files: [values.yaml], options: {disableNameSuffixHash: true}}]")
        .with("apps/values.yaml", "# The last word.\nk: 2\n")
        .with("apps/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  values.yaml: |\n    own: 0\n    k: 1\n");
    tree.options.history = true;
    let history = only_release(&tree.renderer()).history.unwrap();
    let changes = |path| {
        let changes = history.explain(Secrets::Show).fields(path).unwrap().remove(0).changes.into_iter();
        changes
            .map(|it| (it.blame.step, it.blame.place.map(|at| format!("{}:{}", at.path, at.line)).unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(changes("spec.values.own"), [(Step::Resource, "apps/release.yaml:7".into())]);
    assert_eq!(
        changes("spec.values.k"),
        [(Step::ValuesFrom, "apps/a.yaml:7".into()), (Step::ValuesFrom, "apps/values.yaml:2".into())]
    );
}

#[test]
fn substitution_does_not_move_the_lines_of_values() {
    let mut tree = applied("postBuild: {substitute: {V: a-long-text}}", &format!("{LOCAL}\nvaluesFrom: [{{kind: ConfigMap, name: a}}]"))
        .with("apps/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  values.yaml: |\n    v: ${V}\n    k: 1\n    l: 2\n");
    tree.options.history = true;
    let history = only_release(&tree.renderer()).history.unwrap();
    let field = history.explain(Secrets::Show).fields("spec.values.k").unwrap().remove(0);
    assert_eq!(
        field.changes[0].blame.place.as_ref().map(|at| (at.path.as_str(), at.line)),
        Some(("apps/a.yaml", 7))
    );
}

#[test]
fn an_error_in_a_generators_file_is_placed_there() {
    let tree = local("valuesFrom: [{kind: ConfigMap, name: b}]")
        .with("apps/kustomization.yaml", "resources: [release.yaml]\nconfigMapGenerator: [{name: b, files: [values.yaml=v.yaml], options: {disableNameSuffixHash: true}}]")
        .with("apps/v.yaml", "a: 1\nk: *gone\n");
    let state = only_release(&tree.renderer()).state;
    assert!(
        matches!(&state, ReleaseState::Failed(error) if error.to_string().contains("apps/v.yaml:2")),
        "{state:?}"
    );
}
