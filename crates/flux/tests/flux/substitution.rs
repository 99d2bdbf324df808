//! Substitution in objects: types, opt-outs, places and secrets.

use std::sync::Arc;

use krustomize_flux::{Renderer, Settings, Variables};
use krustomize_yaml::Node;

use crate::support::{Tree, config_map, kustomization, tree};

/// An object `it` whose `spec` starts on line 5.
fn object(spec: &str, variables: &str) -> Tree {
    let spec: String = spec.lines().map(|line| format!("  {line}\n")).collect();
    tree("")
        .with("app/it.yaml", format!("apiVersion: x/v1\nkind: Thing\nmetadata: {{name: it}}\nspec:\n{spec}"))
        .spec(&format!("postBuild:\n  substitute: {{{variables}}}"))
}

#[test]
fn the_text_decides_the_type() {
    let run = object(
        "number: ${n}\nflag: ${f}\nlist: ${l}\nblank: ${e}\ntext: ${q}${n}${q}\n${k}: key\nkept: ['1', 'yes', 2]",
        r#"n: '0x10', f: 'yes', l: '[a, b]', e: '', q: '"', k: name"#,
    )
    .app();
    assert_eq!(
        run.json("it", "/spec"),
        r#"{"blank":null,"flag":true,"kept":["1","yes",2],"list":["a","b"],"name":"key","number":16,"text":"0x10"}"#
    );
    assert!(run.warnings().is_empty());
}

