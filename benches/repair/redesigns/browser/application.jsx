// Shows the current page, and performs the actions of its links, buttons and forms.
import * as kit from "kit";
import { useCallback, useEffect, useState } from "react";
import { currentAddress, fillPath } from "../ui/paths.mjs";
import { ApplicationContext } from "./contexts.js";
import { Gate } from "./gate.jsx";
import { loadPage } from "./pages.js";
import { setup } from "./setup.js";
import { asFormFields, callApi, postForm } from "./transports.js";
import { Widgets } from "./widget.jsx";

export function Application({ frontend }) {
  const [page, setPage] = useState(null);
  const [question, setQuestion] = useState(null);
  const isClassic = frontend.transport === "forms";

  const load = useCallback(async () => setPage(await loadPage(frontend)), [frontend]);

  useEffect(() => {
    load();
    window.addEventListener("popstate", load);
    return () => window.removeEventListener("popstate", load);
  }, [load]);

  async function go(address) {
    const target = currentAddress(address, setup.movedPages);
    if (isClassic) {
      location.assign(target);
      return;
    }
    history.pushState(null, "", target);
    await load();
  }

  async function send(name, args) {
    if (isClassic) {
      postForm(frontend, name, args);
      return;
    }
    const result = await callApi(frontend, name, args);
    const { next } = frontend.operations[name];
    await (next ? go(fillPath(next, result)) : load());
  }

  async function ask(confirm) {
    const agreed = await new Promise((answer) => setQuestion({ ...confirm, answer }));
    setQuestion(null);
    return agreed;
  }

  /** Resolves to whether the action was performed. */
  async function perform({ action, confirm }, values = {}) {
    if (confirm && !(await ask(confirm))) {
      return false;
    }
    if (action.send) {
      await send(action.send, { ...action.args, ...values });
    } else if (action.search) {
      const query = Object.fromEntries(new URLSearchParams(location.search));
      await go(`${action.search}?${asFormFields({ ...query, ...values })}`);
    } else {
      await go(action.go);
    }
    return true;
  }

  function linkProps(href) {
    function onClick(event) {
      event.preventDefault();
      go(href);
    }
    return { href: currentAddress(href, setup.movedPages), onClick: isClassic ? undefined : onClick };
  }

  if (page === null) {
    return null;
  }
  const links = page.links.map(({ label, href }) => ({ label, ...linkProps(href) }));
  return (
    <ApplicationContext value={{ frontend, perform, linkProps }}>
      <kit.Shell title={frontend.title} links={links}>
        <Gate>
          <div className="stack" key={page.path}>
            <Widgets widgets={page.widgets} />
          </div>
        </Gate>
        {question && <Question {...question} />}
      </kit.Shell>
    </ApplicationContext>
  );
}

function Question({ title, text, yes, no, answer }) {
  return (
    <kit.Dialog open title={title} onClose={() => answer(false)}>
      <p>{text}</p>
      <div className="inline">
        <kit.Button onClick={() => answer(false)}>{no}</kit.Button>
        <kit.Button primary onClick={() => answer(true)}>
          {yes}
        </kit.Button>
      </div>
    </kit.Dialog>
  );
}
