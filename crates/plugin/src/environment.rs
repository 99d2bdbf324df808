//! The variables that a function is given.

use std::collections::BTreeMap;

use krustomize_kustomization::Word;

use crate::Plugins;

/// A function's variables, with those of the command line on top.
#[derive(Default)]
pub(crate) struct Environment<'a> {
    pub(crate) set: BTreeMap<&'a str, &'a str>,
    /// Those that keep the value that they have here.
    pub(crate) passed: Vec<&'a str>,
}

impl<'a> Environment<'a> {
    pub(crate) fn new(own: &'a [Word], plugins: &'a Plugins) -> Self {
        let mut environment = Self::default();
        for entry in own.iter().map(Word::as_str).chain(plugins.env.iter().map(String::as_str)) {
            match entry.split_once('=') {
                Some((key, value)) => drop(environment.set.insert(key, value)),
                None if environment.passed.contains(&entry) => {}
                None => environment.passed.push(entry),
            }
        }
        environment
    }
}
