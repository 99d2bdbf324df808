//! Helm charts: the calls against a recording script, and the results against helm and kustomize.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

const CHART: &str = r#"
-- charts/demo/Chart.yaml
apiVersion: v2
name: demo
version: 1.0.0
-- charts/demo/values.yaml
limits: {cpu: 100m, memory: 1Gi}
port: "80"
zones: {}
-- charts/demo/crds/crd.yaml
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: workers.example.com}}
-- charts/demo/templates/hook.yaml
{apiVersion: v1, kind: Pod, metadata: {name: {{ .Release.Name }}-hook, namespace: {{ .Release.Namespace }},
  annotations: {helm.sh/hook: test}}}
-- charts/demo/templates/worker.yaml
apiVersion: example.com/v1
kind: Worker
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  values: {{ omit .Values "unused" | toJson }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  extra: {{ .Capabilities.APIVersions.Has "extra/v1" }}
"#;

fn with_chart(kustomization: &str) -> Workspace {
    let workspace = Workspace::new(CHART);
    workspace.write("kustomization.yaml", kustomization);
    workspace
}

/// Puts a script in helm's place. It logs its arguments, and does `then` unless asked for its version.
fn with_script(kustomization: &str, then: &str) -> Workspace {
    let workspace = with_chart(kustomization);
    let log = r#"echo "$*" | sed 's/-f [^ ]*/-f FILE/g' >> "$LOG""#;
    workspace.script("bin/helm", &format!("[ $1 = version ] && exec echo v3.19.0\n{log}\n{then}"));
    workspace
}

const PRINT_OBJECT: &str = r#"echo "{apiVersion: v1, kind: Pod, metadata: {name: $2-$5}}""#;

#[test]
fn a_chart_needs_the_flag() {
    let workspace = with_script("helmCharts:\n- name: demo", "");
    for args in ["build", "build --enable-helm=false", "build --enable-helm --enable-helm=0"] {
        assert_holds(&workspace.ours(args).failure(), &["`--enable-helm`", "kustomization.yaml:2:3"]);
    }
    assert_eq!(workspace.take_log(), "");
    workspace.ours("build --enable-helm=true").success();
}

#[test]
fn fields_beat_flags() {
    let workspace = with_script(
        "helmCharts: [{name: demo, releaseName: r, namespace: ns, nameTemplate: t, kubeVersion: '1.30',
          apiVersions: [a/v1, b/v1], includeCRDs: true, skipTests: true, skipHooks: true, devel: true,
          additionalValuesFiles: [charts/demo/values.yaml]}]",
        "",
    );
    let args = "build --enable-helm --helm-kube-version 1.20 --helm-api-versions c/v1 --helm-debug";
    workspace.ours(args).success();
    assert_eq!(
        workspace.take_log(),
        "template r /charts/demo --namespace ns --name-template t -f FILE -f FILE --api-versions a/v1 \
         --api-versions b/v1 --kube-version 1.30 --include-crds --skip-tests --no-hooks --debug --devel\n"
    );
    workspace.write("kustomization.yaml", "helmCharts: [{name: demo}]");
    workspace.ours(args).success();
    assert_eq!(
        workspace.take_log(),
        "template --generate-name /charts/demo -f FILE --api-versions c/v1 --kube-version 1.20 --debug\n"
    );
}

#[test]
fn no_text_becomes_an_option() {
    let fields = ["name", "version", "repo", "releaseName", "namespace", "nameTemplate", "kubeVersion"];
    let entries = fields.map(|field| format!("{field}: --post-renderer=x"));
    let workspace = with_script("", "");
    for entry in entries.iter().map(String::as_str).chain(["apiVersions: [--post-renderer=x]"]) {
        workspace.write("kustomization.yaml", format!("helmCharts: [{{name: demo, {entry}}}]"));
        assert_holds(&workspace.ours("build --enable-helm").failure(), &["would take it for an option"]);
    }
    workspace.write("kustomization.yaml", "namespace: --debug\nhelmCharts: [{name: demo}]");
    assert_holds(&workspace.ours("build --enable-helm").failure(), &["kustomization.yaml:1:12"]);
    assert_eq!(workspace.take_log(), "");
}

