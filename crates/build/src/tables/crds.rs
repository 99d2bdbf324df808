//! The `crds` field, which makes field specs from the `x-kubernetes-` marks of OpenAPI types.

use krustomize_core::{Diagnostic, Gvk, Result, Sink};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Entry, Node};

use super::{Referrers, Table, Tables};

const MARKS: [(&str, Table); 3] = [
    ("x-kubernetes-annotation", Table::CommonAnnotations),
    ("x-kubernetes-label-selector", Table::CommonLabels),
    ("x-kubernetes-identity", Table::NamePrefix),
];

/// Types that refer to each other can have exponentially many paths.
const MAX_FIELDS: usize = 100_000;

struct Walk<'n> {
    types: &'n Node,
    kind: &'n str,
    /// The types and fields that lead to the current one.
    path: Vec<(&'n str, &'n str)>,
    fields: usize,
    tables: Tables,
}

impl Tables {
    /// Reads a map from type names to `{Schema: ...}`.
    pub(crate) fn from_crd_types(types: &Node) -> Result<Self> {
        if let Some(other) =
            types.children().chain([types]).find(|node| node.as_map().is_none() && !node.is_null())
        {
            return Err(Diagnostic::expected("an OpenAPI type", other).with_help(
                "`crds` takes OpenAPI definitions; list a CustomResourceDefinition under `resources`",
            ));
        }
        let mut walk = Walk { types, kind: "", path: Vec::new(), fields: 0, tables: Self::default() };
        for Entry { key: name, .. } in types.entries() {
            let has = |field: &&str| walk.properties(name).iter().any(|property| property.key == *field);
            if ["apiVersion", "kind", "metadata"].iter().all(has) {
                walk.kind = name.rsplit('.').next().unwrap_or(name);
                walk.enter(name)?;
            }
        }
        Ok(walk.tables)
    }
}

impl<'n> Walk<'n> {
    fn properties(&self, name: &str) -> &'n [Entry] {
        let schema = self.types.get(name).and_then(|ty| ty.get("Schema").or_else(|| ty.get("schema")));
        schema.and_then(|schema| schema.get("properties")).map_or(&[], Node::entries)
    }

    fn enter(&mut self, name: &'n str) -> Result<()> {
        if self.path.iter().any(|(outer, _)| *outer == name) {
            return Ok(());
        }
        for property in self.properties(name) {
            self.fields += 1;
            if self.fields > MAX_FIELDS || self.path.len() >= krustomize_yaml::MAX_DEPTH {
                return Err(Diagnostic::error(
                    property.span,
                    "these types nest too deeply, or have too many fields",
                ));
            }
            self.path.push((name, &property.key));
            self.add_marks(&property.value)?;
            property.value.text_at(&["$ref"]).map_or(Ok(()), |inner| self.enter(inner))?;
            self.path.pop();
        }
        Ok(())
    }

    fn add_marks(&mut self, property: &Node) -> Result<()> {
        let spec = |last: Option<&str>| {
            let path: Vec<&str> = self.path.iter().map(|(_, field)| *field).chain(last).collect();
            [FieldSpec::new(Gvk::new("", "", self.kind), &path.join("/"), false, property.span)].into()
        };
        let mark = |name| property.text_at(&[name]);
        let mut marked = Tables::default();
        for (_, table) in MARKS.iter().filter(|(name, _)| mark(name).is_some()) {
            marked.specs[*table as usize] = spec(None);
        }
        if let (Some(version), Some(kind)) =
            (mark("x-kubernetes-object-ref-api-version"), mark("x-kubernetes-object-ref-kind"))
        {
            let specs = spec(mark("x-kubernetes-object-ref-name-key").or(Some("name")));
            marked.references = [Referrers { target: Gvk::new("", version, kind), specs }].into();
        }
        self.tables.merge(&marked, &Sink::default())
    }
}
