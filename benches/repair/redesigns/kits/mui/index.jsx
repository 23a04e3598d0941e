// MUI's Material UI.
import * as Mui from "@mui/material";
import { useId, useState } from "react";

export function Shell({ title, links, children }) {
  return (
    <>
      <Mui.CssBaseline />
      <Mui.AppBar position="static">
        <Mui.Toolbar component="nav">
          <Mui.Typography variant="h6" component="div" sx={{ flexGrow: 1 }}>
            {title}
          </Mui.Typography>
          {links.map(({ label, ...link }) => (
            <Mui.Button key={label} color="inherit" {...link}>
              {label}
            </Mui.Button>
          ))}
        </Mui.Toolbar>
      </Mui.AppBar>
      <Mui.Container component="main" sx={{ py: 3 }}>
        {children}
      </Mui.Container>
    </>
  );
}

export function Heading({ children }) {
  return (
    <Mui.Typography variant="h4" component="h1">
      {children}
    </Mui.Typography>
  );
}

export function Section({ title, children }) {
  return (
    <Mui.Paper sx={{ p: 2 }}>
      <Mui.Typography variant="h6" component="h2" gutterBottom>
        {title}
      </Mui.Typography>
      {children}
    </Mui.Paper>
  );
}

export function Notice({ children }) {
  return <Mui.Alert severity="warning">{children}</Mui.Alert>;
}

export function Link(props) {
  return <Mui.Link {...props} />;
}

export function Button({ primary, ...props }) {
  return <Mui.Button variant={primary ? "contained" : "outlined"} {...props} />;
}

export function Field({ onChange, ...props }) {
  return <Mui.TextField fullWidth size="small" {...props} onChange={(event) => onChange(event.target.value)} />;
}

export function Select({ options, ...props }) {
  return (
    <Field select {...props}>
      {options.map((option) => (
        <Mui.MenuItem key={option.value} value={option.value}>
          {option.label}
        </Mui.MenuItem>
      ))}
    </Field>
  );
}

export function Radios({ name, options, value, onChange }) {
  return (
    <Mui.RadioGroup row name={name} value={value} onChange={(event) => onChange(event.target.value)}>
      {options.map((option) => (
        <Mui.FormControlLabel key={option.value} value={option.value} label={option.label} control={<Mui.Radio />} />
      ))}
    </Mui.RadioGroup>
  );
}

export function Chips({ options, value, onChange }) {
  return (
    <Mui.Stack direction="row" spacing={1}>
      {options.map((option) => (
        <Mui.Chip
          key={option.value}
          label={option.label}
          color={option.value === value ? "primary" : "default"}
          onClick={() => onChange(option.value)}
        />
      ))}
    </Mui.Stack>
  );
}

export function Checkbox(props) {
  return <Toggle Control={Mui.Checkbox} {...props} />;
}

export function Switch(props) {
  return <Toggle Control={Mui.Switch} {...props} />;
}

function Toggle({ Control, label, value, onChange, ...props }) {
  const control = <Control {...props} checked={value} onChange={(event) => onChange(event.target.checked)} />;
  return <Mui.FormControlLabel label={label} control={control} />;
}

export function Tabs({ panels, selected, onSelect }) {
  const { content } = panels[selected];
  return (
    <div>
      <Mui.Tabs value={selected} onChange={(_, index) => onSelect(index)}>
        {panels.map(({ title }) => (
          <Mui.Tab key={title} label={title} />
        ))}
      </Mui.Tabs>
      {content && (
        <Mui.Box role="tabpanel" key={selected} sx={{ pt: 2 }}>
          {content}
        </Mui.Box>
      )}
    </div>
  );
}

export function Menu({ face, name, items }) {
  const [anchor, setAnchor] = useState(null);
  function choose(item) {
    setAnchor(null);
    item.onSelect();
  }
  return (
    <>
      <Mui.Button aria-label={name} aria-haspopup="true" onClick={(event) => setAnchor(event.currentTarget)}>
        {face}
      </Mui.Button>
      <Mui.Menu anchorEl={anchor} open={anchor !== null} onClose={() => setAnchor(null)}>
        {items.map((item) => (
          <Mui.MenuItem key={item.label} onClick={() => choose(item)}>
            {item.label}
          </Mui.MenuItem>
        ))}
      </Mui.Menu>
    </>
  );
}

export function Dialog({ open, title, onClose, children }) {
  const titleId = useId();
  return (
    <Mui.Dialog open={open} onClose={onClose} aria-labelledby={titleId}>
      <Mui.DialogTitle id={titleId}>{title}</Mui.DialogTitle>
      <Mui.DialogContent>
        <Mui.Box sx={{ pt: 1 }}>{children}</Mui.Box>
      </Mui.DialogContent>
    </Mui.Dialog>
  );
}

export function Drawer({ open, title, onClose, children }) {
  return (
    <Mui.Drawer anchor="right" open={open} onClose={onClose}>
      <Mui.Box sx={{ p: 3 }}>
        <Mui.Typography variant="h6" component="h2" gutterBottom>
          {title}
        </Mui.Typography>
        {children}
      </Mui.Box>
    </Mui.Drawer>
  );
}

export function Popover({ face, name, children }) {
  const [anchor, setAnchor] = useState(null);
  return (
    <>
      <Mui.Button size="small" aria-label={name} onClick={(event) => setAnchor(event.currentTarget)}>
        {face}
      </Mui.Button>
      <Mui.Popover
        anchorEl={anchor}
        anchorOrigin={{ vertical: "bottom", horizontal: "left" }}
        open={anchor !== null}
        onClose={() => setAnchor(null)}
      >
        <Mui.Box sx={{ p: 2 }}>{children}</Mui.Box>
      </Mui.Popover>
    </>
  );
}

export function Table({ columns, rows }) {
  return (
    <Mui.TableContainer>
      <Mui.Table size="small">
        <Mui.TableHead>
          <Mui.TableRow>
            {columns.map((column) => (
              <Mui.TableCell key={column}>{column}</Mui.TableCell>
            ))}
          </Mui.TableRow>
        </Mui.TableHead>
        <Mui.TableBody>
          {rows.map(({ key, cells }) => (
            <Mui.TableRow key={key}>
              {cells.map(({ label, content }) => (
                <Mui.TableCell key={label}>{content}</Mui.TableCell>
              ))}
            </Mui.TableRow>
          ))}
        </Mui.TableBody>
      </Mui.Table>
    </Mui.TableContainer>
  );
}

export function Card({ children }) {
  return (
    <Mui.Card variant="outlined">
      <Mui.CardContent>{children}</Mui.CardContent>
    </Mui.Card>
  );
}

export function Tile({ label, children }) {
  return (
    <Card>
      <Mui.Typography color="textSecondary">{label}</Mui.Typography>
      <Mui.Typography variant="h5" component="div">
        {children}
      </Mui.Typography>
    </Card>
  );
}
