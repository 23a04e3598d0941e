// Ant Design.
import * as Ant from "antd";
import "antd/dist/reset.css";
import "./style.css";

export function Shell({ title, links, children }) {
  const items = links.map(({ label, ...link }) => ({ key: label, label: <a {...link}>{label}</a> }));
  return (
    <Ant.Layout className="shell" hasSider>
      <Ant.Layout.Sider theme="light">
        <div className="brand">{title}</div>
        <Ant.Menu mode="inline" selectable={false} items={items} />
      </Ant.Layout.Sider>
      <Ant.Layout.Content className="content">{children}</Ant.Layout.Content>
    </Ant.Layout>
  );
}

export function Heading({ children }) {
  return <Ant.Typography.Title level={2}>{children}</Ant.Typography.Title>;
}

export function Section({ title, children }) {
  return <Ant.Card title={title}>{children}</Ant.Card>;
}

export function Notice({ children }) {
  return <Ant.Alert type="warning" title={children} />;
}

export function Link(props) {
  return <Ant.Typography.Link {...props} />;
}

export function Button({ primary, type, ...props }) {
  return <Ant.Button type={primary ? "primary" : "default"} htmlType={type} {...props} />;
}

function Labelled({ id, label, children }) {
  return (
    <Ant.Flex vertical gap={4}>
      <label htmlFor={id}>{label}</label>
      {children}
    </Ant.Flex>
  );
}

export function Field({ label, onChange, ...props }) {
  return (
    <Labelled id={props.id} label={label}>
      <Ant.Input {...props} onChange={(event) => onChange(event.target.value)} />
    </Labelled>
  );
}

// A virtual list gives the role `option` only to hidden copies of a few options.
export function Select({ id, label, options, value, onChange }) {
  return (
    <Labelled id={id} label={label}>
      <Ant.Select id={id} virtual={false} options={options} value={value} onChange={onChange} />
    </Labelled>
  );
}

export function Radios({ name, options, value, onChange }) {
  return (
    <Ant.Radio.Group name={name} options={options} value={value} onChange={(event) => onChange(event.target.value)} />
  );
}

export function Chips({ options, value, onChange }) {
  return options.map((option) => (
    <Ant.Tag.CheckableTag key={option.value} checked={option.value === value} onChange={() => onChange(option.value)}>
      {option.label}
    </Ant.Tag.CheckableTag>
  ));
}

export function Checkbox({ label, value, onChange, ...props }) {
  return (
    <Ant.Checkbox {...props} checked={value} onChange={(event) => onChange(event.target.checked)}>
      {label}
    </Ant.Checkbox>
  );
}

export function Switch({ id, label, value, onChange }) {
  return (
    <Ant.Space>
      <Ant.Switch id={id} checked={value} onChange={onChange} />
      <label htmlFor={id}>{label}</label>
    </Ant.Space>
  );
}

export function Tabs({ panels, selected, onSelect }) {
  const items = panels.map(({ title, content }, index) => ({ key: String(index), label: title, children: content }));
  return <Ant.Tabs items={items} activeKey={String(selected)} onChange={(key) => onSelect(Number(key))} />;
}

export function Menu({ face, name, items }) {
  const menu = { items: items.map(({ label, onSelect }) => ({ key: label, label, onClick: onSelect })) };
  return (
    <Ant.Dropdown menu={menu} trigger={["click"]}>
      <Ant.Button aria-label={name}>{face}</Ant.Button>
    </Ant.Dropdown>
  );
}

export function Dialog({ open, title, onClose, children }) {
  return (
    <Ant.Modal open={open} title={title} closable={Boolean(onClose)} onCancel={onClose} footer={null}>
      {children}
    </Ant.Modal>
  );
}

export function Drawer(props) {
  return <Ant.Drawer {...props} />;
}

export function Popover({ face, name, children }) {
  return (
    <Ant.Popover trigger="click" placement="right" content={children}>
      <Ant.Button type="link" size="small" aria-label={name}>
        {face}
      </Ant.Button>
    </Ant.Popover>
  );
}

export function Table({ columns, rows }) {
  const antColumns = columns.map((title, index) => ({ key: title, title, render: (row) => row.cells[index].content }));
  return <Ant.Table size="small" pagination={false} columns={antColumns} dataSource={rows} />;
}

export function Card({ children }) {
  return <Ant.Card size="small">{children}</Ant.Card>;
}

export function Tile({ label, children }) {
  return (
    <Card>
      <Ant.Statistic title={label} formatter={() => children} />
    </Card>
  );
}