#[test]
fn a_base_is_rendered_once_for_each_namespace() {
    let workspace = with_script("resources: [a, b, c]", PRINT_OBJECT);
    for (name, namespace) in [("a", "east"), ("b", "west"), ("c", "east")] {
        let overlay = format!("{{namespace: {namespace}, namePrefix: {name}-, resources: [../middle]}}");
        workspace.write(&format!("{name}/kustomization.yaml"), overlay);
    }
    workspace.write("middle/kustomization.yaml", "resources: [../base]");
    workspace.write("base/kustomization.yaml", "helmCharts: [{name: demo, releaseName: r}]");
    workspace.write("base/charts/demo/values.yaml", "");
    let output = workspace.ours("build --enable-helm --threads 1").success();
    assert_holds(&output, &["name: a-r-east", "name: b-r-west", "name: c-r-east"]);
    assert_eq!(workspace.take_log().lines().count(), 2);
}

#[test]
fn charts_render_side_by_side_and_join_in_order() {
    // Each call waits for the other to have started.
    let wait =
        r#"i=0; until [ $(wc -l < "$LOG") = 2 ]; do i=$((i+1)); [ $i = 600 ] && exit 1; sleep 0.1; done"#;
    let workspace = with_script(
        "namespace: ns\nsortOptions: {order: fifo}\nhelmCharts: [{name: demo, releaseName: z}, {name: demo, releaseName: a}]",
        &format!("{wait}\n{PRINT_OBJECT}"),
    );
    let output = workspace.ours("build --enable-helm --threads 2").success();
    assert_eq!(
        output.lines().filter(|line| line.contains("name:")).collect::<String>(),
        "  name: z-ns  name: a-ns"
    );
}

#[test]
fn a_missing_or_old_helm_is_named() {
    let workspace = with_chart("helmCharts:\n- name: demo");
    let error = workspace.ours("build --enable-helm --helm-command bin/absent").failure();
    assert_holds(&error, &["cannot run `bin/absent`", "kustomization.yaml:2:3"]);
    workspace.script("bin/helm", "echo 'Client: v2.17.0+ga690bad'");
    assert_holds(&workspace.ours("build --enable-helm").failure(), &["helm 3 or 4", "v2.17.0"]);
}

#[test]
fn a_failed_pull_leaves_nothing_and_shows_no_password() {
    let workspace = with_script(
        "helmCharts: [{name: other, version: 1.0.0, repo: 'http://me:hunter2@127.0.0.1:1/charts'}]",
        r#"mkdir "$4/other"; echo "Error: cannot reach $6" >&2; exit 1"#,
    );
    let error = workspace.ours("build --enable-helm").failure();
    assert_holds(
        &error,
        &["`helm pull` failed", "cannot reach http://***@127.0.0.1:1/charts", "kustomization.yaml:1"],
    );
    assert!(!error.contains("hunter2"), "{error}");
    assert_eq!(workspace.names_in("charts"), ["demo"]);
}

#[test]
#[ignore = "needs git"]
fn a_remote_base_keeps_its_charts_inside_its_repository() {
    let workspace = with_script("", "");
    let home = workspace.path("charts").display().to_string();
    let chart = "helmCharts: [{name: demo, valuesFile: kustomization.yaml}]";
    workspace.write("repo/kustomization.yaml", format!("{chart}\nhelmGlobals: {{chartHome: '{home}'}}"));
    for args in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm base"] {
        Output::of(&mut workspace.program("git", &format!("-C repo {args}"))).success();
    }
    let error =
        workspace.ours(&format!("build --enable-helm file://{}", workspace.path("repo").display())).failure();
    assert_holds(&error, &["leads outside the repository"]);
}

