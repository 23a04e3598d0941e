// Forms and their fields.
import * as kit from "kit";
import { useContext, useId, useState } from "react";
import { fillPath } from "../../ui/paths.mjs";
import { allWidgets } from "../../ui/tree.mjs";
import { ApplicationContext, CloseContext, FormContext } from "../contexts.js";
import { operationOf } from "../transports.js";
import { Widgets } from "../widget.jsx";

export function Form({ widget }) {
  const { frontend, perform } = useContext(ApplicationContext);
  const close = useContext(CloseContext);
  const [entered, setEntered] = useState({});

  const inside = allWidgets(widget);
  const firstValues = Object.fromEntries(inside.filter(({ name }) => name).map(({ name, value }) => [name, value]));
  const values = { ...firstValues, ...entered };
  const button = inside.find(({ submits }) => submits);
  const action = button?.action ?? widget.action;

  async function submit(valuesToSend) {
    const performed = await perform({ action, confirm: button?.confirm }, valuesToSend);
    if (performed && frontend.transport !== "forms") {
      setEntered({});
      close();
    }
  }

  function setValue(name, value) {
    setEntered((earlier) => ({ ...earlier, [name]: value }));
    if (widget.submitsOnChange) {
      submit({ ...values, [name]: value });
    }
  }

  function onSubmit(event) {
    event.preventDefault();
    submit(values);
  }

  return (
    <form className="stack" onSubmit={onSubmit} {...classicAttributes(frontend, action)}>
      <FormContext value={{ values, setValue }}>
        <Widgets widgets={widget.children} />
      </FormContext>
    </form>
  );
}

function classicAttributes(frontend, action) {
  if (frontend.transport !== "forms") {
    return {};
  }
  if (action.send) {
    return { method: "post", action: fillPath(operationOf(frontend, action.send).path, action.args) };
  }
  return { method: "get", action: action.search };
}

/** The properties that every kit's fields take. */
function useField({ name, label, domId }) {
  const { values, setValue } = useContext(FormContext);
  const generatedId = useId();
  return { id: domId ?? generatedId, name, label, value: values[name], onChange: (value) => setValue(name, value) };
}

export function Field({ widget }) {
  return (
    <div className="field">
      <kit.Field {...useField(widget)} type={widget.look === "search" ? "search" : "text"} />
    </div>
  );
}

export function Checkbox({ widget }) {
  const Component = widget.look === "switch" ? kit.Switch : kit.Checkbox;
  return (
    <div>
      <Component {...useField(widget)} />
    </div>
  );
}

export function Select({ widget }) {
  const field = { ...useField(widget), options: widget.options };
  if (!widget.look) {
    return (
      <div className="field">
        <kit.Select {...field} />
      </div>
    );
  }
  const Choices = { radios: kit.Radios, chips: kit.Chips, tabs: OptionTabs }[widget.look];
  return (
    <fieldset className="choices">
      <legend>{widget.label}</legend>
      <Choices {...field} />
    </fieldset>
  );
}

function OptionTabs({ options, value, onChange }) {
  return (
    <kit.Tabs
      panels={options.map(({ label }) => ({ title: label }))}
      selected={options.findIndex((option) => option.value === value)}
      onSelect={(index) => onChange(options[index].value)}
    />
  );
}
