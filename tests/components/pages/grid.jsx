import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);

const app = document.getElementById("app");
app.style.height = "400px";
createGrid(app, {
  columnDefs: [{ field: "ship" }, { field: "berths" }],
  rowData: Array.from({ length: 150 }, (_, index) => ({ ship: `Ship ${index + 1}`, berths: index + 1 })),
});
