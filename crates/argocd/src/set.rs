//! Expands an ApplicationSet over the repositories that its git generators name.

use std::sync::{Arc, Mutex, PoisonError};

use krustomize_applicationset::{Inputs, Repositories};
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_kustomization::Word;
use krustomize_yaml::{Node, Source, Span};

use crate::checkout::{Checkout, Checkouts};
use crate::halt::Halt;
use crate::reads::Reads;

/// What an ApplicationSet comes to.
pub(crate) struct Expanded {
    pub(crate) applications: Vec<Node>,
    /// Why there may be more.
    pub(crate) halt: Option<Halt>,
    pub(crate) reads: Reads,
}

/// `secrets` are those that describe clusters.
pub(crate) fn expand(set: &Node, secrets: &[Node], checkouts: &Checkouts) -> Expanded {
    let repositories = Recorder { checkouts, reads: Mutex::new(watched(set, checkouts)) };
    let inputs = Inputs { repositories: &repositories, secrets, sources: checkouts.host.sources() };
    let (mut applications, halt) = match krustomize_applicationset::expand(set, &inputs) {
        Ok(expansion) => {
            let mut gaps = expansion.gaps.into_iter();
            let halt = gaps.next().map(|first| {
                let warning = Diagnostic::coded(Code::NotRendered, first.span, first.reason);
                Halt::Skipped(gaps.fold(warning, |warning, gap| warning.related(gap.span, gap.reason)))
            });
            (expansion.applications, halt)
        }
        Err(error) => (Vec::new(), Some(Halt::Failed(error))),
    };
    // An inline patch may hold a Secret's values.
    applications.iter_mut().for_each(Node::mark_secrets);
    Expanded {
        applications,
        halt,
        reads: repositories.reads.into_inner().unwrap_or_else(PoisonError::into_inner),
    }
}

pub(crate) fn is_cluster_secret(object: &Node) -> bool {
    object.text_at(&["kind"]) == Some("Secret")
        && object.text_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]) == Some("cluster")
}

pub(crate) fn asks_for_clusters(set: &Node) -> bool {
    let is_generator = |node: &Node| node.as_map().is_some_and(|map| map.get("clusters").is_some());
    set.at(&["spec", "generators"]).is_some_and(|generators| generators.any(&mut |node| is_generator(node)))
}

/// The directories in which a new file may match a pattern of a git generator.
fn watched(set: &Node, checkouts: &Checkouts) -> Reads {
    let mut reads = Reads::default();
    let Some(generators) = set.at(&["spec", "generators"]) else { return reads };
    generators.any(&mut |generator| {
        if let Some(git) = generator.get("git")
            && let Some(Ok(checkout)) = git.text_at(&["repoURL"]).and_then(|url| checkouts.local(url))
        {
            let entries =
                ["directories", "files"].into_iter().filter_map(|key| git.get(key)).flat_map(Node::items);
            for pattern in entries.filter_map(|entry| entry.text_at(&["path"])) {
                let fixed: Vec<_> =
                    pattern.split('/').take_while(|name| !name.contains(['*', '?', '[', '{'])).collect();
                reads.watch(&checkout, &checkout.resolve(&checkout.root, &fixed.join("/")));
            }
        }
        false
    });
    reads
}

/// Reads repositories for generators, and notes which files those are.
struct Recorder<'a> {
    checkouts: &'a Checkouts,
    reads: Mutex<Reads>,
}

impl Recorder<'_> {
    fn checkout(&self, url: &str, revision: &str) -> Result<Option<Arc<Checkout>>> {
        match self.checkouts.get(&Word::new(url, Span::NONE), revision) {
            Ok(checkout) => Ok(Some(checkout)),
            Err(Halt::Skipped(_)) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

impl Repositories for Recorder<'_> {
    fn files(&self, url: &str, revision: &str) -> Result<Option<Arc<[String]>>> {
        self.checkout(url, revision)?.map(|checkout| checkout.files()).transpose()
    }

    fn read(&self, url: &str, revision: &str, path: &str) -> Result<Arc<Source>> {
        let missing = || Diagnostic::unplaced(format!("`{path}` does not exist"));
        let checkout = self.checkout(url, revision)?.ok_or_else(missing)?;
        let path = checkout.resolve(&checkout.root, path);
        let file = checkout.find(&path, Span::NONE)?.ok_or_else(missing)?;
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).file(&checkout, &path);
        let loader = checkout.engine.loader();
        loader.decode(checkout.display(&path), loader.bytes(&file)?, &Sink::default())
    }
}
