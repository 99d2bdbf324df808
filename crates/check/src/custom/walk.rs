//! Walks an object beside its schema, and checks its types and the names of its fields.

use krustomize_core::{Code, Diagnostic, nearest};
use krustomize_yaml::{Node, Span};

use super::Gaps;
use super::schema::{Dialect, EMBEDDED, INT_OR_STRING, PRESERVE, Schema, Unresolved, flag, has_key, texts};
use crate::builtin;
use crate::fault::{Faults, Help, misindented};
use crate::field::{Field, is_deferred, is_lone_variable, is_sops_metadata};
use crate::programs::{Programs, RULES};
use crate::release::Release;
use crate::scalar::Primitive;

/// How many values one object's walk may compare with a schema. Alternatives that refer to each other have no end.
const MAX_STEPS: usize = 2_000_000;

/// How many schemas for one value may lie in each other.
const MAX_NESTING: usize = 32;

const STACK_NEEDED: usize = 256 << 10;

pub(super) struct Walk<'w, 'n> {
    pub(super) schema: &'w Schema,
    release: Release,
    pub(super) programs: &'w Programs,
    pub(super) gaps: Gaps,
    pub(super) faults: Faults<'n>,
    /// The values that have CEL rules, each with its schema.
    pub(super) ruled: Vec<(Field<'n>, &'w Node)>,
    steps: usize,
}

/// What a value's surroundings say about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'w> {
    /// The schema of the map around it.
    around: Option<&'w Node>,
    /// Unknown fields are kept. A list hands that down to its items.
    is_open: bool,
    /// It is in a `status` that the server drops, once its fields have proved known.
    is_dropped: bool,
    /// It is within `anyOf` or the like, where a definition names only the fields that it restricts.
    pub(super) is_partial: bool,
    pub(super) nesting: usize,
}

impl<'w, 'n> Walk<'w, 'n> {
    pub(super) fn new(schema: &'w Schema, release: Release, programs: &'w Programs) -> Self {
        Self {
            schema,
            release,
            programs,
            gaps: Gaps::default(),
            faults: Faults::default(),
            ruled: Vec::new(),
            steps: 0,
        }
    }

    pub(super) fn resource(&mut self, top: Field<'n>) {
        builtin::Walk::new(self.release, self.programs, &mut self.faults).metadata(top);
        let of_metadata = self.faults.list.len();
        self.value(top, self.schema.root(), Scope::default());
        if self.steps > MAX_STEPS {
            self.faults.list.truncate(of_metadata);
            self.ruled.clear();
            self.broken(self.schema.root().span, "this schema has too many alternatives to check");
        }
    }

    pub(super) fn broken(&mut self, span: Span, message: impl Into<String>) {
        if self.gaps.broken.iter().all(|told| told.span() != span) {
            self.gaps.broken.push(Diagnostic::coded(Code::BadSchema, span, message));
        }
    }

    pub(super) fn value(&mut self, field: Field<'n>, part: &'w Node, scope: Scope<'w>) {
        self.steps = if scope.nesting > MAX_NESTING { usize::MAX } else { self.steps.saturating_add(1) };
        if self.steps > MAX_STEPS {
            return;
        }
        match self.schema.resolve(part) {
            Ok(part) => {
                stacker::maybe_grow(STACK_NEEDED, 8 * STACK_NEEDED, || self.resolved(field, part, scope))
            }
            Err(Unresolved::Dangling(reference)) => {
                self.broken(reference.span, "this reference leads to no schema")
            }
            Err(Unresolved::Elsewhere) => {
                self.gaps.unsupported.push("schemas that refer to another file".to_owned())
            }
        }
    }

    fn resolved(&mut self, field: Field<'n>, part: &'w Node, mut scope: Scope<'w>) {
        let Some(node) = field.node else { return };
        if node.text().is_some_and(|text| is_lone_variable(text)) {
            return;
        }
        match part.text().map(|text| text.as_str()) {
            None if part.as_map().is_some() => {}
            Some("true") => return,
            Some("false") => return self.faults.conflict(field, "cannot be set"),
            _ => return self.broken(part.span, format!("a schema must be a map, not {}", part.describe())),
        }
        if !scope.is_dropped && !self.has_type(field, node, part) {
            return;
        }
        scope.is_open |= flag(part, PRESERVE);
        if node.as_map().is_some() {
            self.fields(field, part, scope);
        } else if let Some(item) = part.get("items").filter(|item| item.as_list().is_none()) {
            self.items(field, item, scope);
        }
        if scope.is_dropped {
            return;
        }
        self.bounds(field, part);
        self.combinations(field, part, scope);
        if part.get(RULES).is_some() {
            self.ruled.push((field, part));
        }
    }

    fn has_type(&mut self, field: Field<'n>, node: &Node, part: &Node) -> bool {
        let names: Vec<&str> = match part.get("type") {
            _ if flag(part, INT_OR_STRING) => vec!["integer", "string"],
            Some(written) if written.as_list().is_some() => texts(part, "type").collect(),
            Some(written) => written.text().map(|text| text.as_str()).into_iter().collect(),
            None => Vec::new(),
        };
        let mut types = Vec::new();
        for name in names.into_iter().filter(|name| !matches!(*name, "null" | "")) {
            let Some(known) = Kind::named(name) else {
                self.broken(
                    part.get("type").map_or(part.span, |one| one.span),
                    format!("there is no type `{name}`"),
                );
                return true;
            };
            types.push(known);
        }
        if types.is_empty() || types.iter().any(|kind| kind.admits(node)) {
            return true;
        }
        let help = match (&types[..], node.as_scalar()) {
            ([Kind::Scalar(primitive)], Some(scalar)) => primitive.requoting(scalar),
            ([Kind::List], _) => Some("start each item with `- `"),
            _ => None,
        };
        let expected: Vec<&str> = types.iter().map(|kind| kind.describe()).collect();
        self.faults.wrong_type(field, &expected.join(" or "), help);
        false
    }

