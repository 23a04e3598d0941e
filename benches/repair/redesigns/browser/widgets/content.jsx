// Widgets that show text and records.
import * as kit from "kit";
import { hooksOf } from "../hooks.js";
import { Widgets } from "../widget.jsx";

export function Heading({ widget }) {
  return <kit.Heading>{widget.text}</kit.Heading>;
}

export function Text({ widget }) {
  return <span {...hooksOf(widget)}>{widget.text}</span>;
}

export function Paragraph({ widget }) {
  return (
    <p>
      <Widgets widgets={widget.children} />
    </p>
  );
}

export function Notice({ widget }) {
  return <kit.Notice>{widget.text}</kit.Notice>;
}

export function Facts({ widget }) {
  const entries = entriesOf(widget);
  if (widget.look === "tiles") {
    return (
      <div className="tiles">
        {entries.map(({ label, content }) => (
          <kit.Tile key={label} label={label}>
            {content}
          </kit.Tile>
        ))}
      </div>
    );
  }
  return (
    <dl className="facts">
      {entries.map(({ label, content }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{content}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ widget }) {
  const records = widget.children.map((record, key) => ({ key, record, cells: entriesOf(record) }));
  if (widget.look === "cards") {
    return (
      <ul className="cards">
        {records.map(({ key, record }) => (
          <li key={key}>
            <kit.Card>
              <Facts widget={record} />
            </kit.Card>
          </li>
        ))}
      </ul>
    );
  }
  return <kit.Table columns={records[0].cells.map(({ label }) => label)} rows={records} />;
}

function entriesOf(widget) {
  return widget.children.map((entry) => ({ label: entry.label, content: <Widgets widgets={entry.children} /> }));
}
