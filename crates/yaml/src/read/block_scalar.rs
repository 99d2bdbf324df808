//! Scalars under a `|` or `>` header.

use std::iter::repeat_n;

use super::cursor::{Column, Cursor, Result};
use super::leaf::Leaf;
use super::plain::fold_breaks;
use crate::{ErrorKind, Style};

/// What becomes of the line breaks at the end.
#[derive(Clone, Copy, PartialEq)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

struct Header {
    style: Style,
    chomping: Chomping,
    /// How far the lines are indented beyond the parent, if the header says.
    indent: Option<usize>,
}

impl Cursor<'_> {
    /// The scalar whose header comes next. The cursor ends on the line after it.
    pub(super) fn block_scalar(&mut self, parent: Column, buffer: &mut String) -> Result<Leaf> {
        let header_start = self.at;
        let Header { style, chomping, indent } = self.header()?;
        let (mut line, length) = (self.at + 1, self.text.len());
        let parent = parent.max(0).cast_unsigned();
        let indent = indent.map_or_else(|| self.detect_indent(line).max(parent + 1), |more| parent + more);

        buffer.clear();
        let (mut start, mut breaks, mut may_fold) = (None, 0, false);
        while line < length {
            let content = self.after_spaces(line);
            if content - line <= indent && self.byte(content) == b'\n' {
                breaks += usize::from(content < length);
                line = content + 1;
                continue;
            }
            if content - line < indent {
                if start.is_none() && self.byte(content) == b'\t' {
                    return Err(self.error(content, ErrorKind::TabIndent));
                }
                break;
            }
            let (from, end) = (line + indent, self.line_end(content));
            let folds = style == Style::Folded && !self.is_space(from);
            match breaks {
                _ if may_fold && folds => fold_breaks(breaks, buffer),
                0 => {}
                1 => buffer.push('\n'),
                _ => buffer.extend(repeat_n('\n', breaks)),
            }
            buffer.push_str(&self.text[from..end]);
            start.get_or_insert(from);
            (line, breaks, may_fold) = (end + 1, usize::from(end < length), folds);
        }
        match chomping {
            Chomping::Keep => buffer.extend(repeat_n('\n', breaks)),
            Chomping::Clip if start.is_some() && breaks > 0 => buffer.push('\n'),
            Chomping::Clip | Chomping::Strip => {}
        }
        self.enter_line(line);
        Ok(self.leaf(buffer, start.unwrap_or(header_start)..line.min(length), style))
    }

    /// Reads up to the end of the header's line.
    fn header(&mut self) -> Result<Header> {
        let style = if self.peek() == b'|' { Style::Literal } else { Style::Folded };
        let mut header = Header { style, chomping: Chomping::Clip, indent: None };
        loop {
            self.at += 1;
            match self.peek() {
                b'-' if header.chomping == Chomping::Clip => header.chomping = Chomping::Strip,
                b'+' if header.chomping == Chomping::Clip => header.chomping = Chomping::Keep,
                digit @ b'1'..=b'9' if header.indent.is_none() => header.indent = Some((digit - b'0').into()),
                _ => break,
            }
        }
        if !self.ends_line() {
            let message = "the text after `|` or `>` must start on the next line, or the value needs quotes";
            return Err(self.invalid(self.at, message));
        }
        if self.peek() == b'#' {
            self.skip_comment();
        }
        Ok(header)
    }

    /// The most spaces on any line up to the first that is not empty.
    #[inline]
    fn detect_indent(&self, mut line: usize) -> usize {
        let mut most = 0;
        while line < self.text.len() {
            let content = self.after_spaces(line);
            most = most.max(content - line);
            if self.byte(content) != b'\n' {
                break;
            }
            line = content + 1;
        }
        most
    }
}
