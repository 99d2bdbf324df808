//! A source that is a Helm chart: what `helm template` would be asked.

use std::collections::BTreeMap;
use std::sync::Arc;

use krustomize_core::{Diagnostic, Result};
use krustomize_helm::{Chart, ChartFiles, Release, Values};
use krustomize_kustomization::Word;
use krustomize_yaml::to_yaml;

use crate::fields::Fields;
use crate::halt::Halt;
use crate::reads::Reads;
use crate::source::{Directory, Source};
use crate::value_files::ValueFiles;

pub(crate) fn local_chart(Directory { checkout, located }: &Directory, reads: &mut Reads) -> Result<Chart> {
    reads.chart(checkout, &located.path);
    let files = ChartFiles::read(&checkout.engine, &located.path, located.span)?;
    for directory in files.directories() {
        reads.chart(checkout, directory);
    }
    Ok(Chart::Files(Arc::new(files)))
}

pub(crate) fn packaged_chart(source: &Source) -> Result<Chart, Halt> {
    let url = source.url.trim_end_matches('/');
    if url.is_empty() {
        return Err(Halt::fail(source.url.span, "this source has no `repoURL`"));
    }
    let (url, name) = match url.rsplit_once('/') {
        // With this scheme, the URL names the artifact itself.
        Some((above, name))
            if url.starts_with("oci://") && (source.chart.is_empty() || *source.chart == *name) =>
        {
            if !matches!(source.path.as_str(), "" | "." | "./") {
                return Err(Halt::skip(
                    source.path.span,
                    "a directory of an OCI artifact cannot be rendered",
                ));
            }
            (above.to_owned(), name)
        }
        _ if url.contains("://") => (url.to_owned(), source.chart.as_str()),
        _ => (format!("oci://{url}"), source.chart.as_str()),
    };
    Ok(Chart::Repository { url, name: name.to_owned(), version: source.revision.to_string() })
}

pub(crate) fn release(
    chart: Chart,
    source: &Source,
    files: &ValueFiles,
    reads: &mut Reads,
) -> Result<Release, Halt> {
    let (options, application) = (source.options("helm")?, files.variables.application);
    let name = options.word("releaseName")?.non_empty().unwrap_or_else(|| application.name.clone());
    let namespace = options.word("namespace")?.non_empty().unwrap_or_else(|| application.namespace.clone());
    let namespace = namespace.non_empty().map_or_else(|| "default".to_owned(), |word| word.to_string());
    let span = if source.chart.is_empty() { source.path.span } else { source.chart.span };

    let mut release = Release::new(name.as_str(), namespace, chart, span);
    let optional = options.flag("ignoreMissingValueFiles")?;
    release.values = files.read_all(&options.words("valueFiles")?, optional, reads)?;
    release.values.extend(inline_values(options)?);
    release.values.extend(parameters(options, files, reads)?);
    release.is_private = options.entries().iter().any(|entry| entry.value.has_secret());
    release.include_crds = !options.flag("skipCrds")?;
    release.skip_tests = options.flag("skipTests")?;
    release.skip_schema_validation = options.flag("skipSchemaValidation")?;
    release.kube_version = options.word("kubeVersion")?.non_empty().as_ref().map(kube_version).transpose()?;
    release.api_versions = options.words("apiVersions")?.iter().map(Word::to_string).collect();
    Ok(release)
}

fn inline_values(options: Fields) -> Result<Option<Values>> {
    let (name, text) = match options.get("valuesObject") {
        Some(object) => ("valuesObject", to_yaml(object)),
        None => ("values", options.word("values")?.to_string()),
    };
    Ok((!text.is_empty()).then(|| Values::File { name: name.to_owned(), content: text.into_bytes() }))
}

/// In rising precedence. Of several of one sort that have one name, the last counts.
fn parameters(options: Fields, files: &ValueFiles, reads: &mut Reads) -> Result<Vec<Values>, Halt> {
    let mut settings = BTreeMap::new();
    for parameter in options.maps("parameters")? {
        let value = escape_commas(&files.variables.expand(&parameter.word("value")?));
        settings.insert((parameter.flag("forceString")?, parameter.word("name")?.text), value);
    }
    let mut values = Vec::new();
    for ((is_string, name), value) in settings {
        let setting = format!("{name}={value}");
        values.push(if is_string { Values::SetString(setting) } else { Values::Set(setting) });
    }
    for parameter in options.maps("fileParameters")? {
        let content = files.read_one(&parameter.word("path")?, reads)?;
        values.push(Values::SetFile { key: parameter.word("name")?.to_string(), content });
    }
    Ok(values)
}

/// To Helm a comma starts the next parameter, except in a list, which is in braces.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    let mut escaped = String::with_capacity(value.len());
    for character in value.chars() {
        if character == ',' && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The numbers of a version, without a `v` or a suffix such as `-eks-1`.
fn kube_version(version: &Word) -> Result<String> {
    let text = version.trim().trim_start_matches('v');
    let numbers = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()
        .unwrap_or_default()
        .trim_end_matches('.');
    if !numbers.contains('.') || numbers.split('.').any(str::is_empty) {
        return Err(Diagnostic::error(version.span, "expected a Kubernetes version, such as `1.31.0`"));
    }
    Ok(numbers.to_owned())
}

/// Whether Applications may be among the objects of `release`. Without rendering it, that is only a guess.
pub(crate) fn may_make_applications(release: &Release) -> bool {
    let names_repository = |values: &Values| match values {
        Values::File { content, .. } => memchr::memmem::find(content, b"repoURL").is_some(),
        Values::Set(setting) | Values::SetString(setting) => setting.contains("repoURL"),
        _ => false,
    };
    release.values.iter().any(names_repository)
        || matches!(&release.chart, Chart::Files(files) if files.mentions("argoproj.io/v1alpha1") || files.mentions("repoURL"))
}
