//! Checks against ApplicationSets that others wrote, read in place.
//!
//! `ARGO_CD_SOURCE` names a checkout of Argo CD, whose examples come in pairs: one for each template language. Both
//! must give the same Applications, unless they say different things.
//! Each argument is another checkout, in which every ApplicationSet is expanded.

#![allow(clippy::print_stdout, reason = "the report is the point")]

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_applicationset::{Expansion, Inputs, Repositories, expand};
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Dialect, Node, Source, Sources, read, to_yaml};

/// The examples that Argo CD itself would render differently from their twins, and why.
const UNEQUAL: [(&str, &str); 4] = [
    ("git-directories-exclude-example", "the Go twin has `.path`, a map, where it means `.path.path`"),
    ("list-and-list", "both use `path`, which no generator gives, and only Go makes that an error"),
    ("merge-clusters-and-list", "the Go twin keeps a flat `values.redis` key, which overrides nothing"),
    ("merge-two-matrixes", "the Go twin keeps a flat `values.replicaCount` key, which overrides nothing"),
];

/// The examples come without clusters.
const CLUSTERS: &str = "
metadata: {labels: {argocd.argoproj.io/secret-type: cluster, environment: dev, use-kafka: 'false'}}
stringData: {name: one, server: 'https://one.example'}
---
metadata: {labels: {argocd.argoproj.io/secret-type: cluster, environment: prod}}
stringData: {name: two, server: 'https://some-specific-cluster'}
";

/// Stands for every repository whose URL ends in the name of its directory.
struct Checkout {
    root: PathBuf,
    files: Arc<[String]>,
    sources: Sources,
}

impl Repositories for Checkout {
    fn files(&self, url: &str, _: &str) -> Result<Option<Arc<[String]>>> {
        let name = url.trim_end_matches(".git").rsplit('/').next().unwrap_or(url);
        Ok(self.root.ends_with(name).then(|| self.files.clone()))
    }

    fn read(&self, _: &str, _: &str, path: &str) -> Result<Arc<Source>> {
        let text =
            fs::read_to_string(self.root.join(path)).map_err(|it| Diagnostic::unplaced(it.to_string()))?;
        Ok(self.sources.add(path, text.replace("\r\n", "\n")))
    }
}

impl Checkout {
    fn open(root: PathBuf) -> std::io::Result<Self> {
        let (mut files, mut pending) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(directory) = pending.pop() {
            for entry in fs::read_dir(root.join(&directory))? {
                let entry = entry?;
                let path = directory.join(entry.file_name());
                if !entry.file_type()?.is_dir() {
                    files.push(path.to_string_lossy().replace('\\', "/"));
                } else if path != Path::new(".git") {
                    pending.push(path);
                }
            }
        }
        files.sort();
        Ok(Self { root, files: files.into(), sources: Sources::default() })
    }

    /// The objects of one kind in a file. A file that is not YAML, such as a chart's template, has none.
    fn objects(&self, path: &str, kind: &str) -> Vec<Node> {
        let source = self.read("", "", path).ok().filter(|source| source.text().contains(kind));
        let stream = source.and_then(|source| read(&source, Dialect::Lenient).ok());
        let documents = stream.into_iter().flat_map(|stream| stream.documents);
        documents.filter(|object| object.text_at(&["kind"]) == Some(kind)).collect()
    }

    fn expand(&self, set: &Node, secrets: &[Node]) -> Result<Expansion> {
        expand(set, &Inputs { repositories: self, secrets, sources: &self.sources })
    }
}

/// The Applications and gaps of a file, or its error.
fn describe(checkout: &Checkout, path: &str) -> Result<(Vec<String>, Vec<String>), String> {
    let (mut applications, mut gaps) = (Vec::new(), Vec::new());
    let clusters =
        read(&checkout.sources.add("clusters", CLUSTERS), Dialect::Resource).map_err(|it| it.to_string())?;
    for set in checkout.objects(path, "ApplicationSet") {
        let expansion =
            checkout.expand(&set, &clusters.documents).map_err(|error| error.message().to_owned())?;
        applications.extend(expansion.applications.iter().map(to_yaml));
        gaps.extend(expansion.gaps.into_iter().map(|gap| gap.reason));
    }
    Ok((applications, gaps))
}

/// Returns how many pairs differ.
fn compare_twins(argo: &Checkout) -> Result<usize, &'static str> {
    let twins: Vec<_> = argo.files.iter().filter(|path| path.ends_with("-fasttemplate.yaml")).collect();
    if twins.is_empty() {
        return Err("this checkout has no examples");
    }
    let mut differing = 0;
    for path in twins {
        let (fast, go) = (describe(argo, path), describe(argo, &path.replace("-fasttemplate", "")));
        let known = UNEQUAL.iter().find(|(name, _)| path.ends_with(&format!("/{name}-fasttemplate.yaml")));
        match (&fast, known) {
            (Ok((applications, gaps)), None) if fast == go => {
                println!("same {path}: {} {gaps:?}", applications.len())
            }
            (Ok(_), Some((_, why))) if fast != go => println!("unequal {path}: {why}"),
            _ => {
                differing += 1;
                println!("DIFFERENT {path}\n  {fast:?}\n  {go:?}");
            }
        }
    }
    Ok(differing)
}

fn survey(checkout: &Checkout) {
    let manifests = || checkout.files.iter().filter(|path| path.ends_with(".yaml") || path.ends_with(".yml"));
    let secrets: Vec<_> = manifests().flat_map(|path| checkout.objects(path, "Secret")).collect();
    for path in manifests() {
        for set in checkout.objects(path, "ApplicationSet") {
            match checkout.expand(&set, &secrets) {
                Ok(Expansion { applications, gaps }) => {
                    let gaps: Vec<_> = gaps.iter().map(|gap| &gap.reason).collect();
                    println!("{path}: {} {gaps:?}", applications.len());
                }
                Err(error) => println!("{path}: error: {}", error.message()),
            }
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let argo = std::env::var_os("ARGO_CD_SOURCE").ok_or("set ARGO_CD_SOURCE to a checkout named argo-cd")?;
    let differing = compare_twins(&Checkout::open(argo.into())?)?;
    for root in std::env::args_os().skip(1) {
        println!("\n{}", root.display());
        survey(&Checkout::open(root.into())?);
    }
    if differing > 0 { Err(format!("{differing} pairs differ").into()) } else { Ok(()) }
}
