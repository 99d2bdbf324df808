//! `vars`: `$(NAME)` in some fields becomes the value of a field of another object.

use foldhash::{HashMap, HashSet};
use krustomize_compat::{Code, Codes};
use krustomize_patch::{Effects, FieldPath, Schema};
use krustomize_yaml::{ErrorKind, MAX_EXPANSION, Node, Scalar, Span, Style, Text, Type, Value, to_json};

use crate::config::{Fields, Word, expected};
use crate::history::{Action, Copied, Detail, Step};
use crate::resource::{Gvk, Id, Resource, ResourceList, effective, split_api_version};
use crate::run::Run;
use crate::tables::{Table, Tables};
use crate::{Diagnostic, Result};

#[derive(Clone, Debug)]
pub(crate) struct Var {
    name: Word,
    object: Id,
    path: Word,
}

impl Var {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let object = fields.nested("objref", |object| {
            let (gvk, api_version) = (Gvk::read(object)?, object.word("apiVersion")?);
            let (group, version) = if api_version.is_empty() {
                (&*gvk.group, &*gvk.version)
            } else {
                split_api_version(&api_version)
            };
            let api_version =
                if group.is_empty() { version.into() } else { format!("{group}/{version}").into() };
            Ok(Id {
                api_version,
                kind: gvk.kind,
                name: object.word("name")?.text,
                namespace: object.word("namespace")?.text,
                cluster_scoped: false,
            })
        })?;
        let path = fields.nested("fieldref", |field| field.word("fieldPath"))?.non_empty();
        Ok(Self {
            name: fields.word("name")?,
            object,
            path: path.unwrap_or(Word::new("metadata.name", fields.span)),
        })
    }

    fn names(&self, resource: &Resource) -> bool {
        let Id { api_version, kind, name, namespace, .. } = &self.object;
        let placed = |had: &str| namespace.is_empty() || had == effective(namespace);
        resource.id.api_version == *api_version
            && resource.names().any(|had| had.kind == *kind && had.name == *name && placed(had.namespace))
    }

    /// The field's value. Only a scalar can be substituted.
    fn value(&self, resource: &Resource) -> Result<Option<Scalar>> {
        let path = FieldPath::parse(&dotted(&self.path), self.path.span)?;
        let Some(scalar) = path.find(&resource.node)?.as_scalar() else { return Ok(None) };
        Ok(Some(match scalar.ty {
            Type::Int => Scalar::plain(
                scalar
                    .text
                    .parse::<i64>()
                    .map_or_else(|_| scalar.text.to_string(), |number| number.to_string()),
            ),
            Type::Bool | Type::Float => Scalar::plain(to_json(&Node::new(scalar.clone(), self.path.span))),
            _ => Scalar::new(scalar.text.clone(), Type::Str),
        }))
    }
}

