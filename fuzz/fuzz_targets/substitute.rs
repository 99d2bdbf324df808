//! Flux's substitution grammar, on its own and inside an object.

#![no_main]

use krustomize_build::{Engine, Memory, Options};
use krustomize_flux::{Renderer, Settings, Variables, substitute};
use krustomize_fuzz::quoted;

const KUSTOMIZATION: &str = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {postBuild: {}}}";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, value) = input.split_once('~').unwrap_or((input, "a.b/é"));
    let mut variables = Variables::default();
    variables.set("v", value);
    variables.set("e", "");

    let lenient = substitute(text, &variables, false);
    match substitute(text, &variables, true) {
        Ok(strict) => assert_eq!(Ok(strict), lenient),
        Err(error) => assert!(text[error.offset()..].starts_with("${")),
    }
    if !text.contains('\u{e000}') {
        assert_eq!(substitute(&text.replace('$', "$$"), &variables, true).as_deref(), Ok(text));
    }

    let text = quoted(text);
    let object = format!("{{apiVersion: v1, kind: A, metadata: {{name: a}}, spec: {{{text}: [{text}]}}}}");
    let engine = Engine::new(Memory::from_iter([("a.yaml", object)]), Options::default());
    let renderer = Renderer::new(engine, Settings::default());
    let (kustomization, source) = (renderer.parse("", KUSTOMIZATION).unwrap(), renderer.source(".").unwrap());
    match renderer.render(&kustomization, &source, &variables) {
        Ok(rendered) => {
            rendered.objects().iter().for_each(|object| drop(object.to_yaml()));
            rendered.diagnostics().iter().for_each(|diagnostic| drop(diagnostic.render(false)));
        }
        Err(error) => drop(error.render(false)),
    }
});
