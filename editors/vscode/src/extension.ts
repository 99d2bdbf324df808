// Starts `krustomize lsp`, which does all the work.

import * as vscode from "vscode";
import { DidCloseTextDocumentNotification, LanguageClient, type Middleware } from "vscode-languageclient/node";

/** The scheme of the live documents: a target's output, and its diff. */
const LIVE = "krustomize";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("krustomize", { log: true });
  const restart = async (): Promise<void> => {
    await deactivate();
    client = makeClient(context, output);
    await client.start();
  };
  const offer = (kind: string) => () =>
    vscode.commands.executeCommand("editor.action.codeAction", { kind, apply: "ifSingle" });
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("krustomize.restart", restart),
    vscode.commands.registerCommand("krustomize.showOutput", offer("source.output")),
    vscode.commands.registerCommand("krustomize.showChanges", offer("source.changes")),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("krustomize")) {
        await restart();
      }
    }),
    vscode.workspace.onDidCloseTextDocument(async ({ uri }) => {
      if (uri.scheme === LIVE) {
        await client?.sendNotification(DidCloseTextDocumentNotification.type, { textDocument: { uri: uri.toString() } });
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}

function makeClient(context: vscode.ExtensionContext, outputChannel: vscode.LogOutputChannel): LanguageClient {
  // All of these have the scope "machine", so a repository's .vscode/settings.json cannot set them.
  const settings = vscode.workspace.getConfiguration("krustomize");
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "bin/krustomize.exe" : "bin/krustomize");
  const args = [
    "lsp",
    ...(settings.get("enableHelm") ? ["--enable-helm"] : []),
    ...(settings.get("fetch") ? ["--fetch"] : []),
    ...settings.get<string[]>("args", []),
  ];
  const documentSelector = [
    { scheme: "file", language: "yaml" },
    { scheme: "file", pattern: "**/krustomize.toml" },
  ];
  return new LanguageClient(
    "krustomize",
    { command: settings.get<string>("path", "") || bundled, args },
    { documentSelector, outputChannel, middleware },
  );
}

/** A live document opens beside the file, and the cursor stays where the typing is. */
const middleware: Middleware = {
  window: {
    async showDocument(params, token, next) {
      const uri = vscode.Uri.parse(params.uri);
      if (uri.scheme !== LIVE) {
        return next(params, token);
      }
      await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
      return { success: true };
    },
  },
};
