//! The entry point: runs the generators in order, and gathers their Applications and gaps.

use std::collections::HashMap;

use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_yaml::{Entry, Node, Span};

use crate::application::Blueprint;
use crate::generate::{self, Context};
use crate::inputs::Inputs;
use crate::stop::{Outcome, Stop};
use crate::template::Renderer;
use crate::{fields, limits};

/// What an ApplicationSet gives.
#[derive(Debug, Default)]
pub struct Expansion {
    /// Whole Application objects, whose nodes keep the spans of the template.
    pub applications: Vec<Node>,
    /// What could not be worked out offline. Argo CD may make more Applications if there are any.
    pub gaps: Vec<Gap>,
}

/// A generator of which some Applications, or all, are not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The generator in `spec.generators`.
    pub span: Span,
    /// A plain phrase, such as "the `scmProvider` generator needs a server".
    pub reason: String,
}

/// The Applications that Argo CD would make of the ApplicationSet `set`.
pub fn expand(set: &Node, inputs: &Inputs) -> Result<Expansion> {
    with_stack(|| {
        let spec = fields::required(set, "spec")?;
        fields::required(spec, "generators")?;
        let renderer = Renderer::new(spec)?;
        let mut run = Run {
            set,
            context: Context { inputs, renderer: &renderer },
            expansion: Expansion::default(),
            names: HashMap::new(),
        };
        for item in fields::items(spec, "generators")? {
            for generator in generate::generators_in(item)? {
                let outcome = run.add_generator(item, generator);
                run.recover(outcome, generator.span)?;
            }
        }
        Ok(run.expansion)
    })
}

struct Run<'a> {
    set: &'a Node,
    context: Context<'a>,
    expansion: Expansion,
    /// The generator that gave each name.
    names: HashMap<String, Span>,
}

impl Run<'_> {
    fn add_generator(&mut self, item: &Node, generator: &Entry) -> Outcome<()> {
        let blueprint = Blueprint::new(self.set, &generator.value)?;
        let generated = generate::run(item, generator, &self.context)?;
        for reason in generated.gaps {
            self.add_gap(generator.span, reason);
        }
        limits::check_sets(self.names.len() + generated.sets.len(), generator.span)?;
        for params in &generated.sets {
            let outcome = blueprint.render(params, self.context.renderer);
            if let Some(application) = self.recover(outcome, generator.span)? {
                self.add_application(application, generator.span)?;
            }
        }
        Ok(())
    }

    fn add_application(&mut self, application: Node, generator: Span) -> Result<()> {
        let node = fields::required(fields::required(&application, "metadata")?, "name")?;
        let name = fields::string(node)?;
        if name.is_empty() {
            let error = Diagnostic::error(node.span, "this gives an Application an empty name");
            return Err(error.related(generator, "with parameters from this generator"));
        }
        if let Some(first) = self.names.insert(name.to_owned(), generator) {
            return Err(Diagnostic::error(node.span, format!("two Applications get the name `{name}`"))
                .related(first, "the first comes from this generator")
                .with_help("put a parameter in the name that differs between them"));
        }
        self.expansion.applications.push(application);
        Ok(())
    }

    /// Notes a gap and goes on. Only an error ends the run.
    fn recover<T>(&mut self, outcome: Outcome<T>, generator: Span) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(Stop::Gap(reason)) => self.add_gap(generator, reason),
            Err(Stop::Error(error)) => return Err(error),
        }
        Ok(None)
    }

    fn add_gap(&mut self, span: Span, reason: String) {
        let gap = Gap { span, reason };
        if !self.expansion.gaps.iter().rev().take_while(|old| old.span == span).any(|old| *old == gap) {
            self.expansion.gaps.push(gap);
        }
    }
}
