import { useState } from "react";
import { hydrateRoot } from "react-dom/client";

function Search() {
  const [town, setTown] = useState("");
  const [found, setFound] = useState("");

  return (
    <div>
      <input aria-label="Town" value={town} onChange={(event) => setTown(event.target.value)} />
      <button type="button" onClick={() => setFound(`Hotels in ${town}.`)}>
        Search
      </button>
      <p>{found}</p>
    </div>
  );
}

hydrateRoot(document.getElementById("app"), <Search />);
