// Shoelace, whose widgets are custom elements with shadow roots. It has no table and no link.
import * as Sl from "@shoelace-style/shoelace/dist/react/index.js";
import "@shoelace-style/shoelace/dist/themes/light.css";
import "./style.css";

export { Heading, Link, Table } from "../plain/content.jsx";

export function Shell({ title, links, children }) {
  return (
    <>
      <nav>
        <strong>{title}</strong>
        {links.map(({ label, ...link }) => (
          <Sl.SlButton key={label} variant="text" {...link}>
            {label}
          </Sl.SlButton>
        ))}
      </nav>
      <main>{children}</main>
    </>
  );
}

export function Section({ title, children }) {
  return (
    <Sl.SlCard>
      <h2 slot="header">{title}</h2>
      {children}
    </Sl.SlCard>
  );
}

export function Notice({ children }) {
  return (
    <Sl.SlAlert open variant="warning">
      {children}
    </Sl.SlAlert>
  );
}

// The inner button takes its name from the content, so an icon's name is given as hidden text.
export function Button({ primary, "aria-label": name, children, ...props }) {
  return (
    <Sl.SlButton variant={primary ? "primary" : "default"} {...props}>
      {children}
      {name && <Sl.SlVisuallyHidden>{name}</Sl.SlVisuallyHidden>}
    </Sl.SlButton>
  );
}

export function Field({ onChange, ...props }) {
  return <Sl.SlInput {...props} onSlInput={(event) => onChange(event.target.value)} />;
}

export function Select({ options, onChange, ...props }) {
  return (
    <Sl.SlSelect hoist {...props} onSlChange={(event) => onChange(event.target.value)}>
      {options.map((option) => (
        <Sl.SlOption key={option.value} value={option.value}>
          {option.label}
        </Sl.SlOption>
      ))}
    </Sl.SlSelect>
  );
}

export function Radios(props) {
  return <RadioGroup Choice={Sl.SlRadio} {...props} />;
}

export function Chips(props) {
  return <RadioGroup Choice={Sl.SlRadioButton} {...props} />;
}

function RadioGroup({ Choice, name, options, value, onChange }) {
  return (
    <Sl.SlRadioGroup name={name} value={value} onSlChange={(event) => onChange(event.target.value)}>
      {options.map((option) => (
        <Choice key={option.value} value={option.value}>
          {option.label}
        </Choice>
      ))}
    </Sl.SlRadioGroup>
  );
}

export function Checkbox(props) {
  return <Toggle Control={Sl.SlCheckbox} {...props} />;
}

export function Switch(props) {
  return <Toggle Control={Sl.SlSwitch} {...props} />;
}

function Toggle({ Control, label, value, onChange, ...props }) {
  return (
    <Control {...props} checked={value} onSlChange={(event) => onChange(event.target.checked)}>
      {label}
    </Control>
  );
}

export function Tabs({ panels, selected, onSelect }) {
  return (
    <Sl.SlTabGroup onSlTabShow={ownEvent((event) => onSelect(Number(event.detail.name)))}>
      {panels.map(({ title }, index) => (
        <Sl.SlTab key={title} slot="nav" panel={String(index)} active={index === selected}>
          {title}
        </Sl.SlTab>
      ))}
      {panels.map(({ title, content }, index) => (
        <Sl.SlTabPanel key={title} name={String(index)} active={index === selected}>
          {content}
        </Sl.SlTabPanel>
      ))}
    </Sl.SlTabGroup>
  );
}

export function Menu({ face, name, items }) {
  return (
    <Sl.SlDropdown hoist>
      <Button slot="trigger" aria-label={name}>
        {face}
      </Button>
      <Sl.SlMenu onSlSelect={(event) => items[event.detail.item.value].onSelect()}>
        {items.map(({ label }, index) => (
          <Sl.SlMenuItem key={label} value={String(index)}>
            {label}
          </Sl.SlMenuItem>
        ))}
      </Sl.SlMenu>
    </Sl.SlDropdown>
  );
}

export function Dialog(props) {
  return <Overlay Frame={Sl.SlDialog} {...props} />;
}

export function Drawer(props) {
  return <Overlay Frame={Sl.SlDrawer} {...props} />;
}

function Overlay({ Frame, open, title, onClose, children }) {
  function requestClose(event) {
    event.preventDefault();
    onClose?.();
  }
  return (
    <Frame open={open} label={title} onSlRequestClose={ownEvent(requestClose)}>
      {children}
    </Frame>
  );
}

export function Popover({ face, name, children }) {
  return (
    <Sl.SlDropdown hoist placement="right">
      <Button slot="trigger" size="small" aria-label={name}>
        {face}
      </Button>
      <Sl.SlCard>{children}</Sl.SlCard>
    </Sl.SlDropdown>
  );
}

export function Card({ children }) {
  return <Sl.SlCard>{children}</Sl.SlCard>;
}

export function Tile({ label, children }) {
  return (
    <Sl.SlCard>
      <small>{label}</small>
      <div className="figure">{children}</div>
    </Sl.SlCard>
  );
}

/** Shoelace's events bubble. This makes a handler ignore those of the widgets inside its own. */
function ownEvent(handler) {
  return (event) => {
    if (event.target === event.currentTarget) {
      handler(event);
    }
  };
}
