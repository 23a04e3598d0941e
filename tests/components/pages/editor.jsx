import { basicSetup, EditorView } from "codemirror";

const app = document.getElementById("app");
const editor = new EditorView({
  doc: "select 1\nfrom old",
  extensions: [basicSetup, EditorView.contentAttributes.of({ "aria-label": "Query" })],
  parent: app,
});

const button = app.appendChild(document.createElement("button"));
button.textContent = "Run";
button.onclick = () => {
  app.appendChild(document.createElement("output")).textContent = JSON.stringify(editor.state.doc.toString());
};
