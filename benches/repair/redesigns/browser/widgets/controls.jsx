// Links, buttons and menus.
import * as kit from "kit";
import { useContext } from "react";
import { ApplicationContext } from "../contexts.js";
import { hooksOf } from "../hooks.js";
import { Icon } from "../icon.jsx";

/** What a button shows, and the accessible name of one that shows only an icon. */
export function faceOf({ label, icon }) {
  if (icon) {
    return { face: <Icon name={icon} />, name: label || undefined };
  }
  return { face: label };
}

export function Link({ widget }) {
  const { linkProps } = useContext(ApplicationContext);
  return (
    <kit.Link {...linkProps(widget.href)} {...hooksOf(widget)}>
      {widget.label}
    </kit.Link>
  );
}

export function Button({ widget, onClick }) {
  const { perform } = useContext(ApplicationContext);
  const { face, name } = faceOf(widget);
  const act = onClick ?? (() => perform(widget));
  return (
    <kit.Button
      type={widget.submits ? "submit" : "button"}
      primary={widget.submits}
      disabled={widget.disabled}
      aria-label={name}
      onClick={widget.submits ? undefined : act}
      {...hooksOf(widget)}
    >
      {face}
    </kit.Button>
  );
}

export function Menu({ widget }) {
  const { perform } = useContext(ApplicationContext);
  const items = widget.children.map((item) => ({
    label: item.label,
    onSelect: () => perform(item.href ? { action: { go: item.href } } : item),
  }));
  return <kit.Menu {...faceOf(widget)} items={items} />;
}