/// Rewrites the `a[0]` that a var's path allows as `a.0`.
fn dotted(path: &str) -> String {
    let indexed = |part: &str| {
        let (name, index) = part.strip_suffix(']')?.rsplit_once('[')?;
        index.parse::<usize>().ok().map(|index| format!("{name}.{index}"))
    };
    path.split('.').map(|part| indexed(part).unwrap_or_else(|| part.to_owned())).collect::<Vec<_>>().join(".")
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

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        other.vars.iter().try_for_each(|var| self.add(var))
    }

    /// Marks the object that each of `vars` names, so that it is found again whatever it is renamed to.
    pub(crate) fn bind(&mut self, vars: &[Var], resources: &mut ResourceList, schema: &Schema) -> Result<()> {
        for var in vars {
            let mut var = var.clone();
            if schema.scope(&var.object.api_version, &var.object.kind)
                == Some(krustomize_patch::Scope::Cluster)
            {
                var.object.namespace.clear();
            }
            match resources.find((&var.object.name, true), "", |resource| var.names(resource))[..] {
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

    pub(super) fn action(&self) -> Action {
        let copied =
            |var: &Var| (var.name.clone(), Copied::new(&var.object.kind, &var.object.name, &var.path));
        Action::new(Step::Var, Span::NONE).with(Detail::Vars(self.vars.iter().map(copied).collect()))
    }

    pub(super) fn substitute(
        &self,
        run: &Run,
        resources: &mut [Resource],
        tables: &Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        if self.vars.is_empty() {
            return Ok(());
        }
        let mut expander = Expander { values: self.values(resources)?, used: HashSet::default(), added: 0 };
        for resource in resources {
            let id = resource.id.clone();
            run.edit(resource, notices, |object, _| {
                // A selector gets a label's var only through their shared value, so that is no quirk here.
                let mut effects = Effects::new(Codes::NONE);
                for spec in tables.get(Table::VarReference).iter().filter(|spec| spec.applies_to(&id)) {
                    let wanted = |field: &Node| {
                        is_changed(field)
                            || field.children().any(is_changed)
                            || field.items().iter().any(is_odd_item)
                    };
                    spec.edit_if(object, wanted, &mut |field| expander.field(field, &mut effects))?;
                    effects.spread(object);
                }
                Ok(())
            })?;
        }
        let unused = self.vars.iter().filter(|var| !expander.used.contains(&var.name.text));
        notices.extend(unused.map(|var| {
            Diagnostic::coded(Code::Unmatched, var.name.span, format!("the var `{}` is never used", var.name))
        }));
        Ok(())
    }

    fn values(&self, resources: &[Resource]) -> Result<HashMap<Text, Option<Scalar>>> {
        let holders: HashMap<&Text, &Resource> = resources
            .iter()
            .flat_map(|resource| resource.vars.iter().map(move |var| (var, resource)))
            .collect();
        let value = |var: &Var| match holders.get(&var.name.text) {
            Some(resource) => {
                Ok((var.name.text.clone(), var.value(resource).map_err(|error| resource.blame(error))?))
            }
            None => {
                let error =
                    Diagnostic::error(var.name.span, format!("no object matches the var `{}`", var.name));
                let error = error.with_note(format!("it names {} {}", var.object.api_version, var.object));
                Err(resources.iter().cloned().collect::<ResourceList>().suggest(
                    error,
                    &var.object.kind,
                    &var.object.name,
                ))
            }
        };
        self.vars.iter().map(value).collect()
    }
}

/// A field that a replacement made counts as a string, and comes out as one.
fn is_string(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.ty == Type::Str || scalar.untyped)
}

/// Every string that vars are looked for in is written afresh, so a folded one is no longer respelt.
fn is_changed(node: &Node) -> bool {
    let shows =
        |scalar: &Scalar| scalar.untyped || scalar.style == Style::Folded || scalar.text.contains('$');
    is_string(node) && node.as_scalar().is_some_and(shows)
}

/// A list that vars are looked for in must hold strings.
fn is_odd_item(item: &Node) -> bool {
    !is_string(item) && !item.is_null()
}

struct Expander {
    values: HashMap<Text, Option<Scalar>>,
    used: HashSet<Text>,
    /// How many bytes vars have added, which nothing else would bound.
    added: usize,
}

impl Expander {
    fn field(&mut self, field: &mut Node, effects: &mut Effects) -> Result<()> {
        if let Some(odd) = field.items().iter().find(|item| is_odd_item(item)) {
            return Err(expected("a string", odd)
                .with_help("put it in quotes")
                .with_note("vars are looked for in this list"));
        }
        match &mut field.value {
            Value::Map(map) => {
                map.entries_mut().iter_mut().for_each(|entry| self.scalar(&mut entry.value, effects))
            }
            Value::List(list) => list.items_mut().iter_mut().for_each(|item| self.scalar(item, effects)),
            Value::Scalar(_) => self.scalar(field, effects),
        }
        if self.added > MAX_EXPANSION {
            return Err(ErrorKind::Expansion.at(field.span).into());
        }
        Ok(())
    }

    fn scalar(&mut self, node: &mut Node, effects: &mut Effects) {
        if let Some(scalar) = node.as_scalar().filter(|_| is_changed(node)) {
            let expanded = self.expand(&scalar.text);
            effects.store(node, expanded, node.span);
        }
    }

    fn lookup(&mut self, name: &str) -> Option<&Scalar> {
        let (name, value) = self.values.get_key_value(name)?;
        self.used.insert(name.clone());
        self.added += value.as_ref().map_or(0, |value| value.text.len());
        value.as_ref().filter(|_| self.added <= MAX_EXPANSION)
    }

    /// A text that is one reference takes the var's type. `$$` is a dollar, and the unknown stays.
    fn expand(&mut self, text: &str) -> Scalar {
        let whole = text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        if let Some(value) = whole.and_then(|name| self.lookup(name)) {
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
                    match self.lookup(name) {
                        Some(value) => out.push_str(&value.text),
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
