//! The variables of post-build substitution.

use std::fmt;

use foldhash::HashMap;
use krustomize_core::{Diagnostic, Result, secret};
use krustomize_yaml::{Entry, Node, Span, Text};

use crate::{MaskNumbers, Reference, mask, sops};

/// Named values, each with the place that set it. A later value replaces an earlier one.
#[derive(Clone, Default)]
pub struct Variables {
    values: HashMap<Text, Variable>,
    /// The first that could not be read. Like Flux, rendering fails on it only if it substitutes.
    error: Option<Diagnostic>,
    numbers: Option<MaskNumbers>,
    /// No value is replaced by a mask, or taken for one.
    verbatim: bool,
}

#[derive(Clone)]
pub(crate) struct Variable {
    /// Any mask in it is disguised.
    pub(crate) value: Text,
    pub(crate) span: Span,
    /// If `value` is a mask, the text or ciphertext behind it.
    hidden: Option<Text>,
    /// The value as it was given, less the line breaks that Flux drops.
    given: Text,
    /// Whether it was given as UTF-8. If not, it cannot be substituted, but does no harm until it is.
    pub(crate) is_text: bool,
    /// Whether it is, or was made from, a Secret's value. No message may quote it then.
    pub(crate) is_secret: bool,
}

impl Variables {
    /// Sets one variable.
    pub fn set(&mut self, name: &str, value: &str) {
        self.check_name(name, Span::NONE, || format!("`{name}`"));
        self.insert(name, value, Span::NONE, false);
    }

    /// Sets the variables of `object`, the ConfigMap or Secret that `reference` names.
    pub fn load(&mut self, reference: &Reference, object: &Node) {
        let entries = |field| object.get(field).map_or(&[][..], Node::entries);
        if reference.id.kind != "Secret" {
            return self.extend(entries("data"), None);
        }
        // A key that is at fault may be a piece of a value that has slipped, so it is counted and not quoted.
        let key_at =
            |field: &str, at: usize| format!("key {} of `{field}` in {}", at + 1, reference.id.slashed());
        // A Secret's variable is placed at the reference, so that no excerpt can show its value.
        let span = reference.span;
        for (at, Entry { key, value, .. }) in entries("data").iter().enumerate() {
            self.check_name(key, span, || key_at("data", at));
            let text = value.text().map_or("", |text| text);
            match secret::decode(text) {
                Some(bytes) => {
                    self.insert(key, &String::from_utf8_lossy(&bytes), span, true);
                    if let Some(variable) = self.values.get_mut(key) {
                        variable.is_text = str::from_utf8(&bytes).is_ok();
                    }
                }
                None if sops::is_encrypted(text) => self.insert(key, text, span, true),
                None => {
                    let message = format!("the value of {} is not base64", key_at("data", at));
                    self.error.get_or_insert(Diagnostic::error(span, message));
                }
            }
        }
        for (at, Entry { key, value, .. }) in entries("stringData").iter().enumerate() {
            self.check_name(key, span, || key_at("stringData", at));
            self.insert(key, value.text().map_or("", |text| text), span, true);
        }
    }

    /// Sets `pairs`. Those that may be a Secret's have a `stand_in`, where their values are placed.
    pub(crate) fn extend(&mut self, pairs: &[Entry], stand_in: Option<Span>) {
        for Entry { key, span, value, .. } in pairs {
            let hides_key = stand_in.is_some() || value.marks().has_secret_key();
            self.check_name(
                key,
                *span,
                || if hides_key { "this key".to_owned() } else { format!("`{key}`") },
            );
            let text = value.text().map_or("", |text| text);
            let is_secret = stand_in.is_some() || value.marks().is_secret();
            self.insert(key, text, stand_in.unwrap_or(value.span), is_secret);
        }
    }

    /// `subject` is what a message may call the name.
    fn check_name(&mut self, name: &str, span: Span, subject: impl FnOnce() -> String) {
        if !is_name(name) {
            let error = Diagnostic::error(span, format!("{} cannot be the name of a variable", subject()));
            self.error
                .get_or_insert(error.with_help("use letters, digits and `_`, and do not start with a digit"));
        }
    }

    fn insert(&mut self, name: &str, value: &str, span: Span, is_secret: bool) {
        let hidden = sops::is_encrypted(value).then(|| value.into());
        let given = Text::from(value.replace('\n', ""));
        let value = mask::disguise(if hidden.is_some() { sops::MASK } else { &given }).into();
        // That a variable is empty is no secret, since it decides whether a default applies.
        let is_secret = is_secret && !given.is_empty();
        self.values.insert(name.into(), Variable { value, span, hidden, given, is_text: true, is_secret });
    }

    /// Puts a mask in the place of each secret value.
    pub(crate) fn conceal(&mut self) {
        for variable in self.values.values_mut().filter(|one| one.is_secret && one.hidden.is_none()) {
            variable.hidden =
                Some(std::mem::replace(&mut variable.value, mask::disguise(mask::SECRET).into()));
        }
    }

    /// These variables as they were before any was [concealed](Self::conceal), if one was.
    pub(crate) fn unconcealed(&self) -> Option<Self> {
        let is_concealed = |one: &Variable| one.hidden.is_some() && !sops::is_encrypted(&one.given);
        if !self.values.values().any(is_concealed) {
            return None;
        }
        let mut all = self.clone();
        for variable in all.values.values_mut().filter(|one| is_concealed(one)) {
            variable.value = variable.hidden.take().unwrap_or_default();
        }
        Some(all)
    }

    pub(crate) fn numbered(self, numbers: Option<MaskNumbers>) -> Self {
        Self { numbers, ..self }
    }

    pub(crate) fn verbatim(self, verbatim: bool) -> Self {
        Self { verbatim, ..self }
    }

    /// The text to substitute for `variable`, or nothing if a [mask](Self::stand_in) takes its place.
    pub(crate) fn text<'v>(&self, variable: &'v Variable) -> Option<&'v str> {
        (self.verbatim || !mask::is_in(&variable.value)).then_some(&variable.given)
    }

    /// What stands for the result of `operation`, or for the value itself, of a variable that holds a mask.
    pub(crate) fn stand_in(&self, variable: &Variable, operation: Option<&str>) -> String {
        let Variable { value, hidden, .. } = variable;
        if hidden.is_none() && operation.is_none() {
            return value.to_string();
        }
        self.numbered_mask(value, hidden.as_ref().unwrap_or(value), operation.unwrap_or_default())
    }

    /// The first mask in `text`, which is the result of a substitution.
    pub(crate) fn mask_in(&self, text: &str) -> Option<&'static str> {
        mask::find(text).filter(|_| !self.verbatim)
    }

    /// `mask` in the place of what `operation` makes of `value`, with a number if masks are told apart.
    pub(crate) fn numbered_mask(&self, mask: &str, value: &str, operation: &str) -> String {
        match &self.numbers {
            Some(numbers) => format!("{mask}({})", numbers.of(value, operation)),
            None => mask.to_owned(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Variable> {
        self.values.get(name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.error.is_none()
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.values.keys().map(Text::as_str).collect();
        names.sort_unstable();
        names
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Shows the names alone, since the values may be secret.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