#[test]
fn an_oci_chart_is_pulled_by_its_reference() {
    let workspace = with_chart("helmCharts: [{name: other, version: 1.0.0, repo: 'oci://127.0.0.1:1/x/'}]");
    workspace.script(
        "bin/helm",
        r#"case $1 in version) echo v4.0.0;; pull) mkdir "$4/other"; shift 4; echo "$*" > "$LOG";; esac"#,
    );
    workspace.ours("build --enable-helm").success();
    assert_eq!(workspace.take_log(), "oci://127.0.0.1:1/x/other --version 1.0.0\n");
    assert_eq!(workspace.names_in("charts/other-1.0.0"), ["other"]);
}

#[test]
fn debug_output_leaves_out_secrets() {
    let workspace = with_script(
        "helmCharts: [{name: demo}]",
        r#"printf -- '---\nkind: Secret\ndata: hunter2\n---\nkind: Broken\n'; exit 1"#,
    );
    let error = workspace.ours("build --enable-helm --helm-debug").failure();
    assert!(error.contains("kind: Broken") && !error.contains("hunter2"), "{error}");
}

#[test]
fn the_load_restrictor_holds_for_values_and_charts() {
    let workspace = with_script("", "");
    workspace.write("app/charts/own/values.yaml", "");
    workspace.write("charts/bare/Chart.yaml", "");
    for chart in [
        "helmCharts: [{name: own, valuesFile: ../charts/demo/values.yaml}]",
        "helmCharts: [{name: own, additionalValuesFiles: [../charts/demo/values.yaml]}]",
        "helmCharts: [{name: demo}]\nhelmGlobals: {chartHome: ../charts}",
        "helmCharts: [{name: bare}]\nhelmGlobals: {chartHome: ../charts}",
        "helmCharts: [{name: ../../new, repo: 'http://127.0.0.1:1'}]",
    ] {
        workspace.write("app/kustomization.yaml", chart);
        assert_holds(&workspace.ours("build app --enable-helm").failure(), &["outside the kustomization's"]);
    }
    assert_eq!(workspace.take_log(), "");
}

#[test]
#[ignore = "needs kustomize, helm and helm4"]
fn every_form_of_a_chart_matches_kustomize() {
    let workspace = with_chart(
        r#"
namespace: shop
namePrefix: p-
buildMetadata: [originAnnotations]
helmCharts:
- {name: demo, releaseName: a, includeCRDs: true, skipTests: true, valuesInline: {port: '81', limits: {cpu: 1}}}
- {name: demo, releaseName: b, namespace: own, valuesFile: v.yaml, additionalValuesFiles: [more.yaml], skipHooks: true}
- {name: demo, releaseName: c, valuesFile: v.yaml, valuesMerge: merge, valuesInline: {port: 1, new: yes}}
- {name: demo, releaseName: d, valuesMerge: replace, valuesInline: {limits: {cpu: null}}, kubeVersion: 1.29.0}
- {name: demo, releaseName: e, valuesFile: v.yaml, valuesInline: {limits: {$patch: replace, gpu: 1}, two: {c: 2}}}
helmChartInflationGenerator:
- {chartName: demo, releaseName: f, valuesLocal: {port: 82}}
generators:
- "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: demo, releaseName: g}"
"#,
    );
    workspace.write(
        "v.yaml",
        "port: 90\nenabled: false\nlimits: &l {memory: 2Gi}\nmany:\n  <<: [*l]\nlist: [*l]\n",
    );
    workspace.write("more.yaml", "port: 91\n");
    for helm in ["helm", "helm4"] {
        let output = workspace.same_as_kustomize(&format!(
            "build --enable-helm --helm-command {helm} --helm-kube-version 1.30.0 --helm-api-versions extra/v1"
        ));
        assert_eq!(output.matches("kind: Worker").count(), 7);
    }
}

