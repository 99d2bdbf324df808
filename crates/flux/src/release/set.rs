//! The syntax of Helm's `--set`, in which Flux reads a `targetPath` and its text.
//!
//! The text may be a Secret's, so no error quotes it.

use std::iter::Peekable;
use std::str::Chars;

use krustomize_yaml::{Node, Scalar, Span};

/// Helm's limits.
const MAX_INDEX: usize = 65_536;
const MAX_DEPTH: usize = 30;

const QUOTES: [char; 2] = ['\'', '"'];

pub(super) enum Segment {
    Key(String),
    Index(usize),
}

pub(super) struct Assignment {
    pub(super) path: Vec<Segment>,
    pub(super) value: Node,
}

type Result<T> = std::result::Result<T, &'static str>;

struct Parser<'t> {
    rest: Peekable<Chars<'t>>,
    is_typed: bool,
    /// How many list items the indexes may still call for.
    room: usize,
    span: Span,
}

/// What setting `target` to `text` does. The values are placed at `span`.
pub(super) fn assignments(target: &str, text: &str, is_literal: bool, span: Span) -> Result<Vec<Assignment>> {
    let is_quoted = QUOTES.iter().any(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let line = format!("{target}={}", if is_quoted { text.trim_matches(QUOTES) } else { text });
    let mut parser = Parser { rest: line.chars().peekable(), is_typed: !is_quoted, room: MAX_INDEX, span };
    if is_literal {
        return Ok(vec![Assignment { path: parser.path()?, value: Node::string(text, span) }]);
    }
    let mut all = Vec::new();
    while parser.rest.peek().is_some() {
        all.push(Assignment { path: parser.path()?, value: parser.value()? });
    }
    Ok(all)
}

impl Parser<'_> {
    /// The text before the first of `ends` that is not escaped, and that character.
    fn until(&mut self, ends: &[char]) -> (String, Option<char>) {
        let mut text = String::new();
        loop {
            match self.rest.next() {
                Some('\\') => text.extend(self.rest.next()),
                Some(next) if !ends.contains(&next) => text.push(next),
                end => return (text, end),
            }
        }
    }

    /// Reads past the `=`.
    fn path(&mut self) -> Result<Vec<Segment>> {
        let (mut path, mut end) = (Vec::new(), Some('.'));
        while path.len() <= MAX_DEPTH {
            match end {
                Some('=') => return Ok(path),
                Some('.') => {
                    let key;
                    (key, end) = self.until(&['=', '.', '[', ',']);
                    if key.is_empty() {
                        return Err("a key is empty");
                    }
                    path.push(Segment::Key(key));
                }
                Some('[') => {
                    let index: usize =
                        self.until(&[']']).0.parse().map_err(|_| "an index is not a number")?;
                    self.room = self.room.checked_sub(index).ok_or("an index is too large")?;
                    path.push(Segment::Index(index));
                    end = self.rest.next();
                }
                _ => return Err("a key has no value; a comma in the text starts another key"),
            }
        }
        Err("the path is too deep")
    }

    /// Reads past the comma, if there is one.
    fn value(&mut self) -> Result<Node> {
        if self.rest.next_if_eq(&'{').is_none() {
            let (text, _) = self.until(&[',']);
            return Ok(self.scalar(text));
        }
        let mut items = Vec::new();
        loop {
            let (text, end) = self.until(&[',', '}']);
            items.push(self.scalar(text));
            if end.ok_or("a list has no `}`")? == '}' {
                self.rest.next_if_eq(&',');
                return Ok(Node::list(items, self.span));
            }
        }
    }

    fn scalar(&self, text: String) -> Node {
        let word = ["true", "false", "null", "0"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
        let number = || text.parse::<i64>().ok().filter(|_| !text.starts_with('0')).map(|it| it.to_string());
        match word.map(str::to_owned).or_else(number).filter(|_| self.is_typed) {
            Some(typed) => Node::new(Scalar::plain(typed), self.span),
            None => Node::string(text, self.span),
        }
    }
}

impl Assignment {
    pub(super) fn apply(&self, values: &mut Node) -> Result<()> {
        let (mut place, span) = (values, self.value.span);
        for segment in &self.path {
            place = match segment {
                Segment::Key(key) => {
                    let map = place.make_map(&[], span).ok_or("the path leads through what is not a map")?;
                    map.get_or_insert_with(key, || Node::null(span))
                }
                Segment::Index(at) => {
                    if place.is_null() {
                        *place = Node::list([], span);
                    }
                    let list = place.as_list_mut().ok_or("the path has an index for what is not a list")?;
                    while list.len() <= *at {
                        list.push(Node::null(span));
                    }
                    &mut list.items_mut()[*at]
                }
            };
        }
        *place = self.value.clone();
        Ok(())
    }
}
