//! `vars`: `$(NAME)` in some fields becomes the value of a field of another object.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Cause, Code, Diagnostic, Id, Result, Schema, Scope};
use krustomize_kustomization::Var;
use krustomize_patch::{Differences, Effects, FieldPath, Sharing};
use krustomize_yaml::{ErrorKind, MAX_EXPANSION, Node, Scalar, Span, Style, Text, Type, Value};

use crate::context::Context;
use crate::resource::{Clue, Part, Resource, ResourceList, effective};
use crate::step::{Action, Copied, Detail, Step};
use crate::tables::{Table, Tables, specs_for};

fn is_named_by(var: &Var, resource: &Resource) -> bool {
    let Id { api_version, kind, name, namespace, .. } = &var.object;
    let placed = |had: &str| namespace.is_empty() || had == effective(namespace);
    resource.id.api_version == *api_version
        && resource.names().any(|had| had.kind == *kind && had.name == *name && placed(had.namespace))
}

/// Only a scalar can be substituted.
fn value_of(field: &Node, differences: &Differences) -> Option<VarValue> {
    let scalar = field.as_scalar()?;
    let mut ours = substituted(scalar);
    ours.marks.add_secret(scalar.marks.is_secret());
    let (mut theirs, mut cause) =
        (differences.their_scalar(field).unwrap_or(scalar.clone()), differences.cause(field));
    if let Some(typed) = theirs.by_its_tag().filter(|typed| typed.ty.is_number_or_bool()) {
        let reason =
            "kustomize prints this value as a string, but a var gets the type that it was written with";
        cause = cause
            .or(Some(Cause::new(Code::RetypedValue, field.span, reason).advice("put the value in quotes")));
        theirs = typed;
    }
    Some(VarValue { ours, theirs: substituted(&theirs), cause })
}

type Values = HashMap<Text, Option<VarValue>>;

/// What a var stands for, here and in kustomize.
struct VarValue {
    ours: Scalar,
    theirs: Scalar,
    cause: Option<Cause>,
}

fn substituted(scalar: &Scalar) -> Scalar {
    match scalar.ty {
        Type::Int => Scalar::plain(
            scalar.text.parse::<i64>().map_or_else(|_| scalar.text.to_string(), |number| number.to_string()),
        ),
        Type::Bool => Scalar::plain(scalar.text.to_ascii_lowercase()),
        Type::Float => Scalar::new(scalar.without_exponent().unwrap_or(scalar.text.clone()), Type::Float),
        _ => Scalar::new(scalar.text.clone(), Type::Str),
    }
}

/// Rewrites the `a[0]` and the `a[b.c]` that a var's path allows as `a.0` and `a.[b.c]`.
fn dotted(path: &str) -> String {
    let mut dotted = String::new();
    for piece in path.split_inclusive('[') {
        dotted.push_str(piece.strip_suffix('[').unwrap_or(piece));
        if piece.ends_with('[') {
            dotted.push_str(if dotted.is_empty() || dotted.ends_with('.') { "[" } else { ".[" });
        }
    }
    dotted
}

/// Whether `path` has a key in brackets right after another, which kustomize cannot read.
fn brackets_a_key(path: &str) -> bool {
    path.match_indices('[').any(|(at, _)| {
        let inner = path[at + 1..].split(']').next().unwrap_or_default();
        at > 0 && !path[..at].ends_with('.') && inner.parse::<usize>().is_err()
    })
}

/// The vars of a layer and its bases. Their names are global.
#[derive(Debug, Default)]
pub(crate) struct Vars {
    vars: Vec<Var>,
    places: HashMap<Text, usize>,
}

impl Vars {
    fn add(&mut self, var: &Var) -> Result<()> {
        if let Some(first) =
            self.places.insert(var.name.text.clone(), self.vars.len()).map(|at| self.vars[at].name.span)
        {
            let error = Diagnostic::error(var.name.span, format!("the var `{}` is defined twice", var.name));
            return Err(if first == var.name.span {
                error.with_note("its kustomization is included twice")
            } else {
                error.related(first, "it is first defined here")
            });
        }
        self.vars.push(var.clone());
        Ok(())
    }

    /// Like [`merge`](Self::merge), for those of a base that nobody else has.
    pub(crate) fn absorb(&mut self, other: Self) -> Result<()> {
        if !self.vars.is_empty() {
            return self.merge(&other);
        }
        *self = other;
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        other.vars.iter().try_for_each(|var| self.add(var))
    }

