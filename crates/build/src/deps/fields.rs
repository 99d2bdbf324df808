//! The fields that name files. They are read leniently, so that one mistake hides nothing else.

use std::path::Path;

use krustomize_yaml::{Dialect, Node, read};

use crate::config::Word;
use crate::generate::stray_literal;
use crate::load::Located;
use crate::{Diagnostic, Engine, FileKind, Result};

/// The nodes at a path of keys, through any lists. As in a build, keys match in any case.
fn select<'n>(node: &'n Node, path: &str) -> Vec<&'n Node> {
    path.split('.').fold(vec![node], |nodes, key| {
        let entries = nodes.into_iter().flat_map(Node::entries);
        let values = entries.filter(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| &entry.value);
        values.flat_map(|value| value.as_list().map_or(std::slice::from_ref(value), |list| list)).collect()
    })
}

fn word(node: &Node) -> Option<Word> {
    Word::new(node.text()?.clone(), node.span).non_empty()
}

fn words(node: &Node, path: &str) -> impl Iterator<Item = Word> {
    select(node, path).into_iter().filter_map(word)
}

fn first(node: &Node, paths: &[&str]) -> Option<Word> {
    paths.iter().find_map(|path| words(node, path).next())
}

/// Visits what one kustomization names. Each visit is given the `field` that names the thing.
pub(crate) trait Follow {
    fn engine(&self) -> &Engine;

    /// The kustomization's directory.
    fn root(&self) -> &Path;

    fn problem(&mut self, problem: Diagnostic);

