// Turns each <textarea data-editor> into a code editor. The form works without it.
for (const area of document.querySelectorAll("textarea[data-editor]")) {
  const host = document.createElement("div");
  host.className = "editor";
  area.after(host);
  area.hidden = true;
  const editor = ace.edit(host, {
    value: area.value,
    mode: `ace/mode/${area.dataset.language ?? "python"}`,
    minLines: area.rows,
    maxLines: 40,
    fontSize: "0.95rem",
    showPrintMargin: false,
    showFoldWidgets: false,
    highlightActiveLine: false,
    useWorker: false,
    enableKeyboardAccessibility: true, // Escape and then Tab leaves it
    textInputAriaLabel: area.labels[0].textContent,
  });
  editor.on("change", () => { area.value = editor.getValue(); });
  editor.commands.addCommand({
    name: "run",
    bindKey: "Ctrl-Enter|Cmd-Enter|Shift-Enter",
    exec: () => area.form.requestSubmit(),
  });
  // The server triggers this event when a console has taken the cell.
  area.form.addEventListener("accepted", () => {
    editor.setValue("");
    editor.focus();
  });
  if (area.dataset.editor === "focus") editor.focus();
}
