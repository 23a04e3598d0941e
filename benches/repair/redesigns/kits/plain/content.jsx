// The plain elements that a kit can use if it has none of its own.

export function Heading({ children }) {
  return <h1>{children}</h1>;
}

export function Link(props) {
  return <a {...props} />;
}

export function Table({ columns, rows }) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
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
    </table>
  );
}
