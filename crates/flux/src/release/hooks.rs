//! Which of a chart's hooks a release can run.

use krustomize_yaml::Node;

use super::spec::{is_set, text};
use crate::object::items;

/// Each action of a HelmRelease, and what Helm's events call it.
const ACTIONS: [(&str, &str); 4] =
    [("install", "install"), ("upgrade", "upgrade"), ("rollback", "rollback"), ("uninstall", "delete")];

#[derive(Clone, PartialEq)]
pub(super) struct Hooks {
    /// The actions whose hooks run, as Helm calls them.
    actions: Vec<&'static str>,
    pub(super) runs_tests: bool,
    /// Each name in `test.filters`, and whether it is excluded.
    filters: Vec<(String, bool)>,
}

impl Hooks {
    pub(super) fn of(spec: &Node) -> Self {
        let actions = ACTIONS.iter().filter(|(field, _)| !is_set(spec, &[field, "disableHooks"]));
        let filters = spec.get("test").map_or(&[][..], |test| items(test, "filters")).iter();
        let filter = |one| Some((text(one, "name")?.to_owned(), is_set(one, &["exclude"])));
        Self {
            actions: actions.map(|&(_, action)| action).collect(),
            runs_tests: is_set(spec, &["test", "enable"]),
            filters: filters.filter_map(filter).collect(),
        }
    }

    /// Whether `object` is no hook, or one that can run.
    pub(super) fn keeps(&self, object: &Node) -> bool {
        let runs = |event: &str| match event.trim().to_ascii_lowercase().as_str() {
            "test" | "test-success" => {
                self.runs_test(object.text_at(&["metadata", "name"]).unwrap_or_default())
            }
            event => (event.strip_prefix("pre-").or(event.strip_prefix("post-")))
                .is_some_and(|action| self.actions.contains(&action)),
        };
        events(object).is_none_or(|events| events.split(',').any(runs))
    }

    fn runs_test(&self, name: &str) -> bool {
        let names = |excluded| self.filters.iter().filter(move |filter| filter.1 == excluded).map(|it| &it.0);
        let is_included = names(false).next().is_none() || names(false).any(|other| other == name);
        self.runs_tests && is_included && names(true).all(|other| other != name)
    }
}

pub(super) fn is_hook(object: &Node) -> bool {
    events(object).is_some()
}

fn events(object: &Node) -> Option<&str> {
    object.text_at(&["metadata", "annotations", "helm.sh/hook"])
}