#[test]
#[ignore = "needs helm"]
fn values_reach_helm_whole_and_warn_only_if_the_templates_show_them() {
    let workspace =
        with_chart("helmCharts: [{name: demo, valuesInline: {unused: {a: null}, zones: [east]}}]");
    let output = workspace.ours("build --enable-helm --strict");
    assert_holds(&output.success(), &["zones:\n    - east"]);

    workspace.write("v.yaml", "enabled: no\nsize: &size 2\ncopy: *size\n");
    workspace.write(
        "kustomization.yaml",
        "helmCharts:\n- name: demo\n  valuesFile: v.yaml\n  valuesInline:\n    port: null",
    );
    let Output { stdout, stderr, .. } = workspace.ours("build --enable-helm");
    assert_holds(&stderr, &["[dropped-null]", "kustomization.yaml:5:11", "[retyped-value]", "v.yaml:1:10"]);
    assert_holds(&stderr, &["[dropped-alias]", "v.yaml:3:1"]);
    assert_holds(&stdout, &["enabled: false", "copy: 2"]);
    assert!(!stdout.contains("port:"), "{stdout}");

    workspace.write("v.yaml", "a: &a {x: {kept: 1}}\nb: {<<: [*a]}\n");
    workspace.write(
        "kustomization.yaml",
        "helmCharts: [{name: demo, valuesFile: v.yaml, valuesInline: {b: {x: {new: 1}}}}]",
    );
    assert_holds(&workspace.ours("build --enable-helm").stderr, &["[dropped-alias]"]);

    workspace.write("v.yaml", "a: &a {x: 1}\nb: *a\n");
    let entry = "name: demo, valuesFile: v.yaml, valuesMerge: merge, valuesInline: {b: {z: 2}, port: null}";
    workspace.write("kustomization.yaml", format!("helmCharts: [{{{entry}}}]"));
    let output = workspace.ours("build --enable-helm --strict --verbose");
    assert_holds(&output.stderr, &["note[shape]", "v.yaml:2:1"]);
    assert_holds(&output.success(), &["x: 1", "z: 2"]);
}

#[test]
#[ignore = "needs helm"]
fn the_last_of_a_repeated_value_wins_as_in_helm() {
    for (merge, code) in [("override", "note[whole-input]"), ("merge", "warning[repeated-key]")] {
        let entry =
            format!("name: demo, valuesFile: v.yaml, valuesInline: {{port: 1}}, valuesMerge: {merge}");
        let workspace = with_chart(&format!("helmCharts: [{{{entry}}}]"));
        workspace.write("v.yaml", "size: 1\nsize: 2\n");
        let output = workspace.ours("build --enable-helm --verbose");
        assert_holds(&output.stderr, &[code, "v.yaml:2:"]);
        assert_holds(&output.success(), &["size: 2"]);
    }
}

#[test]
#[ignore = "needs helm"]
fn an_inline_key_keeps_its_spelling() {
    let output =
        with_chart("helmCharts: [{name: demo, valuesInline: {zones: {y: 1}}}]").ours("build --enable-helm");
    assert_holds(&output.stderr, &["warning[respelt-value]"]);
    assert_holds(&output.success(), &["\"y\": 1"]);
}

#[test]
fn a_null_in_the_inline_values_reaches_helm() {
    let print_nulls = r#"for arg; do case $last in -f) file=$arg;; esac; last=$arg; done
echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {nulls: '$(grep null "$file" | tr -d ' \n')'}}""#;
    let workspace =
        with_script("helmCharts: [{name: demo, valuesInline: {limits: {cpu: null}}}]", print_nulls);
    let output = workspace.ours("build --enable-helm");
    assert_holds(&output.stderr, &["warning[dropped-null]", "kustomization.yaml:1:"]);
    assert_holds(&output.success(), &["nulls: cpu:null"]);
}

