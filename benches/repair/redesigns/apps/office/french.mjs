export default {
  Balance: "Solde",
  Customer: "Client",
  "Days late": "Jours de retard",
  "Invoice number": "Numéro de facture",
  Invoices: "Factures",
  "Look up": "Rechercher",
  Number: "Numéro",
  Overview: "Accueil",
  Total: "Montant total",
};
