// Starts `rutter lsp`, and shows the output of a file beside it. The server does everything else.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const SCHEME = "rutter-output";

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const settings = vscode.workspace.getConfiguration("rutter");
  const command = settings.get<string>("path") || context.asAbsolutePath("bin/rutter");
  const args = ["lsp", ...settings.get<string[]>("arguments", [])];
  const documentSelector = ["**/*.{yaml,yml}", "**/templates/**", "**/values.schema.json"].map((pattern) => ({
    scheme: "file",
    pattern,
  }));
  const client = new LanguageClient("rutter", "Rutter", { command, args }, { documentSelector });
  const changed = new vscode.EventEmitter<vscode.Uri>();

  async function showOutput(): Promise<void> {
    const file = vscode.window.activeTextEditor?.document.uri;
    if (file?.scheme !== "file") return;
    const titles = await vscode.commands.executeCommand<string[]>("rutter.releases", file.toString());
    const title = titles.length > 1 ? await vscode.window.showQuickPick(titles) : titles.at(0);
    if (title === undefined && titles.length > 1) return;
    const query = JSON.stringify([file.toString(), title]);
    const preview = vscode.Uri.from({ scheme: SCHEME, path: `${file.path}.output.yaml`, query });
    await vscode.window.showTextDocument(preview, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }

  async function provideTextDocumentContent(preview: vscode.Uri): Promise<string> {
    const params = { command: "rutter.render", arguments: JSON.parse(preview.query) as unknown[] };
    try {
      return (await client.sendRequest<{ text: string }>("workspace/executeCommand", params)).text;
    } catch (error) {
      return String(error).replace(/^/gm, "# ");
    }
  }

  function refresh({ document }: vscode.TextDocumentChangeEvent): void {
    if (document.uri.scheme !== "file") return;
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === SCHEME) changed.fire(uri);
    }
  }

  await client.start();
  context.subscriptions.push(
    client,
    changed,
    vscode.commands.registerCommand("rutter.showOutput", showOutput),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { onDidChange: changed.event, provideTextDocumentContent }),
    vscode.workspace.onDidChangeTextDocument(refresh),
  );
}
