//! An editor, as far as the tests need one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Workspace;

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Editor {
    pub(super) files: Workspace,
    server: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    requests: i64,
    /// The version and text of each open file.
    open: BTreeMap<String, (i64, String)>,
    diagnostics: BTreeMap<String, Vec<Value>>,
    /// All that the server has sent.
    pub(super) received: Vec<Value>,
}

impl Editor {
    pub(super) fn new(files: &str) -> Self {
        Self::with(Workspace::new(files), |_| {})
    }

    pub(super) fn with(files: Workspace, adjust: impl FnOnce(&mut Command)) -> Self {
        let mut command = files.command();
        // An editor starts its servers anywhere.
        command.arg("lsp").current_dir("/").env("KRUSTOMIZE_CACHE_DIR", files.path(".cache"));
        adjust(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut server = command.spawn().expect("the server starts");
        let input = server.stdin.take().expect("it is piped");
        let mut stdout = BufReader::new(server.stdout.take().expect("it is piped"));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut stdout)).try_for_each(|one| sender.send(one))
        });
        let (open, diagnostics) = Default::default();
        let mut editor =
            Self { files, server, input, output, requests: 0, open, diagnostics, received: Vec::new() };
        let capabilities = json!({
            "workspace": { "workspaceEdit": { "resourceOperations": ["create"] }, "textDocumentContent": {} },
            "textDocument": { "codeAction": { "disabledSupport": true } },
            "window": { "showDocument": { "support": true } },
        });
        editor.request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.notify("initialized", json!({}));
        editor
    }

    pub(super) fn uri(&self, path: &str) -> String {
        format!("file://{}", self.files.path(path).display())
    }

    pub(super) fn path(&self, uri: &Value) -> String {
        uri.as_str().and_then(|uri| uri.strip_prefix(&self.uri(""))).expect("it is in the folder").to_owned()
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).expect("the server is running");
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// The whole response.
    pub(super) fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.wait_for(|_, message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub(super) fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.try_request(method, params);
        assert_eq!(response["error"], Value::Null);
        response["result"].clone()
    }

    /// Takes messages until `test` accepts one.
    pub(super) fn wait_for(&mut self, test: impl Fn(&Self, &Value) -> bool) -> Value {
        loop {
            let message = self.output.recv_timeout(PATIENCE).expect("the server answers");
            if message["method"] == "textDocument/publishDiagnostics" {
                let all = message["params"]["diagnostics"].as_array().expect("a list").clone();
                self.diagnostics.insert(self.path(&message["params"]["uri"]), all);
            }
            self.received.push(message.clone());
            if test(self, &message) {
                return message;
            }
        }
    }

    /// The parameters of the last message with this method.
    pub(super) fn last(&self, method: &str) -> Value {
        self.received.iter().rfind(|message| message["method"] == method).expect(method)["params"].clone()
    }

    pub(super) fn text(&self, path: &str) -> String {
        self.open.get(path).map_or_else(|| self.files.read(path), |(_, text)| text.clone())
    }

    /// Opens the file if need be, and gives it `text` without saving that.
    pub(super) fn set(&mut self, path: &str, text: &str) {
        let (uri, version) = (self.uri(path), self.open.get(path).map_or(1, |(version, _)| version + 1));
        self.open.insert(path.to_owned(), (version, text.to_owned()));
        if version == 1 {
            let file = json!({ "uri": uri, "languageId": "yaml", "version": 1, "text": text });
            return self.notify("textDocument/didOpen", json!({ "textDocument": file }));
        }
        let file = json!({ "uri": uri, "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": file, "contentChanges": [{ "text": text }] }),
        );
    }

    #[track_caller]
    pub(super) fn replace(&mut self, path: &str, old: &str, new: &str) {
        let text = self.text(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.set(path, &text.replacen(old, new, 1));
    }

    /// The parameters for the place of the `|` in `marked`, which the file has without it.
    #[track_caller]
    pub(super) fn at(&self, path: &str, marked: &str) -> Value {
        let (text, (before, after)) = (self.text(path), marked.split_once('|').expect("a mark"));
        let offset = text.find(&format!("{before}{after}")).expect("the file has the text") + before.len();
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        let position =
            json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() });
        json!({ "textDocument": { "uri": self.uri(path) }, "position": position })
    }

    #[track_caller]
    pub(super) fn ask(&mut self, method: &str, path: &str, marked: &str) -> Value {
        let params = self.at(path, marked);
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Each finding as `path:line the text that it marks: its first line`, once all edits have been rendered.
    pub(super) fn findings(&mut self) -> Vec<String> {
        let nowhere = json!({ "textDocument": { "uri": self.uri("nowhere") }, "position": { "line": 0, "character": 0 } });
        self.request("textDocument/hover", nowhere);
        self.published()
    }

    /// The same, as they are now.
    pub(super) fn published(&self) -> Vec<String> {
        let describe = |path: &String, one: &Value| {
            let message = one["message"].as_str().and_then(|text| text.lines().next()).unwrap_or_default();
            format!("{}: {message}", self.describe(path, &one["range"]))
        };
        self.diagnostics
            .iter()
            .flat_map(|(path, all)| all.iter().map(move |one| describe(path, one)))
            .collect()
    }

    pub(super) fn diagnostics(&self, path: &str) -> &[Value] {
        &self.diagnostics[path]
    }

    /// `path:line` and the text in `range`.
    pub(super) fn describe(&self, path: &str, range: &Value) -> String {
        let text = self.text(path);
        let marked = &text[offset(&text, &range["start"])..offset(&text, &range["end"])];
        format!("{path}:{} {marked}", range["start"]["line"].as_u64().expect("a number") + 1)
            .trim_end()
            .to_owned()
    }

    pub(super) fn apply_text_edit(&mut self, path: &str, edit: &Value) {
        let mut text = self.text(path);
        let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
        text.replace_range(range, edit["newText"].as_str().expect("a text"));
        self.set(path, &text);
    }

    pub(super) fn apply(&mut self, edit: &Value) {
        for change in edit["documentChanges"].as_array().expect("a list") {
            match change["kind"].as_str() {
                Some(_) => self.set(&self.path(&change["uri"]), ""),
                None => self.apply_text_edit(&self.path(&change["textDocument"]["uri"]), &change["edits"][0]),
            }
        }
    }

    /// Makes the last edit that the server has asked for, and waits until it shows the result.
    pub(super) fn apply_requested_edit(&mut self) {
        let request = self
            .received
            .iter()
            .rfind(|one| one["method"] == "workspace/applyEdit")
            .expect("an edit")
            .clone();
        self.apply(&request["params"]["edit"]);
        self.send(json!({ "id": request["id"], "result": { "applied": true } }));
        self.wait_for(|_, message| message["method"] == "window/showDocument");
    }

    /// Says that it is leaving, and gives the server's status.
    pub(super) fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().expect("the server ends").code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().expect("a number") as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(column).collect();
    start + String::from_utf16(&units).expect("it splits no character").len()
}

fn read(from: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        from.read_line(&mut header).ok().filter(|length| *length > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ")?.parse().ok()?;
    serde_json::from_reader(from.take(length)).ok()
}
