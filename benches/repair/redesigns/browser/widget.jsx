// Chooses the component for each type of widget.
import { Dialog, Drawer, Popover, Row, Section, Stack, Tabs, Wizard } from "./widgets/containers.jsx";
import { Facts, Heading, Notice, Paragraph, Table, Text } from "./widgets/content.jsx";
import { Button, Link, Menu } from "./widgets/controls.jsx";
import { Checkbox, Field, Form, Select } from "./widgets/forms.jsx";

const COMPONENTS = {
  button: Button,
  checkbox: Checkbox,
  dialog: Dialog,
  drawer: Drawer,
  facts: Facts,
  field: Field,
  form: Form,
  heading: Heading,
  link: Link,
  menu: Menu,
  notice: Notice,
  paragraph: Paragraph,
  popover: Popover,
  row: Row,
  section: Section,
  select: Select,
  stack: Stack,
  table: Table,
  tabs: Tabs,
  text: Text,
  wizard: Wizard,
};

export function Widgets({ widgets }) {
  return widgets.map((widget, index) => {
    const Component = COMPONENTS[widget.type];
    return <Component key={index} widget={widget} />;
  });
}
