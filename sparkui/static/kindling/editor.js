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
  // After Back, the browser puts what was typed into the textarea, but only once this script has run.
  const showRestoredText = () => {
    const restored = area.value; // setValue first empties the editor, and with it the textarea
    if (restored !== editor.getValue()) editor.setValue(restored, -1);
  };
  area.addEventListener("change", showRestoredText);
  window.addEventListener("pageshow", showRestoredText);
  // A link or a form with `data-replaces-code` leads away from the code. `data-unsaved` marks code that was refused.
  const askBeforeReplacing = (event) => {
    const isUnsaved = area.value.trim() && (area.value !== area.defaultValue || "unsaved" in area.dataset);
    if (isUnsaved && !confirm("Your code has not been run or saved. Discard it?")) event.preventDefault();
  };
  // These listen on the document, since such a control may come later in the page than this script.
  document.addEventListener("submit", (event) => {
    if (event.target.matches("[data-replaces-code]")) askBeforeReplacing(event);
  });
  document.addEventListener("click", (event) => {
    if (event.target.closest("[data-replaces-code]:not(form)")) askBeforeReplacing(event);
  });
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
