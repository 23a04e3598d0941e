import { Autocomplete, Button, MenuItem, Slider, Snackbar, Switch, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Booking() {
  const [booking, setBooking] = useState({ name: "", cabin: "Inside", port: null, nights: 3, pet: false });
  const [isSaved, setSaved] = useState(false);
  const set = (key, value) => setBooking({ ...booking, [key]: value });

  return (
    <main style={{ display: "grid", gap: 24, width: 400, margin: 40 }}>
      <TextField label="Name" value={booking.name} onChange={(event) => set("name", event.target.value)} />
      <TextField select label="Cabin" value={booking.cabin} onChange={(event) => set("cabin", event.target.value)}>
        <MenuItem value="Inside">Inside</MenuItem>
        <MenuItem value="Suite">Suite</MenuItem>
      </TextField>
      <Autocomplete
        options={["Bergen", "Bilbao", "Brest"]}
        value={booking.port}
        onChange={(_, port) => set("port", port)}
        renderInput={(field) => <TextField {...field} label="Port" />}
      />
      <Slider aria-label="Nights" max={14} value={booking.nights} onChange={(_, nights) => set("nights", nights)} />
      <Switch slotProps={{ input: { "aria-label": "Pet" } }} onChange={(_, pet) => set("pet", pet)} />
      <Button onClick={() => setSaved(true)}>Save</Button>
      <Snackbar open={isSaved} message={`Saved ${Object.values(booking).join(" ")}`} />
    </main>
  );
}

createRoot(document.getElementById("app")).render(<Booking />);
