//! Exec plugins and KRM functions in a build. A recording script stands for docker.

use crate::programs::assert_holds;
use crate::support::{BINARY, Output, Workspace};

const BUILD: &str = "build --enable-alpha-plugins --enable-exec";

const BASE: &str = r#"
-- base/kustomization.yaml
namePrefix: p-
resources: [objects.yaml]
configMapGenerator: [{name: settings, literals: [a=b]}]
vars: [{name: POD, objref: {apiVersion: v1, kind: Pod, name: web}}]
-- base/objects.yaml
apiVersion: v1
kind: Pod
metadata: {name: web, annotations: {count: 1}}
spec:
  containers: [{name: main, image: old, args: [$(POD)], envFrom: [{configMapRef: {name: settings}}]}]
---
apiVersion: example.com/v1
kind: Odd
metadata: {name: odd, namespace: "n"}
spec:
  day: "2001-01-02"
  y: yes
  blank:
  long: a line that is long enough for the printer to fold it, since it goes on and on past the eightieth column
  script: "  indented\n# no comment\n\nend\n\n"
  tab: "a\tb # c"
  nested: [[1, {a: []}], {}]
"#;

/// A workspace whose kustomization lists `config.yaml` under `field`.
fn with_config(field: &str, config: &str) -> Workspace {
    let workspace = Workspace::new(BASE);
    let metadata = "buildMetadata: [originAnnotations, transformerAnnotations]\nsortOptions: {order: fifo}";
    workspace.write("kustomization.yaml", format!("resources: [base]\n{field}: [config.yaml]\n{metadata}"));
    workspace.write("config.yaml", config);
    workspace
}

fn with_plugin(field: &str, script: &str) -> Workspace {
    let config = "apiVersion: example.com/v1\nkind: Tool\nmetadata: {name: tool}\n\
                  argsOneLiner: a 'b c' $HOME;d\nargsFromFile: arguments\n";
    let workspace = with_config(field, config);
    workspace.write("arguments", " one two \n\nthree\n");
    workspace.script("plugins/example.com/v1/tool/Tool", script);
    workspace
}

fn with_function(field: &str, spec: &str, script: &str) -> Workspace {
    let config = format!(
        "apiVersion: example.com/v1\nkind: Function\nmetadata:\n  name: function\n  annotations:\n    \
         config.kubernetes.io/function: |\n      {spec}\nspec: {{enabled: yes}}\n"
    );
    let workspace = with_config(field, &config);
    workspace.script("function", script);
    workspace.script("bin/docker", r#"echo "$PWD: $*" >> "$LOG"; cat"#);
    workspace
}

const EXEC: &str = "exec: {path: ./function, args: [a, b c], envs: [A=1, B=2]}";

const GENERATED: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}}
stringData: {key: value}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {kustomize.config.k8s.io/behavior: merge, kustomize.config.k8s.io/needs-hash: 'true'}
data: {c: d}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}
";

#[test]
#[ignore = "needs kustomize"]
fn an_exec_plugin_is_called_as_by_kustomize() {
    let record = r#"cat "$1" >> "$LOG"; shift
        printf '<%s>' "$@" "$PWD" "$KUSTOMIZE_PLUGIN_CONFIG_ROOT" "$KUSTOMIZE_PLUGIN_CONFIG_STRING" >> "$LOG""#;
    let workspace = with_plugin("transformers", &format!("{record}\ntee -a \"$LOG\" | sed s/old/new/"));
    assert_holds(&workspace.same_as_kustomize(BUILD), &["image: new"]);
    let workspace = with_plugin("generators", &format!("{record}\ncat >> \"$LOG\"; cat generated"));
    workspace.write("generated", GENERATED);
    assert_holds(&workspace.same_as_kustomize(BUILD), &["name: token-", "c: d", "name: plain\n"]);
}

