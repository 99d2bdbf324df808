//! What every step of a build has at hand, and how it writes to an object.

use krustomize_core::{Cause, Code, Diagnostic, Result, Schema, Sink};
use krustomize_patch::{Differences, Effects};
use krustomize_yaml::{Node, Text};

use crate::load::{Loader, Reader};
use crate::resource::{Pending, Resource, ResourceList};
use crate::schemas::Schemas;

/// What a step has at hand: its kustomization's files, the build's schema, and the sink for what it has to report.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) reader: Reader<'a>,
    pub(crate) schemas: &'a Schemas,
    pub(crate) keeps_history: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn loader(self) -> &'a Loader {
        self.reader.loader
    }

    pub(crate) fn sink(self) -> &'a Sink {
        self.reader.sink
    }

    pub(crate) fn schema(self) -> &'a Schema {
        self.schemas.current()
    }

    pub(crate) fn differences(self) -> &'a Differences {
        self.loader().differences()
    }

    pub(crate) fn effects(self) -> Effects<'a> {
        Effects::new(self.schema(), &self.loader().sources, self.differences())
    }

    pub(crate) fn report(self, diagnostic: Diagnostic) {
        self.sink().push(diagnostic);
    }

    pub(crate) fn reporting_to<'b>(self, sink: &'b Sink) -> Context<'b>
    where
        'a: 'b,
    {
        Context { reader: self.reader.reporting_to(sink), ..self }
    }

    /// Like [`Reader::try_map`].
    pub(crate) fn try_map<T: Sync, R: Send>(
        self,
        items: &[T],
        work: impl Fn(Context, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Self { schemas, keeps_history, .. } = self;
        self.reader.try_map(items, |reader, item| work(Context { reader, schemas, keeps_history }, item))
    }

    /// Takes an object into the build.
    pub(crate) fn resource(self, node: Node) -> Resource {
        self.schemas.meet_object(&node);
        let resource = Resource::new(node, self.schema());
        if resource.is_secret() {
            self.loader().sources.conceal_keys(&resource.node);
        }
        resource
    }

    /// Changes an object's tree. Every step writes through this, so that linked labels, the
    /// object's identity, the budget and the diagnostics are all seen to.
    pub(crate) fn edit<T>(
        self,
        resource: &mut Resource,
        change: impl FnOnce(&mut Node, &mut Effects) -> Result<T>,
    ) -> Result<T> {
        let mut effects = self.effects_of(resource);
        effects.indexes = std::mem::take(&mut resource.indexes);
        let changed = change(&mut resource.node, &mut effects);
        self.conclude(resource, effects, changed)
    }

    /// The first half of an [`edit`](Self::edit), for a step that may well change nothing.
    pub(crate) fn effects_of(self, resource: &Resource) -> Effects<'a> {
        let mut effects = self.effects();
        effects.meter = Some(self.reader.meter);
        effects.is_generated = resource.state.generated;
        effects
    }

    /// The second half, once the object has been `changed`.
    pub(crate) fn conclude<T>(
        self,
        resource: &mut Resource,
        mut effects: Effects,
        changed: Result<T>,
    ) -> Result<T> {
        resource.indexes = std::mem::take(&mut effects.indexes);
        // This comes first, since a write that was left out for lack of room may have led to the other error.
        self.reader.charge(effects.growth, resource.span()).map_err(|error| resource.blame(error))?;
        resource.size += effects.growth;
        let value = changed.map_err(|error| self.explain(resource, error))?;
        effects.spread(&mut resource.node);
        resource.refresh(self.schema());
        for diagnostic in effects.diagnostics {
            if let Some(cause) = lasting_repair(&diagnostic) {
                resource.pending.push(Pending::Repaired(cause));
            }
            self.report(resource.blame(diagnostic));
        }
        if !effects.printed_keys.is_empty() {
            resource.pending.push(Pending::Printed(effects.printed_keys.into()));
        }
        for question in effects.questions {
            resource.pending.push(Pending::Question(question));
        }
        Ok(value)
    }

    /// Says which object an error is about. If kustomize has another object by now, the step may have
    /// been written for that one, so the error says this too.
    pub(crate) fn explain(self, resource: &Resource, error: Diagnostic) -> Diagnostic {
        let error = resource.blame(error);
        match self.why_it_differs(resource).filter(|_| error.code().is_none()) {
            Some(cause) => error
                .with_code(cause.code)
                .related(cause.span, "from here on the object differs from kustomize's")
                .with_note(cause.reason),
            None => error,
        }
    }

    /// Completes the `error` that no object has this `kind` and `name`. In kustomize one may have.
    pub(crate) fn not_found(
        self,
        error: Diagnostic,
        resources: &ResourceList,
        kind: &str,
        name: &str,
    ) -> Diagnostic {
        let has_it_there = |resource: &&Resource| {
            let has_had_it = || resource.names().any(|had| had.name == name);
            self.their_other_name(resource).is_some_and(|theirs| theirs == name || has_had_it())
        };
        let error = resources.suggest(error, kind, name);
        match resources.iter().find(has_it_there) {
            Some(resource) => self.explain(resource, error),
            None => error,
        }
    }

    /// The name that an object has in kustomize, if that is another.
    pub(crate) fn their_other_name(self, resource: &Resource) -> Option<Text> {
        let theirs = self.differences().their_scalar(resource.node.at(&["metadata", "name"])?)?;
        Some(theirs.text).filter(|theirs| *theirs != resource.id.name)
    }

    /// Why kustomize has another object by now, if it has.
    pub(crate) fn why_it_differs(self, resource: &Resource) -> Option<Cause> {
        let repair =
            |pending: &Pending| if let Pending::Repaired(cause) = pending { Some(*cause) } else { None };
        let emptied = || {
            let reason = "kustomize empties labels and annotations of the wrong shape";
            Some(Cause::new(Code::Shape, resource.check_metadata().err()?.span(), reason))
        };
        let marked = self.differences().first_cause(&resource.node);
        marked.or_else(|| resource.pending.iter().find_map(repair)).or_else(emptied)
    }

    /// Runs a `step` that for some `cause` kustomize does not run on this object.
    pub(crate) fn only_here<T>(
        self,
        resource: &mut Resource,
        cause: Option<Cause>,
        step: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        let Some(cause) = cause else { return step(resource) };
        let before = resource.node.clone();
        let value = step(resource).map_err(|error| error.with_code(cause.code).with_note(cause.reason))?;
        self.differences().compare(&mut resource.node, &before, cause);
        Ok(value)
    }

    /// Marks what a `step` does that for some `cause` only kustomize runs on this object.
    pub(crate) fn only_there(
        self,
        resource: &mut Resource,
        cause: Cause,
        step: impl FnOnce(Context, &mut Resource) -> Result<()>,
    ) {
        let mut theirs = resource.clone();
        // Where kustomize fails there is nothing to warn of.
        if step(self.reporting_to(&Sink::default()), &mut theirs).is_ok() {
            self.differences().compare(&mut resource.node, &theirs.node, cause);
        }
    }
}

/// The cause of a repair after which kustomize goes on with another object, which no mark describes.
fn lasting_repair(note: &Diagnostic) -> Option<Cause> {
    let code = note.code()?;
    let reason = match code {
        Code::NullDeletes => "kustomize keeps the key of this null",
        Code::NullAsAbsent => "kustomize does not treat a null here as absent",
        Code::Directive => "kustomize does not obey this directive",
        Code::ListEdit => "kustomize replaces the list that this edits",
        _ => return None,
    };
    Some(Cause::new(code, note.span(), reason))
}
