//! Checks the objects of one build.

use std::collections::BTreeMap;

use krustomize_build::{Engine, Object};
use krustomize_core::{Code, Diagnostic, nearest, split_api_version};
use krustomize_yaml::{Node, Span};

use crate::containers;
use crate::schema::{Crds, Kubernetes};
use crate::validate::{At, Fault, validate};

/// What the deepest object needs, even in a debug build.
const STACK_NEEDED: usize = 4 << 20;

/// Validates what an [`Engine`] has built. It can be shared between threads.
pub struct Checker<'e> {
    engine: &'e Engine,
    crds: &'e [Node],
}

/// What came of checking one build.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CheckedBuild {
    /// Whether there were objects to check.
    pub built: bool,
    /// How many.
    pub objects: usize,
    /// How many objects had no schema, by `apiVersion` and kind.
    pub without_schema: BTreeMap<(String, String), usize>,
    /// Errors, warnings, and a note for each repair.
    pub diagnostics: Vec<Diagnostic>,
}

impl CheckedBuild {
    /// A build that has no objects to check, because of `errors`.
    pub fn failed(errors: &Diagnostic) -> Self {
        Self { diagnostics: errors.all(), ..Self::default() }
    }
}

impl<'e> Checker<'e> {
    /// Fails if the CustomResourceDefinitions that the engine's options name cannot be read.
    pub fn new(engine: &'e Engine) -> Result<Self, Diagnostic> {
        Ok(Self { engine, crds: engine.crds()? })
    }

    /// The faults of objects that are applied together, and whose spans are the engine's.
    ///
    /// A CustomResourceDefinition among `objects` goes before one in `installed`, and that before
    /// one of the engine's.
    pub fn check(&self, objects: &[Object], installed: &[Node]) -> CheckedBuild {
        let objects = objects.iter().map(Object::node);
        let crds = Crds::among(self.crds.iter().chain(installed).chain(objects.clone()));
        let mut checked = CheckedBuild { built: true, ..CheckedBuild::default() };
        stacker::maybe_grow(STACK_NEEDED, 2 * STACK_NEEDED, || {
            for object in objects {
                self.check_object(object, &crds, &mut checked);
            }
        });
        checked
    }

    fn check_object<'n>(&self, object: &'n Node, crds: &Crds<'n>, checked: &mut CheckedBuild) {
        let [api_version, kind] =
            ["apiVersion", "kind"].map(|key| object.text_at(&[key]).unwrap_or_default());
        let built_in = Kubernetes::get().kind(api_version, kind);
        let mut faults = match built_in.or_else(|| crds.kind(api_version, kind)) {
            Some(shape) => validate(object, shape),
            None => {
                *checked.without_schema.entry((api_version.to_owned(), kind.to_owned())).or_default() += 1;
                Vec::from_iter(unserved(object, api_version, kind, crds))
            }
        };
        let file = |span| self.engine.diagnostic(Code::NoImage, span, "").place().map(|place| place.path);
        let is_from_patch = |span: Span| file(span) != file(object.span);
        faults.extend(containers::without_image(object, built_in.is_some(), is_from_patch));
        checked.objects += 1;
        checked.diagnostics.extend(faults.into_iter().map(|fault| self.diagnostic(object, kind, fault)));
    }

    fn diagnostic(&self, object: &Node, kind: &str, fault: Fault) -> Diagnostic {
        let metadata = |key| object.text_at(&["metadata", key]).filter(|text| !text.is_empty());
        let name = [metadata("namespace"), metadata("name").or(metadata("generateName"))];
        let name = name.into_iter().flatten().collect::<Vec<_>>().join("/");
        let path = if fault.path.is_empty() { String::new() } else { format!(", at {}", fault.path) };
        let diagnostic = self.engine.diagnostic(fault.code, fault.span, fault.message);
        let diagnostic = diagnostic.with_note(format!("in {kind} {name}{path}"));
        match fault.help {
            Some(help) => diagnostic.with_help(help),
            None => diagnostic,
        }
    }
}

/// Why a kind has no schema, if it is not just that its CustomResourceDefinition is elsewhere.
fn unserved<'n>(object: &Node, api_version: &'n str, kind: &'n str, crds: &Crds<'n>) -> Option<Fault> {
    let fault = |code, key, message, help| {
        Some(At::top(object).fault(
            code,
            object.get(key).map_or(Span::NONE, |value| value.span),
            message,
            help,
        ))
    };
    if api_version.is_empty() {
        return fault(
            Code::MissingField,
            "kind",
            "the object lacks the required field `apiVersion`".to_owned(),
            None,
        );
    }
    let served = |versions: &[&str]| {
        (!versions.is_empty()).then(|| format!("it is served as `{}`", versions.join("`, `")))
    };
    let (group, version) = split_api_version(api_version);
    if let Some(versions) = crds.served(group, kind) {
        let message = format!("the CustomResourceDefinition of {kind} does not serve `{version}`");
        return fault(Code::UnservedKind, "apiVersion", message, served(&versions))
            .filter(|_| !versions.contains(&version));
    }

    let kubernetes = Kubernetes::get();
    // The group of a custom resource has a dot, and may even be one of Kubernetes' own.
    let may_be_custom = group.contains('.');
    let message = format!("Kubernetes {} has no {kind} in `{api_version}`", kubernetes.release);
    let versions = kubernetes.kinds.get(kind).into_iter().flat_map(|versions| versions.keys().copied());
    let versions: Vec<&str> =
        versions.filter(|known| !may_be_custom || split_api_version(known).0 == group).collect();
    if !versions.is_empty() {
        return fault(Code::UnservedKind, "apiVersion", message, served(&versions));
    }
    let siblings = kubernetes.kinds.iter().filter(|(_, versions)| versions.contains_key(api_version));
    let help = nearest(kind, siblings.map(|(kind, _)| *kind)).map(|near| format!("did you mean `{near}`?"));
    (help.is_some() || !may_be_custom).then(|| fault(Code::UnservedKind, "kind", message, help))?
}
