//! The `git` generator, for directories and for files.

use std::collections::BTreeSet;

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result, credentials};
use krustomize_yaml::{Dialect, Node, Source, read};
use regex::Regex;

use super::context::Context;
use super::glob;
use crate::names::normalize;
use crate::params::{self, Params};
use crate::stop::{Outcome, Stop};
use crate::{fields, limits};

pub(super) fn generate(spec: &Node, context: &Context) -> Outcome<Vec<Params>> {
    let url = fields::string(fields::required(spec, "repoURL")?)?;
    let revision = fields::text(spec, "revision")?;
    let prefix = fields::text(spec, "pathParamPrefix")?;
    let (directories, files) = (fields::items(spec, "directories")?, fields::items(spec, "files")?);
    let filter = match (directories, files) {
        ([], []) => return Err(Stop::error(spec.span, "a `git` generator needs `directories` or `files`")),
        ([], files) => Filter::new(files, glob::pathspec)?,
        (directories, _) => Filter::new(directories, glob::directory)?,
    };
    let repositories = context.inputs.repositories;
    let Some(paths) = repositories.files(url, revision)? else {
        let url = credentials::redact(url);
        let at = if revision.is_empty() { "HEAD" } else { revision };
        return Err(Stop::Gap(format!("the repository {url} at `{at}` is not available offline")));
    };
    let work = context.renderer.work();
    work.charge_at(paths.len().saturating_mul(directories.len() + files.len()), spec.span)?;

    let mut sets = Vec::new();
    if !directories.is_empty() {
        for directory in directories_of(&paths, &filter) {
            let set = path_params(directory, None, prefix, context);
            sets.push(context.with_values(set, spec)?);
        }
        return Ok(sets);
    }
    for path in paths.iter().filter(|path| filter.accepts(path)) {
        let (directory, file) = path.rsplit_once('/').unwrap_or((".", path));
        let source = repositories.read(url, revision, path)?;
        work.charge_at(source.text().len(), spec.span)?;
        for mut set in file_params(&source, context).map_err(|error| error.through(spec.span))? {
            set.extend(path_params(directory, Some(file), prefix, context));
            sets.push(context.with_values(set, spec)?);
        }
        limits::check_sets(sets.len(), spec.span)?;
    }
    Ok(sets)
}

/// An exclusion wins wherever it is in the list.
#[derive(Default)]
struct Filter {
    included: Vec<Regex>,
    excluded: Vec<Regex>,
}

impl Filter {
    fn new(items: &[Node], compile: fn(&str) -> Option<Regex>) -> Outcome<Self> {
        let mut filter = Self::default();
        for item in items {
            let path = fields::required(item, "path")?;
            let pattern = fields::string(path)?;
            if pattern.starts_with(':') {
                return Err(Stop::Gap("git's patterns that start with `:` are not supported".to_owned()));
            }
            let regex =
                compile(pattern).ok_or_else(|| Stop::error(path.span, "this is not a valid pattern"))?;
            if fields::flag(item, "exclude")? { &mut filter.excluded } else { &mut filter.included }
                .push(regex);
        }
        Ok(filter)
    }

    fn accepts(&self, path: &str) -> bool {
        let any = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(path));
        any(&self.included) && !any(&self.excluded)
    }
}

/// The accepted directories in the order of a walk, which enters no hidden one.
fn directories_of<'a>(files: &'a [String], filter: &Filter) -> Vec<&'a str> {
    let parents = |file: &'a String| file.match_indices('/').map(move |(end, _)| &file[..end]);
    let all: BTreeSet<_> = files.iter().flat_map(parents).collect();
    let is_visible = |path: &str| !path.starts_with('.') && !path.contains("/.");
    let mut accepted: Vec<_> =
        all.into_iter().filter(|path| is_visible(path) && filter.accepts(path)).collect();
    accepted.sort_by(|a, b| a.split('/').cmp(b.split('/')));
    accepted
}

/// The sets in a file, which holds a map or a list of maps. Argo CD reads only the first document.
fn file_params(source: &Source, context: &Context) -> Result<Vec<Params>> {
    let stream = read(source, Dialect::Config)?;
    let Some(document) = stream.documents.first() else { return Ok(vec![Params::new()]) };
    context.renderer.work().charge_at(stream.expansion(), document.span)?;
    let objects =
        if document.as_list().is_some() { document.items() } else { std::slice::from_ref(document) };
    let params = |object: &Node| {
        if object.as_map().is_none() && !object.is_null() {
            return Err(Diagnostic::expected("a map of parameters", object));
        }
        let set = params::from_entries(object.entries());
        if context.is_nested() {
            return Ok(set);
        }
        let flat = params::flatten(&set).map_err(|cause| Diagnostic::error(object.span, cause))?;
        context.charge(&flat, object.span)?;
        Ok(flat)
    };
    objects.iter().map(params).collect()
}

fn path_params(directory: &str, file: Option<&str>, prefix: &str, context: &Context) -> Params {
    let base = directory.rsplit('/').next().unwrap_or(directory);
    let mut names = params::of([("basename", base.into()), ("basenameNormalized", normalize(base).into())]);
    if let Some(file) = file {
        names.extend(params::of([("filename", file.into()), ("filenameNormalized", normalize(file).into())]));
    }
    let segments = directory.split('/').map(Value::from);
    if context.is_nested() {
        names.extend(params::of([("path", directory.into()), ("segments", Value::List(segments.collect()))]));
        let set = params::of([("path", names.into())]);
        return if prefix.is_empty() { set } else { params::of([(prefix, set.into())]) };
    }
    let path = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
    let mut set = params::of([(path.as_str(), directory.into())]);
    set.extend(names.into_iter().map(|(key, value)| (format!("{path}.{key}").into(), value)));
    set.extend(segments.enumerate().map(|(at, segment)| (format!("{path}[{at}]").into(), segment)));
    set
}
