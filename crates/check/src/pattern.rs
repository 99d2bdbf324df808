//! Go's regular expressions, which are those of the API server.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

/// A pattern whose syntax is right. Most are never matched against anything, so it is compiled on first use.
pub(crate) struct Pattern {
    translated: String,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// The error says what is wrong with it.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let translated = translate(text);
        match regex_syntax::ast::parse::ParserBuilder::new().octal(true).build().parse(&translated) {
            Ok(_) => Ok(Self { translated, compiled: OnceLock::new() }),
            Err(error) => Err(error.kind().to_string()),
        }
    }

    /// Nothing if it is too large to compile.
    pub(crate) fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| RegexBuilder::new(&self.translated).octal(true).build().ok()).as_ref()
    }
}

type Input<'t> = Peekable<Chars<'t>>;

/// The same pattern for the `regex` crate. In Go `\d`, `\s`, `\w` and `\b` know only ASCII, a class has no
/// operators, and a brace that starts no count is itself.
fn translate(text: &str) -> String {
    let (mut input, mut out) = (text.chars().peekable(), String::new());
    while let Some(c) = input.next() {
        match c {
            '\\' => out += &escape(&mut input),
            '[' => out += &class(&mut input),
            '{' if !starts_count(input.clone()) => out += r"\{",
            c => out.push(c),
        }
    }
    out
}

fn escape(input: &mut Input) -> String {
    let Some(c) = input.next() else { return r"\".to_owned() };
    match c {
        'd' => "[0-9]".to_owned(),
        'D' => "[^0-9]".to_owned(),
        'w' => "[0-9A-Za-z_]".to_owned(),
        'W' => "[^0-9A-Za-z_]".to_owned(),
        's' => r"[\t\n\f\r ]".to_owned(),
        'S' => r"[^\t\n\f\r ]".to_owned(),
        'b' | 'B' => format!(r"(?-u:\{c})"),
        'Q' => {
            let mut quoted = String::new();
            while let Some(c) = input.next().filter(|&c| c != '\\' || input.next_if_eq(&'E').is_none()) {
                quoted += &literal(c);
            }
            quoted
        }
        'p' | 'P' | 'x' if input.peek() == Some(&'{') => {
            format!(r"\{c}{}}}", input.take_while(|&c| c != '}').collect::<String>())
        }
        'x' => format!(r"\x{}", input.take(2).collect::<String>()),
        c if c.is_ascii_alphanumeric() => format!(r"\{c}"),
        c => literal(c),
    }
}

/// Reads up to the closing bracket.
fn class(input: &mut Input) -> String {
    let mut out = String::from(if input.next_if_eq(&'^').is_some() { "[^" } else { "[" });
    let member = |c, input: &mut Input| if c == '\\' { escape(input) } else { literal(c) };
    let mut is_first = true;
    while let Some(c) = input.next() {
        if c == ']' && !is_first {
            return out + "]";
        }
        is_first = false;
        if c == '[' && starts_named_class(input.clone()) {
            out += &format!("[{}]", input.take_while(|&c| c != ']').collect::<String>());
            continue;
        }
        let low = member(c, input);
        out += &low;
        if !low.starts_with('[') && starts_range(input.clone()) {
            input.next();
            out.push('-');
            out.extend(input.next().map(|c| member(c, input)));
        }
    }
    out
}

fn starts_named_class(mut input: Input) -> bool {
    input.next() == Some(':')
        && input.find(|c| !c.is_ascii_alphabetic() && *c != '^') == Some(':')
        && input.next() == Some(']')
}

fn starts_range(mut input: Input) -> bool {
    input.next() == Some('-') && input.next().is_some_and(|c| c != ']')
}

fn starts_count(mut input: Input) -> bool {
    let skip_digits = |input: &mut Input| std::iter::from_fn(|| input.next_if(char::is_ascii_digit)).count();
    if skip_digits(&mut input) == 0 {
        return false;
    }
    if input.next_if_eq(&',').is_some() {
        skip_digits(&mut input);
    }
    input.next() == Some('}')
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_go() {
        for (pattern, fits, misses) in [
            (r"^\d+$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^[a[&&~]+$", "a[&~", "b"),
            (r"^[+--]$", ",", "."),
            (r"^[]a]$", "]", "b"),
            (r"^[^\s/]+$", "ab", "a b"),
            (r"^[[:alpha:]_]+$", "a_", ":"),
            (r"^{a}x{2}y{,1}$", "{a}xxy{,1}", "{a}xx"),
            (r"^\<\Qa.b\E\/$", "<a.b/", "<axb/"),
            (r"^\p{Greek}[\x41-\x43]$", "αB", "aB"),
        ] {
            let parsed = Pattern::parse(pattern).expect(pattern);
            let regex = parsed.regex().expect(pattern);
            assert!(regex.is_match(fits) && !regex.is_match(misses), "{pattern}");
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for pattern in ["(a", "[a", "a(?!b)", r"a\", "*"] {
            assert!(Pattern::parse(pattern).is_err(), "{pattern}");
        }
    }
}
