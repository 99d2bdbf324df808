//! Remote access as a library's user sees it: off, or through a `Remote` of their own.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{Engine, FetchError, Memory, Options, Remote, RemoteFile, Repository};

fn engine(kustomization: &str) -> Engine {
    let files = [
        ("app/kustomization.yaml", kustomization),
        ("mirror/v1/base/kustomization.yaml", "configMapGenerator: [name: a]"),
    ];
    Engine::new(Memory::from_iter(files), Options::default())
}

#[test]
fn by_default_a_url_is_refused_at_its_place() {
    for text in [
        "resources: [github.com/o/r/base]",
        "resources: ['https://h.test/o/a.yaml']",
        "patches: [path: 'https://h.test/p']",
    ] {
        let error = engine(text).build("app").err().unwrap();
        assert_eq!(error.message(), "this is a URL, and remote access is turned off");
        assert_eq!(error.place().unwrap().path, "app/kustomization.yaml");
    }
}

#[test]
fn a_remote_may_answer_from_the_engines_own_files() {
    struct Mirror;

    impl Remote for Mirror {
        fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError> {
            Ok(PathBuf::from("/mirror").join(repository.reference().ok_or("no ref")?))
        }

        fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
            Err("no files".into())
        }
    }

    let engine = engine("resources: ['git@h.test:o/r/base?ref=v1']").with_remote(Arc::new(Mirror));
    assert_eq!(engine.build("app").unwrap().objects()[0].kind(), "ConfigMap");
    assert_eq!(
        engine.build("git@h.test:o/r").err().unwrap().message(),
        "cannot fetch `git@h.test:o/r`: no ref"
    );
}

#[test]
fn a_remote_base_cannot_name_a_repository_on_this_machine() {
    struct ByRef;

    impl Remote for ByRef {
        fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError> {
            Ok(PathBuf::from("/").join(repository.reference().ok_or("no ref")?))
        }

        fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
            Err("no files".into())
        }
    }

    let files = Memory::from_iter([
        ("outer/kustomization.yaml", "resources: ['file:///srv/private?ref=inner']"),
        ("inner/kustomization.yaml", "configMapGenerator: [name: private]"),
    ]);
    let build =
        |url: &str| Engine::new(files.clone(), Options::default()).with_remote(Arc::new(ByRef)).build(url);
    let error = build("git@h.test:o/r?ref=outer").unwrap_err();
    assert_eq!(error.message(), "a remote base cannot name a repository on this machine");
    for local in ["file:///srv/public?ref=outer", "outer"] {
        assert_eq!(build(local).unwrap().objects().len(), 1, "{local}");
    }
}
