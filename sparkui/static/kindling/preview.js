// The preview of a file in a built-in application's form.
const preview = document.getElementById("preview");
const START_OF_FILE = 2 * 1024 * 1024;

preview.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  const file = formData.get("file");
  if (file?.name) formData.set("file", new File([file.slice(0, START_OF_FILE)], file.name));
});

// A warning's button sets the parameters that read the file the other way.
preview.addEventListener("click", ({ target: button }) => {
  if (button.name !== "changes") return;
  for (const [name, value] of Object.entries(JSON.parse(button.value))) button.form.elements[name].value = value;
  document.getElementById("reading").open = true;
  button.form.dispatchEvent(new Event("change"));
});

// A column has one role. The form's own fields hold the choice, and the server says what it comes to.
preview.addEventListener("change", ({ target: picked }) => {
  const fields = picked.form.elements, role = picked.dataset.role;
  const ticked = (name) => [...preview.querySelectorAll(`[data-role="${name}"]:checked`)].map((box) => box.value);
  fields[role].value = ticked(role).join(", ");
  if (role === "label" && fields.columns.value) fields.columns.value = ticked("columns").filter((key) => key !== picked.value).join(", ");
  const otherEnd = fields[{ source: "target", target: "source" }[role]];
  if (otherEnd?.value === picked.value) otherEnd.value = "";
});
