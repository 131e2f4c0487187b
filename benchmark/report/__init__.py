"""From numbers to HTML, LaTeX, Markdown, figures and the terminal. No statistics are computed here."""