#[test]
fn an_object_with_no_namespace_gets_that_of_its_release() {
    let objects = "cat <<END
{apiVersion: v1, kind: Pod, metadata: {name: bare}}
---
{apiVersion: v1, kind: Pod, metadata: {name: placed, namespace: own}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: wide}}
END";
    let workspace = with_script("", objects);
    for (kustomization, namespace) in [
        ("namespace: shop\nhelmCharts: [{name: demo}]", "shop"),
        ("namespace: shop\nhelmCharts: [{name: demo, namespace: cache}]", "cache"),
        ("helmCharts: [{name: demo, namespace: cache}]", "cache"),
    ] {
        workspace.write("kustomization.yaml", kustomization);
        let output = workspace.ours("build --enable-helm --verbose");
        assert_eq!(
            output.stderr.matches("warning[chart-namespace]").count(),
            1,
            "{kustomization}: {output:?}"
        );
        let bare = format!("name: bare\n  namespace: {namespace}\n");
        assert_holds(&output.success(), &[&bare, "name: placed\n  namespace: own\n", "name: wide\n---"]);
    }
    workspace.write("kustomization.yaml", "helmCharts: [{name: demo}]");
    assert_eq!(workspace.ours("build --enable-helm --strict").success().matches("namespace:").count(), 1);
}

#[test]
fn a_kustomization_may_put_its_own_object_in_the_place_of_a_charts() {
    let deletion = "{apiVersion: v1, kind: Pod, metadata: {name: a}, $patch: delete}";
    let fields = format!(
        "resources: [own.yaml]\nhelmCharts: [{{name: demo, namespace: shop}}]\npatches: [patch: '{deletion}']"
    );
    let workspace = with_script(&fields, "echo '{apiVersion: v1, kind: Pod, metadata: {name: a}}'");
    let own = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  namespace: shop\nspec: {}\n";
    workspace.write("own.yaml", own);
    assert_eq!(workspace.ours("build --enable-helm --strict").success(), own);

    workspace.write(
        "base/kustomization.yaml",
        "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: demo, namespace: shop}]",
    );
    workspace
        .write("kustomization.yaml", format!("resources: [base, own.yaml]\npatches: [patch: '{deletion}']"));
    assert_eq!(
        workspace.ours("build --enable-helm --strict --load-restrictor LoadRestrictionsNone").success(),
        own
    );
}

#[test]
fn the_last_of_a_charts_repeated_keys_wins() {
    let object = "echo '{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: first, app: last}}}'";
    let workspace = with_script("helmCharts: [{name: demo}]", object);
    assert_holds(
        &workspace.ours("build --enable-helm --strict").success(),
        &["labels:\n    app: last\n  name"],
    );
    assert_holds(&workspace.ours("check --enable-helm --portable").stdout, &["error[whole-input]"]);
}

#[test]
fn a_generator_may_merge_into_or_replace_an_object_of_its_own_chart() {
    let object = "echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: chart}}'";
    let workspace = with_script("", object);
    for (behavior, data) in [("merge", "data:\n  a: chart\n  b: own\n"), ("replace", "data:\n  b: own\n")] {
        let generator = format!("{{name: settings, behavior: {behavior}, literals: [b=own]}}");
        workspace.write(
            "kustomization.yaml",
            format!("helmCharts: [{{name: demo}}]\nconfigMapGenerator: [{generator}]"),
        );
        assert_holds(&workspace.ours("build --enable-helm --strict").success(), &[data]);
        assert_holds(&workspace.ours("check --enable-helm --portable").stdout, &["error[needless-conflict]"]);
    }
}

#[test]
fn each_chart_gets_its_own_api_versions() {
    let workspace = with_script(
        "helmCharts: [{name: demo, releaseName: a, apiVersions: [a/v1]}, {name: demo, releaseName: b}]",
        "",
    );
    workspace.ours("build --enable-helm --threads 1").success();
    assert_eq!(
        workspace.take_log(),
        "template a /charts/demo -f FILE --api-versions a/v1\ntemplate b /charts/demo -f FILE\n"
    );
}

