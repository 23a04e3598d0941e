// Widgets that hold other widgets.
import * as kit from "kit";
import { useState } from "react";
import { CloseContext } from "../contexts.js";
import { Widgets } from "../widget.jsx";
import { Button, faceOf } from "./controls.jsx";

export function Stack({ widget }) {
  return (
    <div className="stack">
      <Widgets widgets={widget.children} />
    </div>
  );
}

export function Row({ widget }) {
  return (
    <div className="inline">
      <Widgets widgets={widget.children} />
    </div>
  );
}

export function Section({ widget }) {
  return (
    <kit.Section title={widget.title}>
      <Stack widget={widget} />
    </kit.Section>
  );
}

export function Tabs({ widget }) {
  const [selected, setSelected] = useState(0);
  const panels = widget.children.map((panel) => ({ title: panel.title, content: <Stack widget={panel} /> }));
  return <kit.Tabs panels={panels} selected={selected} onSelect={setSelected} />;
}

export function Wizard({ widget }) {
  const [index, setIndex] = useState(0);
  const step = widget.children[index];
  const isLast = index === widget.children.length - 1;
  return (
    <div className="stack" key={index}>
      <strong>{step.title}</strong>
      <Widgets widgets={step.children} />
      {!isLast && <Button widget={widget} onClick={() => setIndex(index + 1)} />}
    </div>
  );
}

export function Dialog({ widget }) {
  return <Overlay widget={widget} Frame={kit.Dialog} />;
}

export function Drawer({ widget }) {
  return <Overlay widget={widget} Frame={kit.Drawer} />;
}

function Overlay({ widget, Frame }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <div>
      <Button widget={widget} onClick={() => setOpen(true)} />
      <Frame open={open} title={widget.title} onClose={close}>
        <CloseContext value={close}>
          <Stack widget={widget} />
        </CloseContext>
      </Frame>
    </div>
  );
}

export function Popover({ widget }) {
  return (
    <kit.Popover {...faceOf(widget)}>
      <Widgets widgets={widget.children} />
    </kit.Popover>
  );
}
