// A consent dialog or an interstitial, which a visitor must pass once.
import * as kit from "kit";
import { useState } from "react";
import { setup } from "./setup.js";
import { fetchJson } from "./transports.js";

export function Gate({ children }) {
  const { gate } = setup;
  const [passed, setPassed] = useState(sessionStorage.getItem("passed") !== null);
  if (!gate) {
    return children;
  }

  async function choose({ label, post }) {
    sessionStorage.setItem("passed", "yes");
    setPassed(true);
    if (post) {
      await fetchJson("POST", post, { choice: label });
    }
  }

  const message = (
    <>
      <p>{gate.text}</p>
      <div className="inline">
        {gate.choices.map((choice, index) => (
          <kit.Button key={choice.label} primary={index === 0} onClick={() => choose(choice)}>
            {choice.label}
          </kit.Button>
        ))}
      </div>
    </>
  );

  if (gate.look === "dialog") {
    return (
      <>
        {children}
        <kit.Dialog open={!passed} title={gate.title}>
          {message}
        </kit.Dialog>
      </>
    );
  }
  if (passed) {
    return children;
  }
  return (
    <>
      <kit.Heading>{gate.title}</kit.Heading>
      {message}
    </>
  );
}
