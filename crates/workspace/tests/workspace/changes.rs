//! Which roots each kind of change renders again.

use std::path::Path;
use std::sync::Arc;

use krustomize_build::{ChartRenderer, Diagnostic, Reader};
use krustomize_kustomization::{HelmChart, Word};
use krustomize_workspace::editor::Session;
use krustomize_workspace::{Root, Settings, Target, Tool};
use krustomize_yaml::Node;

use crate::support::{Entry, Files, config_map};

struct Repository {
    files: Files,
    session: Session,
    roots: Vec<Root>,
}

impl Repository {
    fn new(settings: Settings) -> Self {
        let files = crate::support::repository();
        let mut session = Session::new(files.clone(), settings);
        let mut roots = Vec::from(
            ["dev", "prod", "tools", "linked"].map(|name| Root::new(Tool::Kustomize, format!("repo/{name}"))),
        );
        roots.push(Root::new(Tool::Flux, "repo/clusters/main"));
        session.update(&roots);
        Self { files, session, roots }
    }

    /// The names of the roots that are rendered again.
    fn update(&mut self) -> String {
        let rendered = self.session.update(&self.roots);
        rendered.iter().map(|root| root.name().trim_start_matches("repo/")).collect::<Vec<_>>().join(" ")
    }

    fn set(&mut self, path: &str, entry: Option<Entry>) -> String {
        let path = format!("repo/{path}");
        self.files.set(&path, entry);
        let file = self.session.file_id(path);
        self.session.file_changed(file);
        self.update()
    }

    fn save(&mut self, path: &str, text: &str) -> String {
        self.set(path, Some(Entry::File(text.to_owned())))
    }

    fn edit(&mut self, path: &str, text: &str) -> String {
        let file = self.session.file_id(format!("repo/{path}"));
        self.session.set_unsaved(file, text);
        self.update()
    }

    fn result(&self, name: &str) -> Result<&[Target], String> {
        let root = self.roots.iter().find(|root| root.name().ends_with(name)).expect("there is such a root");
        match self.session.rendering(root).expect("it has been updated") {
            Ok(rendering) => Ok(rendering.targets()),
            Err(error) => Err(error.render(false)),
        }
    }

    fn objects(&self, name: &str) -> Vec<&str> {
        let targets = self.result(name).expect("it renders");
        targets.iter().flat_map(Target::objects).map(|object| object.name()).collect()
    }

    fn error(&self, name: &str) -> String {
        self.result(name).expect_err("it fails")
    }
}

#[test]
fn a_change_renders_only_the_roots_that_read_the_file() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.update(), "");
    assert_eq!(repository.save("base/a.yaml", &config_map("new")), "dev prod");
    assert_eq!(repository.objects("dev"), ["dev-new"]);
    assert_eq!(repository.save("prod/a.yaml", &config_map("own")), "prod");
    assert_eq!(repository.save("base/README.md", "words"), "");
    assert_eq!(repository.save("base/unlisted.yaml", &config_map("unlisted")), "");
    assert_eq!(repository.set("base", None), "dev prod");
}

#[test]
fn unsaved_text_hides_the_file_until_it_is_discarded() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.edit("base/a.yaml", &config_map("typed")), "dev prod");
    assert_eq!(repository.edit("base/a.yaml", &config_map("typed")), "");
    assert_eq!(repository.save("base/a.yaml", &config_map("saved")), "");
    assert_eq!(repository.objects("dev"), ["dev-typed"]);
    let once = repository.session.workspace().render(&repository.roots[0]).expect("it renders");
    assert_eq!(once.targets()[0].objects()[0].name(), "dev-typed");

    let file = repository.session.file_id("repo/base/a.yaml");
    repository.session.discard_unsaved(file);
    assert_eq!(repository.update(), "dev prod");
    assert_eq!(repository.objects("dev"), ["dev-saved"]);
}

#[test]
fn a_missing_file_is_watched_and_so_are_the_names_beside_it() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.edit("dev/kustomization.yaml", "resources: [apps/web.yaml]"), "dev");
    assert_eq!(repository.save("dev/apps/web.yml", &config_map("near")), "dev");
    assert!(repository.error("dev").contains("did you mean `apps/web.yml`?"));
    assert_eq!(repository.edit("dev/apps/web.yaml", &config_map("web")), "dev");
    assert_eq!(repository.objects("dev"), ["web"]);
}

