//! A source that is a kustomization.
//!
//! Argo CD runs `kustomize edit` on the file. This edits its tree instead, so that every value keeps its place.

use krustomize_build::{Build, Draft};
use krustomize_core::{Diagnostic, Result, Setting};
use krustomize_kustomization::{Word, field_position};
use krustomize_yaml::{Entry, List, Map, Node, Scalar, Span};

use crate::fields::{Fields, word};
use crate::halt::Halt;
use crate::reads::Reads;
use crate::source::Directory;
use crate::variables::Variables;

pub(crate) fn render(
    directory: &Directory,
    options: Fields,
    variables: Variables,
    reads: &mut Reads,
) -> Result<Build, Halt> {
    let Directory { checkout, located } = directory;
    // Any file that appears in the directory may be the one that was missing.
    let draft =
        amend(directory, options, variables, reads).inspect_err(|_| reads.watch(checkout, &located.path))?;
    reads.draft(checkout, &draft);
    // A draft's numbers are read as after a round trip through JSON, which an untouched file does not make.
    let build = match options.entries() {
        [] => checkout.engine.build(&located.path),
        _ => checkout.engine.build_draft(&draft),
    };
    build.map_err(|error| halt(error.through(located.span)))
}

/// A build that only lacks leave to run a program is not at fault.
pub(crate) fn halt(error: Diagnostic) -> Halt {
    let lacks_program = |one: &Diagnostic| {
        matches!(one.setting(), Some(Setting::Helm | Setting::Plugins | Setting::ExecFunctions))
    };
    let all = error.all();
    match all.first() {
        Some(first) if all.iter().all(lacks_program) => Halt::skip_for(first.clone()),
        _ => Halt::Failed(error),
    }
}

/// The kustomization of `directory`, with the overrides in `options`.
pub(crate) fn amend(
    directory: &Directory,
    options: Fields,
    variables: Variables,
    reads: &mut Reads,
) -> Result<Draft> {
    let Directory { checkout, located } = directory;
    let mut draft = checkout.engine.draft(&located.path, located.span)?;
    let Some(document) = &mut draft.document else {
        let message = format!("`{}` has no kustomization", checkout.display(&located.path));
        return Err(Diagnostic::error(located.span, message));
    };
    // What is not a map stays as it is, for the build to say so.
    let Some(file) = document.as_map_mut() else { return Ok(draft) };
    for name in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) = options.word(name)?.non_empty() {
            *field(file, name, value.span) = value.to_node();
        }
    }
    set_images(file, options, variables)?;
    set_replicas(file, options)?;
    add_labels(file, options, variables)?;
    if let pairs @ [first, ..] = options.map("commonAnnotations")?.entries() {
        let variables = options.flag("commonAnnotationsEnvsubst")?.then_some(variables);
        let target = field(file, "commonAnnotations", first.span);
        add_pairs(target, pairs, variables, options, "forceCommonAnnotations")?;
    }
    for patch in options.list("patches")? {
        list(file, "patches", patch.span)?.push(patch.clone());
    }
    add_components(file, directory, options, reads)?;
    set_capabilities(file, options)?;
    Ok(draft)
}

fn set_images(file: &mut Map, options: Fields, variables: Variables) -> Result<()> {
    let images = options.words("images")?;
    let Some(first) = images.first() else { return Ok(()) };
    let deprecated = std::mem::take(list(file, "imageTags", first.span)?);
    file.retain(|entry| !entry.key.eq_ignore_ascii_case("imageTags"));
    let entries = list(file, "images", first.span)?;
    for entry in deprecated.iter() {
        entries.push(entry.clone());
    }
    for image in &images {
        set_image(entries, &variables.expand(image))?;
    }
    // kustomize sorts them, which matters where one entry renames an image to what another selects.
    entries.items_mut().sort_by(|a, b| name_of(a).cmp(name_of(b)));
    Ok(())
}

