//! After any sequence of edits, a workspace gives what a fresh build gives.

use std::collections::BTreeMap;

use krustomize_build::{Diagnostic, Engine, Options};
use krustomize_deps::Dependencies;
use krustomize_flux::{Rendered, Renderer, Unit};
use krustomize_workspace::editor::Session;
use krustomize_workspace::{Rendering, Root, Settings, Tool};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{Entry, Files, config_map, repository};

const KUSTOMIZATIONS: [&str; 4] = ["repo/dev", "repo/prod", "repo/tools", "repo/linked"];
const CLUSTER: &str = "repo/clusters/main";

#[derive(Clone, Debug)]
enum Edit {
    Write(&'static str, Entry),
    Delete(&'static str),
    Type(&'static str, String),
    Save(&'static str),
    Discard(&'static str),
}

fn manifest() -> impl Strategy<Value = (&'static str, String)> {
    let paths = &[
        "repo/base/a.yaml",
        "repo/base/b.yaml",
        "repo/base/b.yml",
        "repo/prod/a.yaml",
        "repo/prod/more/c.yaml",
        "repo/tools/a.yaml",
        "repo/tools/b.yaml",
        "repo/plain/a.yaml",
        "repo/plain/deep/b.yaml",
        "repo/linked/one.yaml",
    ];
    let sound = (0..50).prop_map(|number| config_map(&format!("map-{number}")));
    (select(paths), prop_oneof![5 => sound, 1 => Just("a: [".to_owned())])
}

fn kustomization() -> impl Strategy<Value = (&'static str, String)> {
    let paths = &[
        "repo/base/kustomization.yaml",
        "repo/base/kustomization.yml",
        "repo/prod/kustomization.yaml",
        "repo/tools/kustomization.yaml",
        "repo/plain/kustomization.yaml",
    ];
    let texts = &[
        "resources: [a.yaml]",
        "resources: [a.yaml]\nnameSuffix: -x",
        "resources: [a.yaml]\ncommonLabels: {is: deprecated}",
        "resources: [a.yaml, b.yaml]",
        "resources: [more/c.yaml]",
        "resources: [../base]",
        "configMapGenerator: [{name: file, files: [a.yaml]}]",
        "namePrefx: x\nresources: [b.yaml, c.yaml]",
        "resources: [",
    ];
    (select(paths), select(texts).prop_map(str::to_owned))
}

/// A link can lead only to a file that is saved, so `one.yaml` is never deleted and `two.yaml` never unsaved.
fn edit() -> impl Strategy<Value = Edit> {
    let file = || prop_oneof![manifest(), kustomization()];
    let links = &[
        ("repo/linked/link.yaml", "repo/linked/one.yaml"),
        ("repo/linked/link.yaml", "repo/linked/two.yaml"),
        ("repo/linked/app", "repo/base"),
        ("repo/linked/app", "repo/tools"),
    ];
    let others = &["repo/linked/two.yaml", "repo/linked/link.yaml", "repo/plain", "repo/prod/more"];
    prop_oneof![
        4 => file().prop_map(|(path, text)| Edit::Write(path, Entry::File(text))),
        1 => Just(Edit::Write("repo/linked/two.yaml", Entry::File(config_map("again")))),
        2 => select(links).prop_map(|(path, target)| Edit::Write(path, Entry::Link(target))),
        2 => file().prop_filter_map("it is linked to", |(path, _)| {
            (path != "repo/linked/one.yaml").then_some(Edit::Delete(path))
        }),
        1 => select(others).prop_map(Edit::Delete),
        4 => file().prop_map(|(path, text)| Edit::Type(path, text)),
        2 => file().prop_map(|(path, _)| Edit::Save(path)),
        2 => file().prop_map(|(path, _)| Edit::Discard(path)),
    ]
}

/// A session, and beside it what its files should be.
struct Editor {
    session: Session,
    saved: Files,
    unsaved: BTreeMap<&'static str, String>,
}

impl Editor {
    /// Returns the path that has changed.
    fn apply(&mut self, edit: Edit) -> &'static str {
        let (Edit::Write(path, _)
        | Edit::Delete(path)
        | Edit::Type(path, _)
        | Edit::Save(path)
        | Edit::Discard(path)) = edit;
        let file = self.session.file_id(path);
        match edit {
            Edit::Write(_, entry) => self.write(path, Some(entry)),
            Edit::Delete(_) => self.write(path, None),
            Edit::Type(_, text) => {
                self.session.set_unsaved(file, &text);
                self.unsaved.insert(path, text);
            }
            Edit::Save(_) => {
                if let Some(text) = self.unsaved.remove(path) {
                    self.write(path, Some(Entry::File(text)));
                    self.session.discard_unsaved(file);
                }
            }
            Edit::Discard(_) => {
                self.unsaved.remove(path);
                self.session.discard_unsaved(file);
            }
        }
        path
    }

    fn write(&mut self, path: &str, entry: Option<Entry>) {
        self.saved.set(path, entry);
        let file = self.session.file_id(path);
        self.session.file_changed(file);
    }

    /// An engine for the files as they would be if all were saved.
    fn fresh_engine(&self) -> Engine {
        let files = self.saved.copy();
        for (path, text) in &self.unsaved {
            files.set(path, Some(Entry::File(text.clone())));
        }
        Engine::new(files, Options::default())
    }

    fn fresh(&self, root: &Root) -> Result<String, String> {
        let mut yaml = Vec::new();
        let diagnostics = if root.name() == CLUSTER {
            let renderer = Renderer::new(self.fresh_engine(), krustomize_flux::Settings::default());
            let cluster = renderer.cluster(CLUSTER).map_err(|error| error.render(false))?;
            for object in cluster.units().iter().filter_map(Unit::rendered).flat_map(Rendered::objects) {
                yaml.extend(format!("{}---\n", object.to_yaml()).bytes());
            }
            [cluster.diagnostics(), cluster.errors()].concat()
        } else {
            let build = self.fresh_engine().build(root.directory()).map_err(|error| error.render(false))?;
            build.write_yaml(&mut yaml).expect("it is in memory");
            build.diagnostics().to_vec()
        };
        Ok(describe(yaml, &diagnostics))
    }

    fn kept(&self, root: &Root) -> Result<String, String> {
        let result = self.session.rendering(root).expect("it has been updated");
        result.as_ref().map(describe_rendering).map_err(|error| error.render(false))
    }
}

fn describe(yaml: Vec<u8>, diagnostics: &[Diagnostic]) -> String {
    let messages = diagnostics.iter().flat_map(Diagnostic::all).map(|one| one.render(false));
    String::from_utf8(yaml).expect("it is UTF-8") + &messages.collect::<String>()
}

fn describe_rendering(rendering: &Rendering) -> String {
    let mut yaml = Vec::new();
    rendering.write_yaml(&mut yaml).expect("it is in memory");
    describe(yaml, &[rendering.diagnostics(), rendering.errors()].concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_results_are_those_of_a_fresh_build(
        batches in prop::collection::vec(prop::collection::vec(edit(), 1..3), 1..12),
    ) {
        let saved = repository();
        let session = Session::new(saved.clone(), Settings::default());
        let mut editor = Editor { session, saved, unsaved: BTreeMap::new() };
        let mut roots = Vec::from(KUSTOMIZATIONS.map(|directory| Root::new(Tool::Kustomize, directory)));
        roots.push(Root::new(Tool::Flux, CLUSTER));
        prop_assert_eq!(editor.session.update(&roots).len(), roots.len());

        for edits in batches {
            let before = editor.fresh_engine();
            let was_sound: Vec<bool> = roots.iter().map(|root| editor.kept(root).is_ok()).collect();
            let changed: Vec<&str> = edits.into_iter().map(|edit| editor.apply(edit)).collect();
            let rendered = editor.session.update(&roots);
            for root in &roots {
                prop_assert_eq!(editor.kept(root), editor.fresh(root), "{}", root.name());
            }

            // A broken build also depends on the names that it might suggest, which no kustomization lists.
            let affected = Dependencies::of(&before, KUSTOMIZATIONS).affected(&changed);
            for at in (0..KUSTOMIZATIONS.len()).filter(|at| was_sound[*at] && !affected.contains(at)) {
                prop_assert!(!rendered.contains(&&roots[at]), "{} reads none of {changed:?}", roots[at].name());
            }
            prop_assert_eq!(editor.session.update(&roots).len(), 0);
        }
    }
}