    fn items(&mut self, list: Field<'n>, item: &'w Node, scope: Scope<'w>) {
        let takes_null = scope.is_dropped || flag(item, "nullable") || item.get("default").is_some();
        let required = item.text_at(&["type"]).and_then(Kind::named).filter(|_| !takes_null);
        for field in list.items() {
            match required {
                Some(kind) if !field.is_set() => self.faults.wrong_type(field, kind.describe(), None),
                _ => self.value(field, item, Scope { nesting: 0, ..scope }),
            }
        }
    }

    fn fields(&mut self, map: Field<'n>, part: &'w Node, scope: Scope<'w>) {
        let is_top = map.key.is_empty() && scope.around.is_none();
        let is_embedded = flag(part, EMBEDDED) && !is_top;
        if is_embedded && !scope.is_dropped {
            builtin::Walk::new(self.release, self.programs, &mut self.faults).metadata(map);
            self.faults.require(map, "apiVersion");
            self.faults.require(map, "kind");
        }
        let mut meant = Vec::new();
        for field in map.entries() {
            let is_status = is_top && field.key == "status";
            let drops_status = self.schema.dialect != Dialect::Definition { has_status: false };
            let inner = Scope {
                around: Some(part),
                is_open: false,
                is_dropped: scope.is_dropped || (is_status && drops_status),
                nesting: 0,
                ..scope
            };
            match (field.key, self.members(part, field.key).as_slice()) {
                // Of an object's metadata, a definition may restrict only the name.
                ("metadata", _) if is_top || is_embedded => {
                    if let Some(name) = part.at(&["properties", "metadata", "properties", "name"]) {
                        self.value(field.get("name"), name, inner);
                    }
                }
                ("apiVersion" | "kind", []) if is_top || is_embedded => {}
                (_, []) if is_top && is_sops_metadata(field) => {}
                (key, []) if self.is_closed(part, scope) && !self.faults.is_full() && !is_deferred(key) => {
                    let near = nearest(key, properties(part).map(|(name, _)| name));
                    meant.extend(near);
                    let spelling = near.map(|near| Help::respell(key, near));
                    self.faults.unknown(map, field, spelling.or_else(|| self.misplaced(key, part, scope)));
                }
                (_, members) => {
                    for member in members {
                        self.value(field, member, inner);
                    }
                }
            }
        }
        // A required field that is misspelt is one mistake, and has been told.
        for key in texts(part, "required").filter(|key| !scope.is_dropped && !meant.contains(key)) {
            if !has_key(map.anchor, key) {
                self.faults.missing(map, key);
            }
        }
    }

    /// The schemas that the field `key` must fit.
    fn members(&mut self, part: &'w Node, key: &str) -> Vec<&'w Node> {
        let mut members = Vec::from_iter(part.at(&["properties", key]));
        for entry in part.get("patternProperties").map_or(&[][..], Node::entries) {
            match self.matches(&entry.key, entry.span, key) {
                Some(true) => members.push(&entry.value),
                Some(false) => {}
                None => members.push(&ANYTHING),
            }
        }
        if members.is_empty() {
            members.extend(part.get("additionalProperties").filter(|others| !is_false(others)));
        }
        members
    }

    fn is_closed(&self, part: &Node, scope: Scope) -> bool {
        match self.schema.dialect {
            _ if scope.is_open => false,
            Dialect::Definition { .. } => !scope.is_partial && part.text_at(&["type"]) == Some("object"),
            Dialect::Json => part.get("additionalProperties").is_some_and(is_false),
        }
    }

    /// Advice on an unknown field. One that is known a level up or down is most likely misindented.
    fn misplaced(&self, key: &str, part: &Node, scope: Scope) -> Option<Help> {
        let holds =
            |part: &Node| self.schema.resolve(part).is_ok_and(|part| part.at(&["properties", key]).is_some());
        let homes = properties(part).filter(|(name, inner)| *name != "status" && holds(inner));
        misindented(scope.around.is_some_and(holds), &homes.map(|(name, _)| name).collect::<Vec<_>>())
    }
}

/// The schema that every value fits.
static ANYTHING: std::sync::LazyLock<Node> = std::sync::LazyLock::new(|| Node::map([], Span::NONE));

#[derive(Clone, Copy)]
enum Kind {
    Scalar(Primitive),
    List,
    Map,
}

impl Kind {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "string" => Self::Scalar(Primitive::String),
            "boolean" => Self::Scalar(Primitive::Boolean),
            "integer" => Self::Scalar(Primitive::Int64),
            "number" => Self::Scalar(Primitive::Number),
            "array" => Self::List,
            "object" => Self::Map,
            _ => return None,
        })
    }

    fn admits(self, node: &Node) -> bool {
        match self {
            Self::Scalar(primitive) => {
                node.as_scalar().is_some_and(|one| primitive.admits(one) || is_deferred(&one.text))
            }
            Self::List => node.as_list().is_some(),
            Self::Map => node.as_map().is_some(),
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Scalar(primitive) => primitive.describe(),
            Self::List => "a list",
            Self::Map => "a map",
        }
    }
}

fn properties(part: &Node) -> impl Iterator<Item = (&str, &Node)> {
    part.get("properties")
        .map_or(&[][..], Node::entries)
        .iter()
        .map(|entry| (entry.key.as_str(), &entry.value))
}

fn is_false(node: &Node) -> bool {
    node.text().is_some_and(|text| text == "false")
}