#[test]
fn a_second_kustomization_file_breaks_its_users() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.save("base/kustomization.yml", "resources: []"), "dev prod");
    assert!(repository.error("prod").contains("has both"));
}

#[test]
fn links_are_followed() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.save("tools/a.yaml", &config_map("tool")), "tools linked");
    assert_eq!(repository.set("linked/link.yaml", Some(Entry::Link("repo/linked/two.yaml"))), "linked");
    assert_eq!(repository.save("linked/one.yaml", &config_map("unread")), "");
    assert_eq!(repository.objects("linked"), ["linked-two", "tool"]);
    assert_eq!(repository.edit("linked/app/a.yaml", &config_map("through")), "tools linked");
    assert_eq!(repository.objects("tools"), ["through"]);
}

#[test]
fn a_cluster_sees_a_new_file_in_a_directory_that_it_scans() {
    let mut repository = Repository::new(Settings::default());
    assert_eq!(repository.edit("plain/new/b.yaml", &config_map("new")), "clusters/main");
    assert_eq!(repository.objects("main"), ["apps", "plain-a", "new"]);
    let targets = repository.result("main").expect("it renders");
    assert_eq!(targets[1].full_name(), "repo/clusters/main: flux-system/apps");
}

#[test]
fn the_files_of_a_chart_count_although_only_helm_reads_them() {
    #[derive(Debug)]
    struct Helm;
    impl ChartRenderer for Helm {
        fn pull(&self, _: &[HelmChart], _: Reader) -> Result<(), Diagnostic> {
            Ok(())
        }

        fn render(&self, _: &HelmChart, _: &Word, _: Reader) -> Result<Vec<Node>, Diagnostic> {
            Ok(Vec::new())
        }
    }
    let mut settings = Settings::default();
    settings.options.helm = Some(Arc::new(Helm));
    let mut repository = Repository::new(settings);
    assert_eq!(repository.save("dev/kustomization.yaml", "helmCharts: [{name: web}]"), "dev");
    for text in ["new", "changed"] {
        assert_eq!(repository.save("dev/charts/web/templates/a.yaml", text), "dev");
    }
}

/// From the second edit on, the base is remembered from one build to the next.
#[test]
fn typing_in_an_overlay_and_its_base_by_turns_keeps_nothing_old() {
    let mut repository = Repository::new(Settings::default());
    let mut names = ["base-a".to_owned(), "prod-a".to_owned()];
    for number in 0..200 {
        let (at, path) = if number % 5 == 4 { (0, "base/a.yaml") } else { (1, "prod/a.yaml") };
        names[at] = format!("{at}-{number}");
        assert_eq!(repository.edit(path, &config_map(&names[at])), ["dev prod", "prod"][at]);
        let mut expected = names.clone().map(|name| format!("prod-{name}"));
        expected.sort();
        assert_eq!(repository.objects("prod"), expected);
    }
}

#[test]
fn a_file_keeps_its_id() {
    let mut repository = Repository::new(Settings::default());
    let file = repository.session.file_id("repo/base/a.yaml");
    repository.set("base/a.yaml", None);
    repository.save("base/a.yaml", &config_map("again"));
    assert_eq!(repository.session.file_id("/repo/dev/../base/a.yaml"), file);
    assert_eq!(repository.session.workspace().path(file), Some(Path::new("/repo/base/a.yaml")));
    let reads = |at: usize| repository.session.files_read(&repository.roots[at]).any(|read| read == file);
    assert_eq!([0, 1, 2].map(reads), [true, true, false]);
}

#[test]
fn a_root_that_is_no_longer_asked_for_is_forgotten() {
    let mut repository = Repository::new(Settings::default());
    assert!(repository.session.update(&repository.roots[1..]).is_empty());
    assert!(repository.session.rendering(&repository.roots[0]).is_none());
    assert_eq!(repository.update(), "dev");
}
