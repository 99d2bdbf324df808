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
