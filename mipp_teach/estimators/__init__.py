"""This project's own estimators. They rest on simulation, and not on the paper's theorems."""
