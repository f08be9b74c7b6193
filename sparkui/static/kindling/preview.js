// The preview of a file in a built-in application's form.
const preview = document.getElementById("preview");
const START_OF_FILE = 2 * 1024 * 1024;

// Only the start of a file is sent for its preview.
preview.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  const file = formData.get("file");
  if (file?.name) formData.set("file", new File([file.slice(0, START_OF_FILE)], file.name));
});

// There are three ways to choose the input. Using one clears the others, so that the form shows only what will run.
// It also clears the columns that were ticked, which were another file's.
const fields = preview.closest("form").elements;
const choosers = ["file", "dataset", "path"].map((name) => fields[name]);
const ROLES = ["source", "target", "weight", "columns", "label"];
let hasInput = choosers.some((chooser) => chooser.value);
for (const used of choosers) {
  used.addEventListener("change", () => {
    if (!used.value) return;
    for (const other of choosers) if (other !== used) other.value = "";
    if (hasInput) for (const role of ROLES) if (fields[role]) fields[role].value = "";
    hasInput = true;
  });
}

// A warning's button sets the parameters that read the file the other way.
preview.addEventListener("click", ({ target: button }) => {
  if (button.name !== "changes") return;
  for (const [name, value] of Object.entries(JSON.parse(button.value))) button.form.elements[name].value = value;
  document.getElementById("reading").open = true;
  button.form.dispatchEvent(new Event("change"));
});

function tickedColumns(role) {
  return [...preview.querySelectorAll(`[data-role="${role}"]:checked`)].map((box) => box.value);
}

// Ticking a column writes it into the form's field for that role, and takes it out of any role that conflicts.
preview.addEventListener("change", (event) => {
  const picked = event.target;
  const role = picked.dataset.role;
  if (role === "columns" && !tickedColumns(role).length) { // an empty field would mean all of them
    picked.checked = true;
    document.getElementById("last-feature").hidden = false;
    event.stopPropagation();
    return;
  }
  const onlyThis = picked.checked ? [picked.value] : [];
  fields[role].value = (role === "weight" ? onlyThis : tickedColumns(role)).join(", ");
  if (role === "label" && fields.columns.value) {
    fields.columns.value = tickedColumns("columns").filter((key) => key !== picked.value).join(", ");
  }
  if (role === "source" && fields.target.value === picked.value) fields.target.value = "";
  if (role === "target" && fields.source.value === picked.value) fields.source.value = "";
});
