//! Where a key or value stands in its object, as that was written.

use std::fmt;

use krustomize_yaml::{MASK, Node, Text};

pub(super) enum Step {
    Key(Text),
    /// A key that no message may quote.
    SecretKey(Text),
    Item {
        index: usize,
        name: Option<Text>,
    },
}

impl Step {
    pub(super) fn item(index: usize, item: &Node) -> Self {
        let name = item.get("name").filter(|name| !name.marks().is_secret());
        Self::Item { index, name: name.and_then(Node::text).cloned() }
    }
}

#[derive(Default)]
pub(super) struct Path(Vec<Step>);

impl Path {
    pub(super) fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    pub(super) fn pop(&mut self) {
        self.0.pop();
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.0
    }
}

/// As in `spec.containers[name=web].args[0]`. The alternate form, `{:#}`, names no item.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if at == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::SecretKey(_) if at == 0 => f.write_str(MASK)?,
                Step::SecretKey(_) => write!(f, ".{MASK}")?,
                Step::Item { name: Some(name), .. } if !f.alternate() => write!(f, "[name={name}]")?,
                Step::Item { index, .. } => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
