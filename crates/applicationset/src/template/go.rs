//! Runs Go templates, within the limits.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use gotmpl::parse::Parser;
use gotmpl::{MissingKey, Template, TemplateError, Value};

use super::failure::Failure;
use super::{blocks, functions, prepare};
use crate::limits::{self, Work};
use crate::params::{self, Params};

/// The name under which Argo CD parses every template.
const MAIN: &str = "base";

pub(super) struct Engine {
    /// Holds the functions, and no text.
    blank: Template,
    parsed: RefCell<HashMap<String, Template>>,
    string_maps: StringMaps,
    work: Work,
}

impl Engine {
    pub(super) fn new(work: &Work) -> Self {
        let string_maps = StringMaps::default();
        let (meter, maps) = (work.clone(), string_maps.clone());
        let blank = Template::new(MAIN)
            .funcs(functions::all(work))
            .func("index", move |args| maps.index(args))
            .func(prepare::METER, move |args| {
                let value = args.first().unwrap_or(&Value::Nil);
                limits::weigh(value).and_then(|size| meter.charge(size)).map_err(TemplateError::Exec)?;
                Ok(value.clone())
            })
            .func(prepare::SHOW, |args| match args.first() {
                None | Some(Value::Nil) => Ok(Value::Nil),
                Some(value) => Ok(params::show(value).into()),
            });
        Self { blank, parsed: RefCell::default(), string_maps, work: work.clone() }
    }

    pub(super) fn string_map(&self, strings: Params) -> Value {
        self.string_maps.add(strings)
    }

    pub(super) fn render(
        &self,
        text: &str,
        data: &Value,
        missing_key: MissingKey,
    ) -> Result<String, Failure> {
        let template = self.parse(text)?.missing_key(missing_key);
        let mut output = Output { text: String::new(), work: &self.work, refusal: None };
        let result = template.execute_template_fmt(&mut output, MAIN, data);
        if let Some(message) = output.refusal {
            return Err(message.into());
        }
        result?;
        Ok(output.text)
    }

    fn parse(&self, text: &str) -> Result<Template, Failure> {
        if let Some(template) = self.parsed.borrow().get(text) {
            return Ok(template.clone());
        }
        // The tree is much larger than its text, and is kept.
        self.work.charge(text.len().saturating_mul(limits::STEP))?;
        blocks::check(text).map_err(|cause| format!("this template has a mistake: {cause}"))?;
        let (main, definitions) = Parser::new(text, "{{", "}}")?.parse()?;
        let definitions = definitions.into_iter().map(|definition| (definition.name, definition.body));
        let mut template = self.blank.clone();
        for (name, mut body) in definitions.chain([(MAIN.into(), main)]) {
            prepare::list(&mut body)?;
            template = template.add_parse_tree(&name, body);
        }
        self.parsed.borrow_mut().insert(text.to_owned(), template.clone());
        Ok(template)
    }
}

struct Output<'a> {
    text: String,
    work: &'a Work,
    /// The limit that was passed, since a `fmt::Error` cannot say.
    refusal: Option<String>,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let allowed = limits::check_size(self.text.len() + text.len());
        if let Err(message) = allowed.and_then(|()| self.work.charge(limits::STEP + text.len())) {
            self.refusal = Some(message);
            return Err(fmt::Error);
        }
        self.text += text;
        Ok(())
    }
}

/// The maps in which `index` finds `""` for a missing key, as it does in Go's `map[string]string`.
///
/// A `Value` has no room for that fact, so they are known by address. Holding them keeps the addresses unique.
#[derive(Clone, Default)]
struct StringMaps(Arc<Mutex<HashMap<usize, Arc<Params>>>>);

impl StringMaps {
    fn add(&self, strings: Params) -> Value {
        let map = Arc::new(strings);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(Arc::as_ptr(&map).addr(), map.clone());
        Value::Map(map)
    }

    fn holds(&self, map: &Arc<Params>) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains_key(&Arc::as_ptr(map).addr())
    }

    fn index(&self, args: &[Value]) -> gotmpl::Result<Value> {
        let [value, keys @ ..] = args else {
            return Err(TemplateError::Exec("`index` needs a value".into()));
        };
        keys.iter().try_fold(value.clone(), |value, key| match (value.index(key)?, &value) {
            (Value::Nil, Value::Map(map)) if self.holds(map) => Ok("".into()),
            (found, _) => Ok(found),
        })
    }
}