#[test]
#[ignore = "needs helm"]
fn helm_speaks_for_itself() {
    let workspace = with_chart("helmCharts:\n- {name: demo, additionalValuesFiles: ['a,b.yaml']}");
    std::fs::remove_file(workspace.path("charts/demo/values.yaml")).expect("the file exists");
    workspace.write("a,b.yaml", "port: 7");
    assert_holds(&workspace.ours("build --enable-helm").success(), &["port: 7"]);
    workspace.write("a,b.yaml", "port: [");
    let error = workspace.ours("build --enable-helm").failure();
    assert_holds(&error, &["`helm template` failed", "failed to parse a,b.yaml", "kustomization.yaml:2:3"]);
}

/// Serves the workspace's `repo` on loopback until the tests end, and returns its URL.
fn serve(workspace: &Workspace) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    let root = workspace.path("repo");
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let name = request.split(' ').nth(1).unwrap_or_default().trim_start_matches('/');
            let (status, body) = std::fs::read(root.join(name)).map_or((404, Vec::new()), |body| (200, body));
            let head =
                format!("HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    url
}

#[test]
#[ignore = "needs kustomize, helm and helm4"]
fn a_chart_is_pulled_from_a_repository_once() {
    for helm in ["helm", "helm4"] {
        let workspace = Workspace::new(CHART);
        let url = serve(&workspace);
        for args in ["package charts/demo -d repo", "repo index repo"] {
            Output::of(&mut workspace.program(helm, args)).success();
        }
        let chart = |release, version| {
            format!("- {{name: demo, repo: '{url}', releaseName: {release}, version: {version}}}\n")
        };
        let args = format!("build app --enable-helm --helm-command {helm}");

        workspace.write("app/kustomization.yaml", format!("helmCharts:\n{}", chart("a", "2.0.0")));
        assert_holds(&workspace.ours(&args).failure(), &["pull` failed", "\"2.0.0\" not found"]);
        assert_eq!(workspace.names_in("app"), ["kustomization.yaml"]);

        workspace.write(
            "app/kustomization.yaml",
            format!("helmCharts:\n{}{}", chart("a", "1.0.0"), chart("b", "1.0.0")),
        );
        let pulled = workspace.ours(&args).success();
        assert_eq!(workspace.names_in("app"), ["charts", "kustomization.yaml"]);
        assert_eq!(workspace.names_in("app/charts/demo-1.0.0"), ["demo"]);
        std::fs::remove_dir_all(workspace.path("repo")).expect("the repository exists");
        assert_eq!(workspace.same_as_kustomize(&args), pulled);
    }
}

#[test]
fn an_object_with_no_namespace_follows_the_renamed_objects_of_a_release() {
    let kustomization = "resources: [a.yaml]\nnamePrefix: p-\nhelmCharts: [{name: demo, namespace: cache}]";
    let workspace =
        with_script(kustomization, "echo '{apiVersion: v1, kind: Service, metadata: {name: web}}'");
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i}, \
                   spec: {defaultBackend: {service: {name: web}}}}";
    let route = "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r}, \
                 spec: {rules: [{backendRefs: [{name: web}]}]}}";
    workspace.write("a.yaml", format!("{ingress}\n---\n{route}"));
    assert_eq!(workspace.ours("build --enable-helm").success().matches("name: p-web\n").count(), 3);
    workspace.write("a.yaml", ingress.replace("{name: i}", "{name: i, namespace: shop}"));
    assert_holds(&workspace.ours("build --enable-helm").success(), &["      name: web\n"]);
    let own = "{apiVersion: v1, kind: Service, metadata: {name: web}}";
    workspace.write("a.yaml", format!("{ingress}\n---\n{own}"));
    assert_holds(&workspace.ours("build --enable-helm").success(), &["      name: p-web\n"]);
}
