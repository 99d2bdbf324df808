//! Readies a parsed Go template: checks the names of its functions, and makes all its work countable.
//!
//! gotmpl only counts loops. A template can also double a variable, or call two templates that each call two more.
//! So every value is piped through [`METER`], and every step writes something, if only an empty text.

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, PipeNode, Pos, TextNode};

use super::failure::Failure;
use super::functions;

/// Charges for a value and returns it. No template can spell these two names.
pub(super) const METER: &str = "<meter>";
/// Spells a value as Go would print it.
pub(super) const SHOW: &str = "<show>";

pub(super) fn list(list: &mut ListNode) -> Result<(), Failure> {
    let step = Node::Text(TextNode { pos: list.pos, text: "".into() });
    let mut nodes = vec![step];
    for mut node in std::mem::take(&mut list.nodes) {
        self::node(&mut node)?;
        if matches!(node, Node::Template(_)) {
            nodes.push(nodes[0].clone());
        }
        nodes.push(node);
    }
    list.nodes = nodes;
    Ok(())
}

fn node(node: &mut Node) -> Result<(), Failure> {
    match node {
        Node::Action(action) => {
            pipe(&mut action.pipe)?;
            if action.pipe.decl.is_empty() {
                action.pipe.commands.push(call(SHOW, action.pos));
            }
            Ok(())
        }
        Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
            pipe(&mut branch.pipe)?;
            list(&mut branch.body)?;
            branch.else_body.as_mut().map_or(Ok(()), list)
        }
        Node::Template(template) => template.pipe.as_mut().map_or(Ok(()), pipe),
        Node::List(inner) => list(inner),
        Node::Define(definition) => list(&mut definition.body),
        Node::Text(_) | Node::Break(_) | Node::Continue(_) => Ok(()),
    }
}

fn pipe(pipe: &mut PipeNode) -> Result<(), Failure> {
    let is_discarded = pipe.decl.iter().any(|name| name == "$_");
    for mut command in std::mem::take(&mut pipe.commands) {
        // Sprig's merges also change their first argument, and our values cannot change.
        if let Some(Expr::Identifier(_, name)) = command.args.first()
            && is_discarded
            && name.to_lowercase().contains("merge")
        {
            return Err(Failure::Unsupported(format!(
                "changing a map in place with `{name}` is not supported"
            )));
        }
        for (at, argument) in command.args.iter_mut().enumerate() {
            expression(argument)?;
            if at > 0 && !matches!(argument, Expr::Nil(_) | Expr::Pipe(..)) {
                *argument = metered(argument.clone());
            }
        }
        pipe.commands.extend([command, call(METER, pipe.pos)]);
    }
    Ok(())
}

fn expression(expr: &mut Expr) -> Result<(), Failure> {
    match expr {
        Expr::Identifier(_, name) if !functions::is_in_argo(name) => {
            Err(Failure::Mistake(format!("there is no template function `{name}`")))
        }
        Expr::Pipe(_, inner) => pipe(inner),
        Expr::Chain(_, inner, _) => expression(inner),
        _ => Ok(()),
    }
}

fn metered(expr: Expr) -> Expr {
    let pos = expr.pos();
    let commands = vec![CommandNode { pos, args: vec![expr] }, call(METER, pos)];
    Expr::Pipe(pos, PipeNode { pos, decl: Vec::new(), commands, is_assign: false })
}

fn call(name: &str, pos: Pos) -> CommandNode {
    CommandNode { pos, args: vec![Expr::Identifier(pos, name.into())] }
}