/// Sets `[old=]name[:tag][@digest]`. A part that is `*` keeps its value, and one that is left out loses it.
fn set_image(entries: &mut List, image: &Word) -> Result<()> {
    let (old, reference) = image.split_once('=').unwrap_or(("", image));
    let (rest, digest) = reference.split_once('@').unwrap_or((reference, ""));
    // A colon before the last slash starts a port.
    let (name, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
    let (name, new_name) = if old.is_empty() { (name, "") } else { (old, name) };
    if name.is_empty() || name == image.as_str() {
        return Err(Diagnostic::error(
            image.span,
            "expected NAME:TAG, NAME@DIGEST or NAME=NEW_NAME[:TAG][@DIGEST]",
        ));
    }
    let previous = entries.iter().find(|entry| name_of(entry) == name);
    let parts = [("name", name), ("newName", new_name), ("newTag", tag), ("digest", digest)];
    let parts = parts.into_iter().filter_map(|(key, value)| match value {
        "" => None,
        "*" if key != "name" => Some((key, get(previous?, key)?.clone())),
        _ => Some((key, Node::string(value, image.span))),
    });
    let entry = Node::map(parts, image.span);
    replace(entries, entry);
    Ok(())
}

fn set_replicas(file: &mut Map, options: Fields) -> Result<()> {
    for replica in options.maps("replicas")? {
        let (name, count) = (replica.word("name")?, replica.word("count")?);
        let Ok(number) = count.parse::<i64>() else {
            return Err(Diagnostic::error(count.span, "`count` must be a whole number"));
        };
        let count = Node::new(Scalar::plain(number.to_string()), count.span);
        let entry = Node::map([("name", name.to_node()), ("count", count)], replica.span);
        replace(list(file, "replicas", replica.span)?, entry);
    }
    Ok(())
}

fn add_labels(file: &mut Map, options: Fields, variables: Variables) -> Result<()> {
    let pairs @ [Entry { span, .. }, ..] = options.map("commonLabels")?.entries() else { return Ok(()) };
    let target = match (options.flag("labelWithoutSelector")?, options.flag("labelIncludeTemplates")?) {
        (false, false) => field(file, "commonLabels", *span),
        (false, true) => {
            return Err(Diagnostic::error(*span, "`labelIncludeTemplates` needs `labelWithoutSelector`"));
        }
        (true, templates) => label_pairs(list(file, "labels", *span)?, templates, *span)?,
    };
    add_pairs(target, pairs, Some(variables), options, "forceCommonLabels")
}

/// The pairs of the first entry of `labels` that leaves selectors alone, and reaches `templates` or not.
fn label_pairs(labels: &mut List, templates: bool, span: Span) -> Result<&mut Node> {
    let is_set = |entry: &Node, key| get(entry, key).and_then(Node::text).is_some_and(|text| text == "true");
    let fits =
        |entry: &Node| !is_set(entry, "includeSelectors") && is_set(entry, "includeTemplates") == templates;
    let at = labels.iter().position(fits).unwrap_or_else(|| {
        labels.push(Node::map(
            [("includeTemplates", Node::new(Scalar::plain(templates.to_string()), span))],
            span,
        ));
        labels.len() - 1
    });
    Ok(field(map(&mut labels.items_mut()[at])?, "pairs", span))
}

/// Adds labels or annotations. A key that is there already is an error, unless the option `force` is set.
fn add_pairs(
    target: &mut Node,
    pairs: &[Entry],
    variables: Option<Variables>,
    options: Fields,
    force: &str,
) -> Result<()> {
    let (target, is_forced) = (map(target)?, options.flag(force)?);
    for Entry { key, span, value, .. } in pairs {
        if let Some(old) = target.entry(key).filter(|_| !is_forced) {
            return Err(Diagnostic::error(*span, format!("the kustomization sets `{key}` already"))
                .related(old.span, "here")
                .with_help(format!("set `{force}: true` to replace it")));
        }
        let value = word(value)?;
        let mut value = variables.map_or_else(|| value.clone(), |variables| variables.expand(&value));
        // `kustomize edit` takes a pair of quotes off.
        if let Some(bare) = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            value.text = bare.into();
        }
        target.insert(key, value.to_node());
    }
    Ok(())
}

fn add_components(file: &mut Map, directory: &Directory, options: Fields, reads: &mut Reads) -> Result<()> {
    let Directory { checkout, located } = directory;
    let ignores_missing = options.flag("ignoreMissingComponents")?;
    for component in options.words("components")? {
        let path = checkout.resolve(&located.path, &component);
        if ignores_missing && !matches!(checkout.find(&path, component.span), Ok(Some(_))) {
            reads.watch(checkout, &path);
            continue;
        }
        let components = list(file, "components", component.span)?;
        if components.iter().all(|listed| listed.text() != Some(&component.text)) {
            components.push(component.to_node());
        }
    }
    Ok(())
}

/// Gives the source's Kubernetes and API versions to the file's charts that have none of their own.
fn set_capabilities(file: &mut Map, options: Fields) -> Result<()> {
    let Some(at) = field_position(file, "helmCharts") else { return Ok(()) };
    let Some(charts) = file.entries_mut()[at].value.as_list_mut() else { return Ok(()) };
    for name in ["kubeVersion", "apiVersions"] {
        let Some(value) = options.get(name) else { continue };
        for chart in charts.items_mut().iter_mut().filter(|chart| get(chart, name).is_none()) {
            *field(map(chart)?, name, value.span) = value.clone();
        }
    }
    Ok(())
}

/// Puts `entry` in the place of those that have its name.
fn replace(entries: &mut List, entry: Node) {
    entries.retain(|old| name_of(old) != name_of(&entry));
    entries.push(entry);
}

fn name_of(entry: &Node) -> &str {
    get(entry, "name").and_then(Node::text).map_or("", |name| name)
}

/// A field of a kustomization, whose keys may be in any case.
fn get<'n>(node: &'n Node, name: &str) -> Option<&'n Node> {
    field_position(node.entries(), name).map(|at| &node.entries()[at].value).filter(|value| !value.is_null())
}

/// The same, to change. It is added as a null if it is absent.
fn field<'m>(map: &'m mut Map, name: &str, span: Span) -> &'m mut Node {
    match field_position(map, name) {
        Some(at) => &mut map.entries_mut()[at].value,
        None => map.get_or_insert_with(name, || Node::null(span)),
    }
}

fn list<'m>(map: &'m mut Map, name: &str, span: Span) -> Result<&'m mut List> {
    let node = field(map, name, span);
    if node.is_null() {
        *node = Node::list([], span);
    }
    let span = node.span;
    node.as_list_mut().ok_or_else(|| Diagnostic::error(span, format!("`{name}` must be a list")))
}

fn map(node: &mut Node) -> Result<&mut Map> {
    let span = node.span;
    node.make_map(&[], span).ok_or_else(|| Diagnostic::error(span, "expected a map"))
}