#[test]
#[ignore = "needs kustomize"]
fn an_exec_function_is_called_as_by_kustomize() {
    let record = r#"printf '<%s>' "$@" "$PWD" "$A" "$B" >> "$LOG"; tee -a "$LOG""#;
    let workspace = with_function("transformers", EXEC, &format!("{record} | sed s/old/new/"));
    assert_holds(&workspace.same_as_kustomize(&format!("{BUILD} -e B=3")), &["image: new"]);
    let workspace = with_function("generators", EXEC, &format!("{record} > /dev/null; cat generated"));
    workspace.write("generated", GENERATED);
    assert_holds(&workspace.same_as_kustomize(BUILD), &["name: token-", "c: d"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_transformer_may_rename_add_delete_and_forget() {
    let add = r"cat; printf -- '---\n{apiVersion: v1, kind: Service, metadata: {name: new}}\n'";
    for script in
        [add, "sed 's/^  name: p-odd/  name: renamed/'", "sed /internal.config/d", "sed '/^---/,$d'"]
    {
        with_plugin("transformers", script).same_as_kustomize(BUILD);
    }
    for script in ["sed 's/^    name: p-settings/    name: renamed/'", "echo ---; cat"] {
        with_function("transformers", EXEC, script).same_as_kustomize(BUILD);
    }
    with_function("validators", EXEC, "true").same_as_kustomize(BUILD);
    for field in ["generators", "transformers"] {
        with_function(field, EXEC, "false").same_as_kustomize("build --enable-alpha-plugins");
    }
}

#[test]
fn a_date_passes_through_a_plugin_untouched() {
    let workspace = with_plugin("transformers", "cat");
    workspace.write(
        "base/objects.yaml",
        workspace.read("base/objects.yaml").replace("\"2001-01-02\"", "2001-01-02"),
    );
    let output = workspace.ours(BUILD);
    assert_holds(&output.stderr, &["warning[respelt-value]"]);
    assert_holds(&output.success(), &["day: \"2001-01-02\"\n"]);
}

const CONTAINER: &str = "container: {image: 'tool:1', network: true, envs: [B=1, A=2, HOME], \
                         mounts: [{type: bind, src: ./base, dst: /in}]}";
const CONTAINER_FLAGS: &str =
    "--network --network-name x --mount type=bind,src=/data,dst=/out,rw=true -e A=3";

#[test]
fn a_container_gets_only_what_was_allowed() {
    let workspace = with_function("transformers", "container: {image: 'tool:1'}", "");
    workspace.ours("build --enable-alpha-plugins --network").success();
    let run = "run --rm -i -a STDIN -a STDOUT -a STDERR";
    let (user, logs) = (
        "--user nobody --security-opt=no-new-privileges",
        "-e LOG_TO_STDERR=true -e STRUCTURED_RESULTS=true",
    );
    assert_eq!(workspace.take_log(), format!(": {run} --network none {user} {logs} tool:1\n"));

    let workspace = with_function("transformers", CONTAINER, "");
    assert_holds(&workspace.ours(BUILD).failure(), &["`--network`", "config.yaml:7"]);
    workspace.ours(&format!("{BUILD} {CONTAINER_FLAGS}")).success();
    let mounts =
        "--mount type=bind,source=/base,target=/in,readonly --mount type=bind,source=/data,target=/out";
    assert_eq!(
        workspace.take_log(),
        format!(": {run} --network host {user} {mounts} -e A=3 -e B=1 {logs} -e HOME tool:1\n")
    );
}

#[test]
#[ignore = "needs kustomize"]
fn docker_is_called_as_by_kustomize() {
    with_function("transformers", CONTAINER, "")
        .same_as_kustomize(&format!("{BUILD} {CONTAINER_FLAGS} --as-current-user"));
}

#[test]
fn no_text_becomes_an_option_of_docker() {
    for (spec, words) in [
        ("{image: --privileged}", "take it for an option"),
        ("{image: a, mounts: [{type: bind, src: a/../.., dst: /a}]}", "in or below"),
        ("{image: a, mounts: [{type: bind, src: /a, dst: /a}]}", "in or below"),
        ("{image: a, mounts: [{type: bind, src: a, dst: '/a,source=/b'}]}", "several options"),
    ] {
        let workspace = with_function("generators", &format!("container: {spec}"), "");
        assert_holds(&workspace.ours(BUILD).failure(), &[words, "config.yaml:7"]);
        assert_eq!(workspace.take_log(), "");
    }
}

#[test]
fn nothing_runs_without_its_flag_and_nothing_is_skipped_in_silence() {
    let workspace = with_function("transformers", EXEC, r#"echo ran > "$LOG""#);
    assert_holds(
        &workspace.ours("build --enable-exec").failure(),
        &["`--enable-alpha-plugins`", "config.yaml:1:1"],
    );
    let Output { status, stdout, stderr } =
        workspace.ours("build --enable-alpha-plugins --enable-exec=false");
    assert_holds(&stderr, &["warning[skipped-function]", "`--enable-exec`", "config.yaml:1:1"]);
    assert_eq!((status, stdout.matches("\nkind:").count()), (0, 3));
    assert_eq!(workspace.take_log(), "");
    assert_holds(&with_function("generators", "{}", "").ours(BUILD).stderr, &["warning[skipped-function]"]);
}

#[test]
fn a_failing_program_speaks_for_itself() {
    let error = with_plugin("generators", "echo 'no key to decrypt with' >&2; exit 3").ours(BUILD).failure();
    assert_holds(
        &error,
        &["tool/Tool` failed (exit status: 3)", "no key to decrypt with", "config.yaml:1:1"],
    );
    let report = "echo '{kind: ResourceList, items: [], results: [{message: too few replicas}]}'; exit 1";
    assert_holds(&with_function("validators", EXEC, report).ours(BUILD).failure(), &["too few replicas"]);
    let error = with_function("generators", "exec: {path: ./absent}", "").ours(BUILD).failure();
    assert_holds(&error, &["cannot run `./absent`", "config.yaml:1:1"]);
    assert_holds(
        &with_function("transformers", EXEC, "echo careful >&2; cat").ours(BUILD).stderr,
        &["careful"],
    );
}

#[test]
fn a_signal_leaves_no_temporary_directory() {
    let workspace = with_plugin("generators", "kill $PPID; while kill -0 $PPID; do sleep 0.1; done");
    let status = workspace.program(BINARY, BUILD).status().expect("the binary can be started");
    assert_eq!((status.code(), workspace.names_in("tmp")), (None, Vec::new()));
}

#[test]
fn bad_output_is_placed_but_not_shown() {
    let error = with_plugin("generators", "echo 'password: hunter2'").ours(BUILD).failure();
    assert_holds(&error, &["no `kind`", "<output of plugins/example.com/v1/tool/Tool>:1:1", "config.yaml:1"]);
    assert!(!error.contains("hunter2"), "{error}");
    let error = with_plugin("transformers", "cat > seen; cat seen; echo ---; cat seen").ours(BUILD).failure();
    assert_holds(&error, &["prints Pod p-web twice"]);
}

#[test]
fn a_missing_or_go_plugin_is_explained() {
    let workspace =
        with_config("generators", "{apiVersion: example.com/v1, kind: Tool, metadata: {name: a}}");
    workspace.write("plugins/other", "");
    assert_holds(&workspace.ours(BUILD).failure(), &["put it at `plugins/example.com/v1/tool/Tool`"]);
    workspace.write("plugins/example.com/v1/tool/Tool.so", "");
    assert_holds(&workspace.ours(BUILD).failure(), &["Tool.so` is a Go plugin", "config.yaml:1:1"]);
    workspace.write("config.yaml", "{apiVersion: ../bin, kind: Tool, metadata: {name: a}}");
    assert_holds(&workspace.ours(BUILD).failure(), &["leads out of the plugin home"]);
}

#[test]
fn a_validator_may_only_label() {
    let label = r"awk '{ print } /^metadata:/ { print ";
    let workspace = with_plugin("validators", &format!("{label} \"  labels: {{validated-by: tool}}\" }}'"));
    assert_eq!(workspace.ours(BUILD).success().matches("validated-by: tool").count(), 3);
    assert_holds(&with_plugin("validators", "sed s/old/new/").ours(BUILD).failure(), &["changes Pod p-web"]);
}

#[test]
fn a_base_that_ran_a_plugin_is_built_each_time() {
    let workspace = Workspace::new(
        "
-- kustomization.yaml
resources: [a, b]
-- a/kustomization.yaml
resources: [../middle]
-- b/kustomization.yaml
resources: [../middle]
-- middle/kustomization.yaml
resources: [../base]
-- base/kustomization.yaml
generators: ['{apiVersion: v1, kind: Count, metadata: {name: count}}']",
    );
    let count =
        r#"echo >> "$LOG"; echo "{apiVersion: v1, kind: Pod, metadata: {name: run-$(($(wc -l < "$LOG")))}}""#;
    workspace.script("plugins/v1/count/Count", count);
    assert_holds(&workspace.ours(BUILD).success(), &["run-1", "run-2"]);
}

#[test]
fn the_hash_of_another_kind_ignores_layout_and_warns() {
    let workspace = with_plugin("generators", "cat generated");
    let build = |comment: &str, value: &str| {
        let metadata = "{name: a, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}}";
        workspace.write(
            "generated",
            format!("{comment}apiVersion: v1\nkind: Sealed\nmetadata: {metadata}\nspec: {value}"),
        );
        let output = workspace.ours(BUILD);
        assert_holds(&output.stderr, &["warning[plugin-hash]"]);
        output.success().lines().find(|line| line.starts_with("  name: a-")).expect("a suffix").to_owned()
    };
    assert_eq!(build("", "x"), build("# comment\n", "'x'"));
    assert_ne!(build("", "x"), build("", "z"));
}

#[test]
fn a_large_input_does_not_block_and_keeps_its_places() {
    let workspace = with_function("transformers", EXEC, "cat");
    workspace.write("base/kustomization.yaml", "resources: [objects.yaml]");
    let large = "x".repeat(1 << 20);
    workspace.write(
        "base/objects.yaml",
        format!("apiVersion: v1\nkind: Odd\nmetadata: {{name: a}}\nday: 2001-01-02\nlarge: {large}"),
    );
    let output = workspace.ours(BUILD);
    assert_holds(&output.stderr, &["[respelt-value]", "base/objects.yaml:4:6"]);
    assert!(output.success().contains(&large));
}

#[test]
fn a_mount_cannot_follow_a_link_out_of_the_directory() {
    let workspace = with_function(
        "generators",
        "container: {image: a, mounts: [{type: bind, src: link/x, dst: /a}]}",
        "",
    );
    let outside = Workspace::new("");
    std::os::unix::fs::symlink(outside.path(""), workspace.path("link")).unwrap();
    assert_holds(&workspace.ours(BUILD).failure(), &["links out of"]);
    assert_eq!(workspace.take_log(), "");
}

#[test]
fn a_list_without_items_is_an_error_with_its_results() {
    let script = "cat > /dev/null; echo '{kind: ResourceList, results: [{message: too large}]}'";
    let workspace = with_function("transformers", EXEC, script);
    assert_holds(&workspace.ours(BUILD).failure(), &["without `items`", "too large"]);
}

#[test]
fn what_a_function_says_on_stderr_stays_text() {
    for ending in ["cat", "exit 1"] {
        let script = format!(r"printf 'one\n::error::two\033[2J\n' >&2; {ending}");
        let stderr = with_function("transformers", EXEC, &script).ours(BUILD).stderr;
        assert_holds(&stderr, &["one\n", r":error::two\u{1b}[2J"]);
        assert!(stderr.lines().all(|line| !line.trim_start().starts_with("::")), "{stderr}");
    }
}

/// Values of `argsOneLiner`, and the arguments that they give.
const ONE_LINERS: [(&str, &str); 8] = [
    (r#""s/\./x/""#, "[s/./x/]"),
    (r#"a "" b ''"#, "[a][b]"),
    ("url#frag b\nc", "[url]"),
    (r##"'a#b' "#c" \#d # e 'f"##, "[a#b][#c][#d]"),
    (r#"'a\' "b\"c" "d'e" f\ g"#, r#"[a\][b"c][d'e][f g]"#),
    ("a\u{a0}b\t\r\nc", "[a][b][c]"),
    ("a\\\nb", "[a\nb]"),
    (r#"a"b c"'d' e\"#, "[ab cd][e]"),
];

fn with_one_liner(line: &str) -> Workspace {
    let config = serde_json::json!({
        "apiVersion": "example.com/v1", "kind": "Tool", "metadata": {"name": "tool"}, "argsOneLiner": line,
    });
    let workspace = with_config("generators", &config.to_string());
    workspace.script("plugins/example.com/v1/tool/Tool", r#"shift; printf '[%s]' "$@" >> "$LOG""#);
    workspace
}

#[test]
fn a_one_liner_is_split_by_kustomizes_rules() {
    for (line, arguments) in ONE_LINERS {
        let workspace = with_one_liner(line);
        workspace.ours(BUILD).success();
        assert_eq!(workspace.take_log(), arguments);
    }
    assert_holds(&with_one_liner("a 'b").ours(BUILD).failure(), &["ends inside quotes"]);
}

#[test]
#[ignore = "needs kustomize"]
fn kustomize_splits_a_one_liner_alike() {
    for (line, _) in ONE_LINERS {
        with_one_liner(line).same_as_kustomize(BUILD);
    }
}
