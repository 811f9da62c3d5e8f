"""Rules and JSON values as formulas, and the solver that decides them."""
