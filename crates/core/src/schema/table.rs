//! Reads the tables that are compiled in. `data/README.md` gives their format.

use krustomize_yaml::Text;

use super::{Field, Schema, Strategy};
use crate::kubernetes::Scope;
use crate::rows::{rows, split};

impl Schema {
    pub(super) fn add_scopes(&mut self, table: &str) {
        for [api_version, kind, scope] in rows(table) {
            let kind = self.kind_mut(api_version, kind);
            kind.scope = Some(Scope::from_cell(scope));
            kind.built_in = true;
        }
    }

    pub(super) fn add_merge_keys(&mut self, table: &str) {
        for [owner, name, shape, child, strategy, keys] in rows(table) {
            let child = (!matches!(child, "-" | "scalar")).then(|| self.intern(child));
            if shape == "kind" {
                let kind = self.kind_mut(owner, name);
                kind.root = child;
                kind.built_in = true;
                continue;
            }
            let field = Field {
                child,
                strategy: if split(strategy, b',').any(|part| part == "merge") {
                    Strategy::Merge
                } else {
                    Strategy::Replace
                },
                keys: if keys == "-" { Vec::new() } else { split(keys, b',').map(Text::from).collect() },
                defaults: Vec::new(),
            };
            let owner = self.intern(owner);
            self.types[owner.0].fields.push((name.into(), field));
        }
    }
}
