// Plain HTML. Every kit exports these components, with these properties.
import { useEffect, useId, useRef, useState } from "react";
import "./style.css";

export { Heading, Link, Table } from "./content.jsx";

export function Shell({ title, links, children }) {
  return (
    <>
      <header>
        <b>{title}</b>
        <nav>
          {links.map(({ label, ...link }) => (
            <a key={label} {...link}>
              {label}
            </a>
          ))}
        </nav>
      </header>
      <main>{children}</main>
    </>
  );
}

export function Section({ title, children }) {
  return (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Notice({ children }) {
  return <p role="alert">{children}</p>;
}

export function Button({ primary, ...props }) {
  return <button type="button" {...props} />;
}

export function Field({ label, onChange, ...props }) {
  return (
    <>
      <label htmlFor={props.id}>{label}</label>
      <input {...props} onChange={(event) => onChange(event.target.value)} />
    </>
  );
}

export function Select({ label, options, onChange, ...props }) {
  return (
    <>
      <label htmlFor={props.id}>{label}</label>
      <select {...props} onChange={(event) => onChange(event.target.value)}>
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
    </>
  );
}

export function Radios({ name, options, value, onChange }) {
  return options.map((option) => (
    <label key={option.value}>
      <input
        type="radio"
        name={name}
        value={option.value}
        checked={option.value === value}
        onChange={() => onChange(option.value)}
      />
      {option.label}
    </label>
  ));
}

export function Chips({ options, value, onChange }) {
  return options.map((option) => (
    <button
      key={option.value}
      type="button"
      aria-pressed={option.value === value}
      onClick={() => onChange(option.value)}
    >
      {option.label}
    </button>
  ));
}

export function Checkbox({ label, value, onChange, ...props }) {
  return (
    <label>
      <input type="checkbox" {...props} checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function Switch(props) {
  return <Checkbox role="switch" {...props} />;
}

export function Tabs({ panels, selected, onSelect }) {
  const { content } = panels[selected];
  return (
    <div>
      <div role="tablist">
        {panels.map(({ title }, index) => (
          <button
            key={title}
            type="button"
            role="tab"
            aria-selected={index === selected}
            onClick={() => onSelect(index)}
          >
            {title}
          </button>
        ))}
      </div>
      {content && (
        <div role="tabpanel" key={selected}>
          {content}
        </div>
      )}
    </div>
  );
}

export function Menu({ face, name, items }) {
  const [open, setOpen] = useState(false);
  function choose(item) {
    setOpen(false);
    item.onSelect();
  }
  return (
    <div className="dropdown">
      <button type="button" aria-label={name} aria-haspopup="menu" aria-expanded={open} onClick={() => setOpen(!open)}>
        {face}
      </button>
      <div role="menu" hidden={!open}>
        {items.map((item) => (
          <button key={item.label} type="button" role="menuitem" onClick={() => choose(item)}>
            {item.label}
          </button>
        ))}
      </div>
    </div>
  );
}

/** Without `onClose`, a dialog has no way to close other than its own content. */
export function Dialog({ open, title, onClose, className, children }) {
  const element = useRef(null);
  useEffect(() => {
    if (open) {
      element.current.showModal();
    } else {
      element.current.close();
    }
  }, [open]);
  return (
    <dialog
      ref={element}
      className={className}
      aria-label={title}
      closedby={onClose ? "any" : "none"}
      onClose={onClose}
    >
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

export function Drawer(props) {
  return <Dialog className="drawer" {...props} />;
}

export function Popover({ face, name, children }) {
  const id = useId();
  return (
    <>
      <button type="button" aria-label={name} popoverTarget={id}>
        {face}
      </button>
      <div id={id} popover="auto">
        {children}
      </div>
    </>
  );
}

export function Card({ children }) {
  return <article>{children}</article>;
}

export function Tile({ label, children }) {
  return (
    <article>
      <div>{label}</div>
      <strong>{children}</strong>
    </article>
  );
}
