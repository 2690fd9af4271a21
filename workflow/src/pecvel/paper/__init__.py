"""The paper's toy model, distant observer, trials, claims, tables and figures."""