    /// Marks the object that each of `vars` names, so that it is found again whatever it is renamed to.
    pub(crate) fn bind(&mut self, vars: &[Var], resources: &mut ResourceList, schema: &Schema) -> Result<()> {
        for var in vars {
            let mut var = var.clone();
            if schema.scope_in_kustomize(&var.object.api_version, &var.object.kind) == Some(Scope::Cluster) {
                var.object.namespace = Text::new();
            }
            let clues =
                [Clue::Is(Part::Name, &var.object.name), Clue::Is(Part::Namespace, &var.object.namespace)];
            match resources.find(clues, |resource| is_named_by(&var, resource))[..] {
                [] => {}
                [slot] => resources.update(slot, |resource| {
                    resource.vars.push(var.name.text.clone());
                    Ok(())
                })?,
                ref slots => {
                    let error = Diagnostic::error(
                        var.name.span,
                        format!("{} objects match the var `{}`", slots.len(), var.name),
                    );
                    return Err(resources.show(error, slots));
                }
            }
            self.add(&var)?;
        }
        Ok(())
    }

    pub(crate) fn action(&self) -> Action {
        let copied =
            |var: &Var| (var.name.clone(), Copied::new(&var.object.kind, &var.object.name, &var.path));
        Action::new(Step::Var, Span::NONE).with(Detail::Vars(self.vars.iter().map(copied).collect()))
    }

    pub(crate) fn substitute(&self, cx: Context, resources: &mut [Resource], tables: &Tables) -> Result<()> {
        if self.vars.is_empty() {
            return Ok(());
        }
        for var in self.vars.iter().filter(|var| brackets_a_key(&var.path) || var.path.contains("][")) {
            cx.report(Diagnostic::coded(
                Code::WholeInput,
                var.path.span,
                "this path has a key in brackets, or two indexes in a row",
            ));
        }
        let (values, lost) = self.values(cx, resources)?;
        let mut expander =
            Expander { values: &values, used: HashSet::default(), written: HashSet::default(), added: 0 };
        for resource in resources {
            let specs = specs_for(tables.get(Table::VarReference), &resource.id);
            cx.edit(resource, |object, effects| {
                // A selector gets a label's var only through the value that they share.
                effects.sharing = Sharing::Everywhere;
                for spec in specs {
                    let wanted = |field: &Node| {
                        is_changed(field)
                            || field.children().any(is_changed)
                            || field.items().iter().any(is_odd_item)
                    };
                    spec.edit_if(object, wanted, &mut |field| expander.field(field, effects))?;
                    effects.spread(object);
                }
                let written = std::mem::take(&mut expander.written);
                if !written.is_empty() {
                    effects.cursor.start(object);
                    effects.conform_only(object, &|span| written.contains(&span).then(|| typed_by_var(span)));
                }
                Ok(())
            })?;
        }
        if let Some((_, error)) = lost.into_iter().find(|(name, _)| expander.used.contains(name)) {
            return Err(error);
        }
        let unused = self.vars.iter().filter(|var| !expander.used.contains(&var.name.text));
        cx.sink().extend(unused.map(|var| {
            Diagnostic::coded(Code::Unmatched, var.name.span, format!("the var `{}` is never used", var.name))
        }));
        Ok(())
    }

    /// The values, and the errors of the vars whose field kustomize may still have. Those fail once they are used.
    fn values(&self, cx: Context, resources: &[Resource]) -> Result<(Values, Vec<(Text, Diagnostic)>)> {
        let holders: HashMap<&Text, &Resource> = resources
            .iter()
            .flat_map(|resource| resource.vars.iter().map(move |var| (var, resource)))
            .collect();
        let (mut values, mut lost) = (Values::default(), Vec::new());
        for var in &self.vars {
            let name = &var.name.text;
            let holder = holders.get(name).ok_or_else(|| no_holder(var, resources))?;
            let path = FieldPath::parse(&dotted(&var.path), var.path.span)?;
            let value = match path.find(&holder.node) {
                Ok(field) => value_of(field, cx.differences()),
                Err(error) if cx.why_it_differs(holder).is_none() => {
                    return Err(holder.blame(error));
                }
                Err(error) => {
                    lost.push((name.clone(), cx.explain(holder, error)));
                    None
                }
            };
            values.insert(name.clone(), value);
        }
        Ok((values, lost))
    }
}

fn typed_by_var(span: Span) -> Cause {
    Cause::new(
        Code::RetypedValue,
        span,
        "in kustomize a text that is one var takes the type of the var's value",
    )
    .advice("copy the value with a replacement instead")
}

fn no_holder(var: &Var, resources: &[Resource]) -> Diagnostic {
    let error = Diagnostic::error(var.name.span, format!("no object matches the var `{}`", var.name))
        .with_note(format!("it names {} {}", var.object.api_version, var.object));
    resources.iter().cloned().collect::<ResourceList>().suggest(error, &var.object.kind, &var.object.name)
}

