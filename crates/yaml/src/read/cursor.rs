//! A place in a text, and the moves over white space and comments.

use std::ops::Range;

use super::leaf::Leaf;
use super::texts::Texts;
use crate::search::find;
use crate::{Error, ErrorKind, Source, Span, Style};

/// The error is boxed, so that a result is no larger than its node.
pub(super) type Result<T> = std::result::Result<T, Box<Error>>;

/// A count of the bytes before a place on its line.
pub(super) type Column = isize;

/// The column around a document. The end of the text and the markers `---` and `...` have it, so they
/// end every block collection as a smaller indentation would.
pub(super) const OUTSIDE: Column = -1;

pub(super) struct Cursor<'a> {
    source: &'a Source,
    /// The source up to the end of the section, so that offsets are those of the source.
    pub(super) text: &'a str,
    pub(super) at: usize,
    /// Where the current line starts.
    pub(super) line: usize,
    /// How many spaces that line starts with.
    pub(super) indent: Column,
    /// The comments that were passed, if the caller wants them.
    pub(super) comments: Option<Vec<Range<usize>>>,
    /// The first place that kustomize's parser refuses, though YAML allows it.
    pub(super) odd: Option<usize>,
    /// Whether that is its older parser, which reads kustomizations.
    pub(super) is_config: bool,
    texts: Texts,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a Source, Range { start, end }: Range<usize>) -> Self {
        let (text, texts) = (&source.text()[..end], Texts::new(end - start));
        Self {
            source,
            text,
            at: start,
            line: start,
            indent: 0,
            comments: None,
            odd: None,
            is_config: false,
            texts,
        }
    }

    /// The plain scalar that is one `range` of the text.
    #[inline(always)]
    pub(super) fn plain_leaf(&mut self, range: Range<usize>) -> Leaf {
        Leaf::scalar(self.texts.cut(self.text, range.clone()), range, Style::Plain)
    }

    /// The scalar that `range` spells, and whose value is `text`.
    #[inline(always)]
    pub(super) fn leaf(&mut self, text: &str, range: Range<usize>, style: Style) -> Leaf {
        Leaf::scalar(self.texts.text(text), range, style)
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes()
    }

    /// The byte at `at`. The end of the text reads as a line break.
    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    #[inline(always)]
    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline(always)]
    pub(super) fn is_space(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\t' | b'\n')
    }

    /// Whether `indicator` comes next, with white space after it.
    #[inline(always)]
    pub(super) fn is_at(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.is_space(self.at + 1)
    }

    /// Whether a line starts here with `---` or `...`.
    pub(super) fn is_at_marker(&self) -> bool {
        self.at == self.line
            && matches!(self.bytes().get(self.at..self.at + 3), Some(b"---" | b"..."))
            && self.is_space(self.at + 3)
    }

    pub(super) fn is_at_directive(&self) -> bool {
        self.at == self.line && self.peek() == b'%'
    }

    #[inline(always)]
    pub(super) fn column(&self, at: usize) -> Column {
        (at - self.line).cast_signed()
    }

    #[inline(always)]
    pub(super) fn after_spaces(&self, at: usize) -> usize {
        find(self.bytes(), at, |chunk| chunk.other_than(b' '))
    }

    #[inline(always)]
    pub(super) fn line_end(&self, at: usize) -> usize {
        find(self.bytes(), at, |chunk| chunk.any_of([b'\n']))
    }

    /// Passes spaces and tabs, and says whether there was a tab.
    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) -> bool {
        let mut has_tab = false;
        loop {
            match self.peek() {
                b' ' => {}
                b'\t' => has_tab = true,
                _ => return has_tab,
            }
            self.at += 1;
        }
    }

    /// Passes blanks, and says whether the line has nothing more than a comment.
    #[inline(always)]
    pub(super) fn ends_line(&mut self) -> bool {
        self.skip_blanks();
        matches!(self.peek(), b'\n' | b'#')
    }

    pub(super) fn skip_comment(&mut self) {
        let end = self.line_end(self.at);
        if let Some(comments) = &mut self.comments {
            comments.push(self.at..end);
        }
        self.at = end;
    }

    /// From the end of a line or its comment, goes past the indentation of the next line that has content.
    #[inline(always)]
    pub(super) fn next_line(&mut self) {
        if self.peek() == b'#' {
            self.skip_comment();
        }
        self.enter_line(self.at + 1);
    }

    /// The same, from the start of a line.
    #[inline(always)]
    pub(super) fn enter_line(&mut self, line: usize) {
        self.skip_indentation(line);
        // One comparison rules out a tab, a line break and `#`.
        if self.peek() <= b'#' || self.indent <= 0 {
            self.skip_empty_lines();
        }
    }

    #[inline(always)]
    fn skip_indentation(&mut self, line: usize) {
        self.line = line.min(self.text.len());
        self.at = self.after_spaces(self.line);
        self.indent = self.column(self.at);
    }

    fn skip_empty_lines(&mut self) {
        let mut follows_comment = false;
        loop {
            let content = self.at;
            if !self.ends_line() {
                // A tab that follows the indentation is for the caller to judge.
                self.at = content;
                if self.is_at_marker() {
                    self.indent = OUTSIDE;
                }
                return;
            }
            // kustomize gets past a tab that is indented, or that lies among the comments of an object.
            if self.byte(self.line) == b'\t' && !follows_comment {
                self.odd.get_or_insert(content);
            }
            if self.peek() == b'#' {
                follows_comment = !self.is_config;
                self.skip_comment();
            }
            if self.is_at_end() {
                self.indent = OUTSIDE;
                return;
            }
            self.skip_indentation(self.at + 1);
        }
    }

    /// Passes all white space and comments, as between the parts of a flow collection.
    #[inline]
    pub(super) fn skip_space(&mut self) {
        if self.ends_line() {
            // Between brackets kustomize takes a line of tabs too.
            let odd = self.odd;
            self.next_line();
            self.odd = odd;
            self.skip_blanks();
        }
    }

    #[inline(always)]
    pub(super) fn span(&self, at: usize) -> Span {
        self.source.span(at)
    }

    #[cold]
    pub(super) fn error(&self, at: usize, kind: ErrorKind) -> Box<Error> {
        Box::new(kind.at(self.span(at)))
    }

    /// A syntax error. The message must not quote the text, which may be secret.
    #[cold]
    pub(super) fn invalid(&self, at: usize, message: &str) -> Box<Error> {
        self.error(at, ErrorKind::Syntax(message.to_owned()))
    }
}