#[test]
fn operators_work_as_in_a_shell_and_warn_where_flux_differs() {
    let spec =
        "a: x${v:+d}\nb: x${n:+d}\nc: 'x${v: -1}'\nd: x${v/#a/}\ne: x${v/#z/}\nf: x${v:?d}\ng: ${v:+abc}";
    let run = object(spec, "v: abc").app();
    assert_eq!(
        run.json("it", "/spec"),
        r#"{"a":"xd","b":"x","c":"xc","d":"xbc","e":"xabc","f":"xabc","g":"abc"}"#
    );
    assert_eq!(run.warnings(), [5, 6, 7, 8].map(|line| format!("flux-expansion app/it.yaml:{line}")));
    assert_eq!(run.messages()[0], r#"flux-expansion: Flux prints `"xabc"` instead of `"xd"` at `spec.a`"#);
    assert_eq!(
        object("a: ${n:?why}", "v: abc").app().error(),
        "app/it.yaml:5:6: `:?` requires the variable `n`, which is unset or empty"
    );
}

#[test]
fn an_optional_suffix_needs_no_variable() {
    let tree = object("a: web${tag:+-${tag}}", "v: x");
    assert_eq!(tree.app().warnings(), ["flux-expansion app/it.yaml:5"]);
    let strict = tree.set(|settings| settings.strict_substitute = true).app();
    assert_eq!(strict.json("it", "/spec/a"), r#""web""#);
    assert_eq!(strict.messages(), ["flux-failure: Flux fails to substitute at `spec.a`"]);
}

#[test]
fn an_unset_variable_is_named_at_its_place() {
    let tree = object("z: ${domain}\nscript: |\n  echo $${HOME} ${domain}\n  curl ${domian}/x", "domain: a");
    assert_eq!(tree.app().json("it", "/spec/script"), r#""echo ${HOME} a\ncurl /x\n""#);
    assert_eq!(tree.app().warnings(), ["flux-unset app/it.yaml:8"]);
    let strict = tree.set(|settings| settings.strict_substitute = true).app();
    assert_eq!(strict.error(), "app/it.yaml:8:10: the variable `domian` is not set");
    assert_eq!(strict.errors()[0].help().as_deref(), Some("did you mean `domain`?"));
}

#[test]
fn a_fault_in_a_patch_is_placed_in_the_flux_object() {
    let run = tree("").with("app/a.yaml", config_map("a", "")).spec(
        "postBuild: {substitute: {v: x}}
patches:
- target: {name: a}
  patch: |
    - op: add
      path: /data/k
      value: a-${v.w}",
    );
    assert!(run.app().error().starts_with("ks.yaml:13:18: the name in this `${`"), "{}", run.app().error());
}

#[test]
fn nothing_happens_without_variables_unless_asked() {
    let tree = || tree("").with("app/a.yaml", config_map("a", "k: '$$ ${n:=d}'"));
    assert_eq!(tree().spec("").app().json("a", "/data/k"), r#""$$ ${n:=d}""#);
    assert_eq!(tree().spec("postBuild: {substitute: {}}").app().json("a", "/data/k"), r#""$$ ${n:=d}""#);
    assert_eq!(tree().spec("postBuild: {substituteStrategy: Always}").app().json("a", "/data/k"), r#""$ d""#);
}

#[test]
fn an_object_can_opt_out() {
    for (field, value, result) in
        [("labels", "disabled", "${v}"), ("annotations", "disabled", "${v}"), ("labels", "Disabled", "x")]
    {
        let name = format!("a, {field}: {{kustomize.toolkit.fluxcd.io/substitute: {value}}}");
        let run = tree("")
            .with("app/a.yaml", config_map(&name, "k: '${v}'"))
            .spec("postBuild: {substitute: {v: x}}");
        assert_eq!(run.app().json("a", "/data/k"), format!("\"{result}\""));
    }
}

#[test]
fn a_bad_name_or_value_is_placed() {
    assert_eq!(
        object("a: b", "a-b: x").app().error(),
        "ks.yaml:8:18: `a-b` cannot be the name of a variable"
    );
    assert_eq!(object("a: b", "n: 1").app().error(), "ks.yaml:8:21: expected a string, but this is a number");
}

#[test]
fn values_keep_their_places_and_changed_ones_trace_to_their_variable() {
    let tree = object("z: plain\nb: x-${v}\na: ${n:=d}\nc: ${l}", "v: one,\n    l: '[p]'");
    let engine = Arc::new(tree.engine());
    let renderer = Renderer::new(Arc::clone(&engine), Settings::default());
    let app = renderer.find("ks.yaml", "flux-system", "app").unwrap();
    let rendered = renderer.render(&app, &renderer.source(".").unwrap(), &Variables::default()).unwrap();
    let spec = rendered.objects()[0].node().get("spec").unwrap();
    let place = |node: &Node| {
        let location = engine.sources().locate(node.span).unwrap();
        format!("{}:{}", location.source.name(), location.line)
    };
    let places = ["z", "b", "a"].map(|key| place(spec.get(key).unwrap()));
    assert_eq!(places, ["app/it.yaml:5", "ks.yaml:8", "app/it.yaml:7"]);
    assert_eq!(place(&spec.get("c").unwrap().items()[0]), "ks.yaml:9");
}

#[test]
fn objects_are_decrypted_before_they_are_substituted() {
    let renderer = object("a: b", "v: x").renderer();
    let app = renderer.find("ks.yaml", "flux-system", "app").unwrap();
    let decrypt = |object: &mut Node| {
        *object.get_mut("spec").unwrap() = Node::string("${v}", object.span);
        Ok(())
    };
    let rendered =
        renderer.render_decrypting(&app, &renderer.source(".").unwrap(), &Variables::default(), decrypt);
    assert_eq!(rendered.unwrap().objects()[0].node().text_at(&["spec"]), Some("x"));
}

#[test]
fn no_message_shows_a_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {token: '*hunter2', own: 'hunter2${'}";
    let errors = tree("")
        .with("clusters/prod/s.yaml", secret.replace("hunter2${", "x"))
        .with(
            "clusters/prod/a.yaml",
            kustomization("a", "a", "postBuild: {substituteFrom: [{kind: Secret, name: s}]}"),
        )
        .with("clusters/prod/b.yaml", kustomization("b", "b", "postBuild: {substitute: {v: x}}"))
        .with("a/a.yaml", config_map("a", "k: '${none:?${token}}'"))
        .with("b/s.yaml", secret)
        .cluster()
        .errors();
    assert_eq!(errors.len(), 2);
    assert!(!format!("{errors:?}").contains("hunter2"), "{errors:?}");
}

#[test]
fn encrypted_values_are_masked() {
    let sealed = |name: &str, fields: &str| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, {fields}, sops: {{mac: 'ENC[m]'}}}}\n"
        )
    };
    let tree = tree("")
        .with(
            "app/a.yaml",
            sealed("a", "data: {k: 'ENC[AES256_GCM,data:x]'}, stringData: {s: 'ENC[AES256_GCM,data:y]'}"),
        )
        .with("app/b.yaml", sealed("b", "type: kubernetes.io/dockerconfigjson, stringData: {c: 'ENC[x]'}"))
        .with(
            "app/c/kustomization.yaml",
            "secretGenerator: [{name: c, envs: [e], options: {disableNameSuffixHash: true}}]",
        )
        .with("app/c/e", format!("k=ENC[AES256_GCM,data:{}]\nplain=x\n", "x".repeat(80)))
        .spec("");
    let run = tree.app();
    assert_eq!(
        [run.json("a", "/data/k"), run.json("a", "/stringData/s")],
        [r#""KipTT1BTKio=""#, r#""**SOPS**""#]
    );
    assert_eq!(run.json("a", "/sops"), "absent");
    assert_eq!(run.json("b", "/stringData/c"), r#""{\"mask\":\"**SOPS**\"}""#);
    assert_eq!(run.json("c", "/data"), r#"{"k":"KipTT1BTKio=","plain":"eA=="}"#);
    assert_eq!(
        tree.set(|settings| settings.keep_encrypted = true).app().json("a", "/sops/mac"),
        r#""ENC[m]""#
    );
}

/// Renders a ConfigMap whose one value is `expression`, with the variables of a Secret that has `data`.
fn with_secret(data: &str, expression: &str, keep_encrypted: bool) -> Result<String, String> {
    let tree = tree("")
        .with("app/a.yaml", config_map("a", &format!("k: '{expression}'")))
        .with("vars.yaml", format!("{{apiVersion: v1, kind: Secret, metadata: {{name: vars}}, {data}}}"))
        .spec(
            "postBuild: {substitute: {inline: '**SECRET**'}, substituteFrom: [{kind: Secret, name: vars}]}",
        );
    let renderer = tree.set(|settings| settings.keep_encrypted = keep_encrypted).renderer();
    let render = || {
        let (app, engine) = (renderer.find("ks.yaml", "flux-system", "app")?, renderer.engine());
        let mut variables = krustomize_flux::Variables::default();
        variables.load(
            &app.spec().substitute_from()[0],
            &engine.read_objects(&*engine.read_text("vars.yaml")?)?[0],
        );
        renderer.render(&app, &renderer.source("/")?, &variables)
    };
    let rendered = render().map_err(|error| error.message().to_owned())?;
    Ok(rendered.objects()[0].node().text_at(&["data", "k"]).unwrap_or_default().to_owned())
}

#[test]
fn with_keep_encrypted_no_variable_is_masked_or_taken_for_a_mask() {
    let data = "stringData: {sealed: 'ENC[AES256_GCM,data:x]', mask: '**SOPS**'}";
    let kept = with_secret(data, "a ${sealed} ${mask,,} ${#inline}", true);
    assert_eq!(kept.unwrap(), "a ENC[AES256_GCM,data:x] **sops** 10");
    assert_eq!(with_secret(data, "a ${sealed}", false).unwrap(), "a **SOPS**");
}

#[test]
fn a_variable_that_is_not_utf8_is_an_error_only_where_it_is_used() {
    let data = "data: {binary: /w==, text: eA==}";
    assert_eq!(with_secret(data, "${text}", true).unwrap(), "x");
    assert_eq!(
        with_secret(data, "${binary}", true).unwrap_err(),
        "the value of the variable `binary` is not UTF-8"
    );
}
