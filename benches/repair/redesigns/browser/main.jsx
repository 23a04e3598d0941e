// The entry point of each kit's bundle. The bundler resolves the module "kit" to one folder of kits/.
import { createRoot } from "react-dom/client";
import { Application } from "./application.jsx";
import { setup } from "./setup.js";
import "./layout.css";

import(`../apps/${setup.app}/frontend.mjs`).then(({ default: frontend }) => {
  createRoot(document.getElementById("root")).render(<Application frontend={frontend} />);
});