    /// A file, a kustomization or a URL.
    fn entry(&mut self, entry: &Word, field: &'static str) -> Option<Located>;

    fn file(&mut self, entry: &Word, field: &'static str);

    /// A file that is not there, and whose `path` may be a Secret's value.
    fn unnamed_file(&mut self, _path: &Word, _field: &'static str) {}

    /// The directory of a `chart`, below `home`. If it is not there, it is pulled from `url`.
    fn chart_in(&mut self, home: &Word, chart: &Word, url: Option<String>, field: &'static str);

    /// Follows a kustomization's fields in the order in which they take effect.
    fn fields(&mut self, document: &Node) {
        self.files(document, "openapi.path", "openapi");
        self.entries(document, "resources");
        self.entries(document, "bases");
        self.files(document, "configurations", "configurations");
        self.files(document, "crds", "crds");
        for field in ["configMapGenerator", "secretGenerator"] {
            for generator in select(document, field) {
                self.data(generator, field == "secretGenerator", field);
            }
        }
        let home = first(document, &["helmGlobals.chartHome", "helmChartInflationGenerator.chartHome"]);
        for field in ["helmCharts", "helmChartInflationGenerator"] {
            select(document, field).into_iter().for_each(|chart| self.chart(chart, home.as_ref(), field));
        }
        self.steps(document, "generators");
        self.entries(document, "components");
        self.merge_patches(document, "patchesStrategicMerge", "patchesStrategicMerge");
        self.files(document, "patches.path", "patches");
        self.files(document, "patchesJson6902.path", "patchesJson6902");
        self.files(document, "replacements.path", "replacements");
        self.steps(document, "transformers");
        self.steps(document, "validators");
    }

    fn entries(&mut self, document: &Node, field: &'static str) {
        words(document, field).for_each(|entry| drop(self.entry(&entry, field)));
    }

    fn files(&mut self, node: &Node, path: &str, field: &'static str) {
        words(node, path).for_each(|entry| self.file(&entry, field));
    }

    fn merge_patches(&mut self, node: &Node, path: &str, field: &'static str) {
        words(node, path).filter(|entry| !entry.is_inline_yaml()).for_each(|entry| self.file(&entry, field));
    }

    fn data(&mut self, generator: &Node, is_secret: bool, field: &'static str) {
        for list in ["envs", "env", "files"] {
            for entry in words(generator, list) {
                let keyed = entry.split_once('=').filter(|_| list == "files");
                let path = Word::new(keyed.map_or(entry.as_str(), |(_, path)| path), entry.span);
                match stray_literal(&entry, &path, &self.engine().loader, self.root()).filter(|_| is_secret) {
                    Some(problem) => {
                        self.unnamed_file(&path, field);
                        self.problem(problem);
                    }
                    None => self.file(&path, field),
                }
            }
        }
    }

    fn chart(&mut self, chart: &Node, home: Option<&Word>, field: &'static str) {
        if let Some(name) = first(chart, &["name", "chartName"]) {
            let home = home.cloned().unwrap_or(Word::new("charts", name.span));
            let repo = first(chart, &["repo", "chartRepoUrl"]);
            let version = first(chart, &["version", "chartVersion"]).filter(|_| repo.is_some());
            let path = match &version {
                Some(version) => format!("{home}/{name}-{version}/{name}"),
                None => format!("{home}/{name}"),
            };
            let url = repo.map(|repo| {
                let version = version.map(|version| format!(":{version}")).unwrap_or_default();
                format!("{}/{name}{version}", repo.trim_end_matches('/'))
            });
            self.chart_in(&home, &Word::new(path, name.span), url, field);
        }
        for path in ["valuesFile", "values", "additionalValuesFiles"] {
            self.files(chart, path, field);
        }
    }

    /// The paths in a step's config start from the kustomization that lists it, wherever it is written.
    fn steps(&mut self, document: &Node, field: &'static str) {
        for entry in words(document, field) {
            self.configs(&entry, field).iter().for_each(|config| self.config(config, field));
        }
    }

    fn file_if_present(&mut self, entry: &Word, field: &'static str) {
        let may_be_path = entry.contains(['.', '/']) && !entry.contains('\n') && !entry.starts_with('/');
        let located = may_be_path.then(|| self.engine().loader.locate(self.root(), entry).ok()).flatten();
        if located.is_some_and(|located| located.kind != FileKind::Directory) {
            self.file(entry, field);
        }
    }

    /// The configs that an entry of `generators`, `transformers` or `validators` holds or names.
    fn configs(&mut self, entry: &Word, field: &'static str) -> Vec<Node> {
        let configs = if entry.is_inline_yaml() {
            let loader = &self.engine().loader;
            loader.parse_objects(&loader.sources.embed(entry.span, entry)).map(|parsed| parsed.objects)
        } else {
            match self.entry(entry, field) {
                Some(directory) if directory.kind == FileKind::Directory => self.built_configs(&directory),
                Some(file) => self.engine().loader.objects(&file).map(|parsed| parsed.objects.clone()),
                None => Ok(Vec::new()),
            }
        };
        configs.map_err(|problem| self.problem(problem.through(entry.span))).unwrap_or_default()
    }

    /// A kustomization may patch the paths in its configs, so it has to be built.
    fn built_configs(&self, directory: &Located) -> Result<Vec<Node>> {
        let kustomization = self.engine().kustomization(directory)?;
        let (_, layer) = self.engine().accumulate(
            directory,
            &kustomization,
            self.engine().given_crds()?,
            &Default::default(),
        )?;
        Ok(layer.resources.iter().map(|config| config.node.clone()).collect())
    }

    fn config(&mut self, config: &Node, field: &'static str) {
        if config.text_at(&["apiVersion"]) != Some("builtin") {
            return self.plugin(config, field);
        }
        match config.text_at(&["kind"]).unwrap_or_default() {
            "ConfigMapGenerator" => self.data(config, false, field),
            "SecretGenerator" => self.data(config, true, field),
            "HelmChartInflationGenerator" => {
                self.chart(config, first(config, &["chartHome"]).as_ref(), field)
            }
            "PatchTransformer" | "PatchJson6902Transformer" => self.files(config, "path", field),
            "PatchStrategicMergeTransformer" => self.merge_patches(config, "paths", field),
            "ReplacementTransformer" => self.files(config, "replacements.path", field),
            "ValueAddTransformer" => self.files(config, "targetFilePath", field),
            _ => {}
        }
    }

    /// Only a plugin knows what it reads, so every value of its config that is a file's path counts.
    fn plugin(&mut self, config: &Node, field: &'static str) {
        let function =
            config.at(&["metadata", "annotations", "config.kubernetes.io/function"]).and_then(word);
        let function = function.and_then(|text| {
            read(&self.engine().loader.sources.embed(text.span, &text), Dialect::Config).ok()
        });
        for node in function.iter().flat_map(|stream| &stream.documents).chain([config]) {
            node.any(&mut |value| {
                word(value).into_iter().for_each(|entry| self.file_if_present(&entry, field));
                false
            });
        }
    }
}