/// To kustomize a field that a replacement made is a string, and comes out as one.
fn is_string(scalar: &Scalar) -> bool {
    scalar.ty == Type::Str || scalar.marks.is_untyped()
}

/// kustomize writes afresh every string that vars are looked for in, so a folded one is not respelt.
fn is_changed(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| {
        let shows = scalar.marks.is_untyped() || scalar.style == Style::Folded || scalar.text.contains('$');
        (is_string(scalar) && shows) || scalar.marks.difference().is_some()
    })
}

/// A list that vars are looked for in must hold strings.
fn is_odd_item(item: &Node) -> bool {
    !item.is_null()
        && !item.as_scalar().is_some_and(|scalar| is_string(scalar) || scalar.marks.difference().is_some())
}

struct Expander<'v> {
    values: &'v Values,
    used: HashSet<Text>,
    /// The places in the current object that vars have been written to.
    written: HashSet<Span>,
    /// How many bytes vars have added, which nothing else would bound.
    added: usize,
}

impl<'v> Expander<'v> {
    fn field(&mut self, field: &mut Node, effects: &mut Effects) -> Result<()> {
        if let Some(odd) = field.items().iter().find(|item| is_odd_item(item)) {
            return Err(Diagnostic::expected("a string", odd)
                .with_help("put it in quotes")
                .with_note("this list is searched for vars"));
        }
        match &mut field.value {
            Value::Map(map) => {
                for entry in map.entries_mut() {
                    self.scalar(&mut entry.value, effects);
                }
            }
            Value::List(list) => {
                for item in list.items_mut() {
                    self.scalar(item, effects);
                }
            }
            Value::Scalar(_) => self.scalar(field, effects),
        }
        if self.added > MAX_EXPANSION {
            return Err(ErrorKind::Expansion.at(field.span).into());
        }
        Ok(())
    }

    fn scalar(&mut self, node: &mut Node, effects: &mut Effects) {
        let Some(old) = node.as_scalar().filter(|_| is_changed(node)).cloned() else { return };
        let mut read = Vec::new();
        let mut theirs = effects.differences.their_scalar(node);
        if let Some(theirs) =
            theirs.as_mut().filter(|theirs| is_string(theirs) && theirs.by_its_tag().is_none())
        {
            *theirs = self.expand(&theirs.text, |value| &value.theirs, &mut Vec::new());
        }
        let mut ours = if old.ty == Type::Str {
            self.expand(&old.text, |value| &value.ours, &mut read)
        } else {
            old.clone()
        };
        ours.marks.add_secret(old.marks.is_secret() || read.iter().any(|value| value.ours.marks.is_secret()));
        if !read.is_empty() {
            self.written.insert(node.span);
        }
        let reason = "in a build with vars, kustomize turns a value that a replacement created into a string";
        let cause = effects.differences.cause(node).or(read.iter().find_map(|value| value.cause));
        let cause = cause.unwrap_or(
            Cause::new(Code::RetypedValue, node.span, reason)
                .advice("give the field a first value of the right type"),
        );
        effects.write(node, ours, theirs, node.span, cause);
    }

    /// A text that is one reference takes the var's type. `$$` is a dollar, and the unknown stays.
    /// `side` picks our value or kustomize's, and the vars that are met go to `read`.
    fn expand(&mut self, text: &str, side: fn(&VarValue) -> &Scalar, read: &mut Vec<&'v VarValue>) -> Scalar {
        let mut lookup = |name: &str| {
            let (name, value) = self.values.get_key_value(name)?;
            self.used.insert(name.clone());
            let value = value.as_ref()?;
            // Each text is expanded for both sides.
            self.added += side(value).text.len().div_ceil(2);
            read.push(value);
            Some(side(value)).filter(|_| self.added <= MAX_EXPANSION)
        };
        let whole = text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        if let Some(value) = whole.and_then(&mut lookup) {
            return value.clone();
        }
        let mut out = String::new();
        let mut rest = text;
        let closes = text.rfind(')').map_or(usize::MAX, |at| text.len() - at);
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let reference = after
                .strip_prefix('(')
                .filter(|inner| inner.len() >= closes)
                .and_then(|inner| inner.split_once(')'));
            rest = match reference {
                Some((name, after)) => {
                    match lookup(name) {
                        Some(value) => out.push_str(value.in_shortest_form().as_ref().unwrap_or(&value.text)),
                        None => out.extend(["$(", name, ")"]),
                    }
                    after
                }
                None => {
                    out.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        Scalar::new(out + rest, Type::Str)
    }
}
