// Bootstrap, through React Bootstrap.
import "bootstrap/dist/css/bootstrap.min.css";
import * as Bs from "react-bootstrap";

export function Shell({ title, links, children }) {
  return (
    <>
      <Bs.Navbar bg="dark" data-bs-theme="dark">
        <Bs.Container>
          <Bs.Navbar.Brand>{title}</Bs.Navbar.Brand>
          <Bs.Nav className="me-auto">
            {links.map(({ label, ...link }) => (
              <Bs.Nav.Link key={label} {...link}>
                {label}
              </Bs.Nav.Link>
            ))}
          </Bs.Nav>
        </Bs.Container>
      </Bs.Navbar>
      <Bs.Container as="main" className="py-4">
        {children}
      </Bs.Container>
    </>
  );
}

export function Heading({ children }) {
  return <h1 className="h3">{children}</h1>;
}

export function Section({ title, children }) {
  return (
    <Bs.Card>
      <Bs.Card.Header as="h2" className="h6">
        {title}
      </Bs.Card.Header>
      <Bs.Card.Body>{children}</Bs.Card.Body>
    </Bs.Card>
  );
}

export function Notice({ children }) {
  return <Bs.Alert variant="warning">{children}</Bs.Alert>;
}

export function Link(props) {
  return <a className="link-primary" {...props} />;
}

export function Button({ primary, ...props }) {
  return <Bs.Button variant={primary ? "primary" : "outline-secondary"} {...props} />;
}

export function Field({ id, label, onChange, ...props }) {
  return (
    <Bs.Form.Group controlId={id}>
      <Bs.Form.Label>{label}</Bs.Form.Label>
      <Bs.Form.Control {...props} onChange={(event) => onChange(event.target.value)} />
    </Bs.Form.Group>
  );
}

export function Select({ id, label, options, onChange, ...props }) {
  return (
    <Bs.Form.Group controlId={id}>
      <Bs.Form.Label>{label}</Bs.Form.Label>
      <Bs.Form.Select {...props} onChange={(event) => onChange(event.target.value)}>
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </Bs.Form.Select>
    </Bs.Form.Group>
  );
}

export function Radios({ id, name, options, value, onChange }) {
  return options.map((option) => (
    <Bs.Form.Check
      inline
      type="radio"
      key={option.value}
      id={`${id}-${option.value}`}
      name={name}
      label={option.label}
      value={option.value}
      checked={option.value === value}
      onChange={() => onChange(option.value)}
    />
  ));
}

export function Chips({ options, value, onChange }) {
  return options.map((option) => (
    <Bs.Button
      key={option.value}
      size="sm"
      variant="outline-primary"
      className="rounded-pill me-1"
      active={option.value === value}
      onClick={() => onChange(option.value)}
    >
      {option.label}
    </Bs.Button>
  ));
}

export function Checkbox({ value, onChange, ...props }) {
  return <Bs.Form.Check {...props} checked={value} onChange={(event) => onChange(event.target.checked)} />;
}

export function Switch(props) {
  return <Checkbox type="switch" role="switch" {...props} />;
}

export function Tabs({ panels, selected, onSelect }) {
  return (
    <div>
      <Bs.Tabs className="mb-3" activeKey={selected} onSelect={(key) => onSelect(Number(key))}>
        {panels.map(({ title, content }, index) => (
          <Bs.Tab key={title} eventKey={index} title={title}>
            {content}
          </Bs.Tab>
        ))}
      </Bs.Tabs>
    </div>
  );
}

export function Menu({ face, name, items }) {
  return (
    <Bs.Dropdown>
      <Bs.Dropdown.Toggle variant="outline-secondary" aria-label={name}>
        {face}
      </Bs.Dropdown.Toggle>
      <Bs.Dropdown.Menu>
        {items.map(({ label, onSelect }) => (
          <Bs.Dropdown.Item as="button" type="button" key={label} onClick={onSelect}>
            {label}
          </Bs.Dropdown.Item>
        ))}
      </Bs.Dropdown.Menu>
    </Bs.Dropdown>
  );
}

export function Dialog({ open, title, onClose, children }) {
  return (
    <Bs.Modal show={open} onHide={onClose} aria-label={title}>
      <Bs.Modal.Header closeButton={Boolean(onClose)}>
        <Bs.Modal.Title>{title}</Bs.Modal.Title>
      </Bs.Modal.Header>
      <Bs.Modal.Body>{children}</Bs.Modal.Body>
    </Bs.Modal>
  );
}

export function Drawer({ open, title, onClose, children }) {
  return (
    <Bs.Offcanvas show={open} onHide={onClose} placement="end" aria-label={title}>
      <Bs.Offcanvas.Header closeButton>
        <Bs.Offcanvas.Title>{title}</Bs.Offcanvas.Title>
      </Bs.Offcanvas.Header>
      <Bs.Offcanvas.Body>{children}</Bs.Offcanvas.Body>
    </Bs.Offcanvas>
  );
}

export function Popover({ face, name, children }) {
  return (
    <Bs.OverlayTrigger trigger="click" rootClose placement="right" overlay={<Bs.Popover body>{children}</Bs.Popover>}>
      <Bs.Button variant="link" size="sm" aria-label={name}>
        {face}
      </Bs.Button>
    </Bs.OverlayTrigger>
  );
}

export function Table({ columns, rows }) {
  return (
    <Bs.Table striped className="align-middle">
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, cells }) => (
          <tr key={key}>
            {cells.map(({ label, content }) => (
              <td key={label}>{content}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </Bs.Table>
  );
}

export function Card({ children }) {
  return <Bs.Card body>{children}</Bs.Card>;
}

export function Tile({ label, children }) {
  return (
    <Bs.Card body>
      <Bs.Card.Subtitle className="text-muted">{label}</Bs.Card.Subtitle>
      <div className="fs-3">{children}</div>
    </Bs.Card>
  );
}
